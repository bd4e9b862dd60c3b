#include "runtime/cuda/cublas.hpp"

#include <algorithm>
#include <complex>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"

namespace lazuli::runtime::cuda {
namespace {

using graph::GemmCall;
using Read = graph::GemmOperand::Read;

struct Cublas {
  SharedLibrary library = toolkit_library("cuBLAS", graph::text("libcublas.so.", CUBLAS_VER_MAJOR));

  LAZULI_IMPORT(cublasCreate);
  LAZULI_IMPORT(cublasDestroy);
  LAZULI_IMPORT(cublasGetStatusString);
  LAZULI_IMPORT(cublasSetMathMode);
  LAZULI_IMPORT(cublasSetStream);
  LAZULI_IMPORT(cublasSetWorkspace);
  LAZULI_IMPORT(cublasGemmEx_64);
  LAZULI_IMPORT(cublasGemmStridedBatchedEx_64);
};

const Cublas& cublas() {
  static const auto* const loaded = new Cublas;
  return *loaded;
}

/// cuBLAS is column-major, so it computes the transpose of the result: b's transpose times a's.
void multiply(cublasHandle_t handle, const GemmCall& call, const RoutineArguments& arguments) {
  const cudaDataType type = data_type(call.dtype);
  const void *a = arguments.inputs[0], *b = arguments.inputs[1];
  const void* const one = Blas::factor(call.dtype, 1);
  const void* const zero = Blas::factor(call.dtype, 0);
  if (call.batch == 1) {
    Blas::check(cublas().cublasGemmEx_64(handle, operation(call.b.read), operation(call.a.read),
                                         call.n, call.m, call.k, one, b, type, call.b.pitch, a,
                                         type, call.a.pitch, zero, arguments.output, type, call.n,
                                         compute_type(call), CUBLAS_GEMM_DEFAULT),
                "cublasGemmEx");
    return;
  }
  Blas::check(cublas().cublasGemmStridedBatchedEx_64(
                  handle, operation(call.b.read), operation(call.a.read), call.n, call.m, call.k,
                  one, b, type, call.b.pitch, call.b.batch_stride, a, type, call.a.pitch,
                  call.a.batch_stride, zero, arguments.output, type, call.n, call.m * call.n,
                  call.batch, compute_type(call), CUBLAS_GEMM_DEFAULT),
              "cublasGemmStridedBatchedEx");
}

}  // namespace

cudaDataType data_type(DType dtype) {
  if (graph::is_half(dtype)) return dtype == float16 ? CUDA_R_16F : CUDA_R_16BF;
  if (is_complex(dtype)) return dtype == complex64 ? CUDA_C_32F : CUDA_C_64F;
  return dtype == float32 ? CUDA_R_32F : CUDA_R_64F;
}

cublasComputeType_t compute_type(const GemmCall& call) {
  const DType real = graph::real_type(call.dtype);
  if (real == float64) return CUBLAS_COMPUTE_64F;
  return real == float32 && call.allow_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

cublasOperation_t operation(Read read) {
  if (read == Read::plain) return CUBLAS_OP_N;
  return read == Read::transposed ? CUBLAS_OP_T : CUBLAS_OP_C;
}

/// The workspace mostly holds partial results, for kernels that split the inner extent. The upper
/// bound is what cuBLAS asks for on recent cards.
std::size_t workspace_bytes(const GemmCall& call) {
  constexpr double least = 128 << 10;
  constexpr double most = 32 << 20;
  const std::size_t sum_bytes = std::max(itemsize(call.dtype), sizeof(float));
  const auto results = static_cast<double>(call.batch * call.m * call.n);
  const auto splits = static_cast<double>(std::min<std::int64_t>(call.k / 32, 1024));
  return static_cast<std::size_t>(
      std::clamp(results * splits * static_cast<double>(sum_bytes), least, most));
}

Blas::Blas() {
  check(cublas().cublasCreate(&handle_), "cublasCreate");
  // Or partial sums of half types could be rounded to them. It fails only for an unknown mode.
  cublas().cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
}

Blas::~Blas() { cublas().cublasDestroy(handle_); }

cublasHandle_t Blas::on(Stream stream) const {
  check(cublas().cublasSetStream(handle_, static_cast<cudaStream_t>(stream)), "cublasSetStream");
  return handle_;
}

const SharedLibrary& Blas::library() { return cublas().library; }

const void* Blas::factor(DType dtype, int value) {
  alignas(16) static constexpr std::array<std::complex<float>, 2> singles = {0.0F, 1.0F};
  alignas(16) static constexpr std::array<std::complex<double>, 2> doubles = {0.0, 1.0};
  if (graph::real_type(dtype) == float64) return &doubles[value];
  return &singles[value];
}

void Blas::check(cublasStatus_t status, std::string_view function) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message =
      graph::text("cuBLAS: ", function, " failed: ", cublas().cublasGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw DeviceError(message);
}

Routine prepare_gemm(std::shared_ptr<Blas> blas, const GemmCall& call) {
  const std::size_t bytes = workspace_bytes(call);
  return {bytes, [blas = std::move(blas), call, bytes](const RoutineArguments& arguments) {
            cublasHandle_t handle = blas->on(arguments.stream);
            Blas::check(cublas().cublasSetWorkspace(handle, arguments.workspace, bytes),
                        "cublasSetWorkspace");
            multiply(handle, call, arguments);
          }};
}

}  // namespace lazuli::runtime::cuda
