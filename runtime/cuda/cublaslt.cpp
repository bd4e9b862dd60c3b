#include "runtime/cuda/cublaslt.hpp"

#include <cublasLt.h>

#include <algorithm>
#include <bit>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "graph/ops/promotion.hpp"
#include "runtime/cuda/driver.hpp"

namespace lazuli::runtime::cuda {
namespace {

struct CublasLt {
  SharedLibrary library =
      toolkit_library("cuBLASLt", graph::text("libcublasLt.so.", CUBLAS_VER_MAJOR));

  LAZULI_IMPORT(cublasLtMatmul);
  LAZULI_IMPORT(cublasLtMatmulAlgoGetHeuristic);
  LAZULI_IMPORT(cublasLtMatmulDescInit_internal);
  LAZULI_IMPORT(cublasLtMatmulDescSetAttribute);
  LAZULI_IMPORT(cublasLtMatmulPreferenceInit_internal);
  LAZULI_IMPORT(cublasLtMatmulPreferenceSetAttribute);
  LAZULI_IMPORT(cublasLtMatrixLayoutInit_internal);
  LAZULI_IMPORT(cublasLtMatrixLayoutSetAttribute);
};

const CublasLt& lt() {
  static const auto* const loaded = new CublasLt;
  return *loaded;
}

template <class T>
void set(cublasLtMatmulDescOpaque_t& product, cublasLtMatmulDescAttributes_t what, T value) {
  Blas::check(lt().cublasLtMatmulDescSetAttribute(&product, what, &value, sizeof value),
              "cublasLtMatmulDescSetAttribute");
}
template <class T>
void set(cublasLtMatrixLayoutOpaque_t& layout, cublasLtMatrixLayoutAttribute_t what, T value) {
  Blas::check(lt().cublasLtMatrixLayoutSetAttribute(&layout, what, &value, sizeof value),
              "cublasLtMatrixLayoutSetAttribute");
}
template <class T>
void set(cublasLtMatmulPreferenceOpaque_t& wish, cublasLtMatmulPreferenceAttributes_t what,
         T value) {
  Blas::check(lt().cublasLtMatmulPreferenceSetAttribute(&wish, what, &value, sizeof value),
              "cublasLtMatmulPreferenceSetAttribute");
}

cublasLtEpilogue_t steps(const graph::GemmEpilogue& epilogue) {
  if (epilogue.clips)
    return epilogue.adds_bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
  return epilogue.adds_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
}

double scalar_value(const graph::Values& values, DType dtype) {
  const auto bits = static_cast<std::uint32_t>(values[0]);
  if (dtype == float16) return __half2float(__half_raw{static_cast<std::uint16_t>(bits)});
  if (dtype == float64) return std::bit_cast<double>(values[0]);
  return std::bit_cast<float>(dtype == bfloat16 ? bits << 16 : bits);
}

/// cuBLASLt is column-major, so it computes the transpose of the result: b's transpose times a's.
class Product {
 public:
  Product(std::shared_ptr<Blas> blas, const graph::GemmCall& call)
      : blas_(std::move(blas)),
        call_(call),
        a_(layout(call.a, call.k, call.m)),
        b_(layout(call.b, call.n, call.k)),
        result_(layout({.pitch = call.n, .batch_stride = call.m * call.n}, call.n, call.m)) {
    Blas::check(lt().cublasLtMatmulDescInit_internal(&what_, sizeof what_, compute_type(call),
                                                     data_type(graph::widened(call.dtype))),
                "cublasLtMatmulDescInit");
    set(what_, CUBLASLT_MATMUL_DESC_TRANSA, operation(call.b.read));
    set(what_, CUBLASLT_MATMUL_DESC_TRANSB, operation(call.a.read));
    set(what_, CUBLASLT_MATMUL_DESC_EPILOGUE, steps(call.epilogue));
  }

  void choose_algorithm() {
    cublasLtMatmulPreferenceOpaque_t wish;
    Blas::check(lt().cublasLtMatmulPreferenceInit_internal(&wish, sizeof wish),
                "cublasLtMatmulPreferenceInit");
    set<std::uint64_t>(wish, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes(call_));
    // Or partial sums of half types could be rounded to them.
    set<std::uint32_t>(wish, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                       CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    for (const auto side :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES})
      set<std::uint32_t>(wish, side, graph::gpu::vector_bytes);
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    if (lt().cublasLtMatmulAlgoGetHeuristic(handle(), &what_, &b_, &a_, &result_, &result_, &wish,
                                            1, &best, &found) != CUBLAS_STATUS_SUCCESS ||
        found == 0)
      throw EpilogueRefused("cuBLASLt has no kernel for a product and the work after it");
    algorithm_ = best.algo;
    if (call_.epilogue.clips && !keeps_nan())
      throw EpilogueRefused("cuBLASLt's kernel would turn NaN into 0");
  }

  cublasStatus_t start(const RoutineArguments& arguments) {
    const auto [a, b, bias] = arguments.inputs;
    if (bias != nullptr) set(what_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);

    double scale = 1;
    if (call_.epilogue.multiplies) scale = scalar_value(*arguments.values, call_.dtype);
    if (call_.epilogue.divides) scale /= scalar_value(*arguments.values, call_.dtype);
    const auto single = static_cast<float>(scale);
    const void* const alpha = call_.dtype == float64 ? static_cast<const void*>(&scale) : &single;
    return lt().cublasLtMatmul(handle(), &what_, alpha, b, &b_, a, &a_,
                               Blas::factor(call_.dtype, 0), arguments.output, &result_,
                               arguments.output, &result_, &algorithm_, arguments.workspace,
                               workspace_bytes(call_), static_cast<cudaStream_t>(arguments.stream));
  }

 private:
  /// A cuBLAS handle serves as one of cuBLASLt.
  cublasLtHandle_t handle() const { return reinterpret_cast<cublasLtHandle_t>(blas_->handle()); }

  /// Of a matrix that the product reads as `rows` by `columns`.
  cublasLtMatrixLayoutOpaque_t layout(const graph::GemmOperand& operand, std::int64_t rows,
                                      std::int64_t columns) const {
    if (operand.read != graph::GemmOperand::Read::plain) std::swap(rows, columns);
    cublasLtMatrixLayoutOpaque_t made;
    Blas::check(lt().cublasLtMatrixLayoutInit_internal(&made, sizeof made, data_type(call_.dtype),
                                                       rows, columns, operand.pitch),
                "cublasLtMatrixLayoutInit");
    set(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(call_.batch));
    set(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, operand.batch_stride);
    return made;
  }

  /// Some kernels clip as `fmax` does, and nothing tells which. So this runs the chosen one on a
  /// corner of the product, where every byte is 0xff and so every number is NaN.
  bool keeps_nan() const {
    graph::GemmCall corner = call_;
    corner.epilogue.multiplies = corner.epilogue.divides = false;
    corner.batch = 1;
    // What is left over from whole vectors stays, since a kernel may depend on it.
    for (std::int64_t* length : {&corner.m, &corner.n})
      *length = std::min(*length, 256 + *length % 8);
    const auto shrink = [](graph::GemmOperand& matrix, std::int64_t rows, std::int64_t columns) {
      if (matrix.read != graph::GemmOperand::Read::plain) std::swap(rows, columns);
      matrix.pitch = columns + (matrix.pitch - columns) % 8;
      return rows * matrix.pitch;
    };
    const std::int64_t most = std::max({shrink(corner.a, corner.m, corner.k),
                                        shrink(corner.b, corner.k, corner.n), corner.m * corner.n});
    const std::size_t bytes =
        graph::round_up(static_cast<std::size_t>(most) * itemsize(corner.dtype));

    CUdeviceptr address = 0;
    check(driver().cuMemAlloc(&address, 2 * bytes + workspace_bytes(corner)), "cuMemAlloc");
    const auto release = [address](std::byte*) { driver().cuMemFree(address); };
    const std::unique_ptr<std::byte, decltype(release)> nans(std::bit_cast<std::byte*>(address),
                                                             release);
    CUstream stream = nullptr;
    check(driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    const std::unique_ptr<CUstream_st, CUresult (*)(CUstream)> owner(stream,
                                                                     driver().cuStreamDestroy);
    check(driver().cuMemsetD8Async(address, 0xff, bytes, stream), "cuMemsetD8Async");

    Product trial(blas_, corner);
    trial.algorithm_ = algorithm_;
    if (trial.start(
            {.inputs = {nans.get(), nans.get(), call_.epilogue.adds_bias ? nans.get() : nullptr},
             .output = nans.get() + bytes,
             .workspace = nans.get() + 2 * bytes,
             .stream = stream}) != CUBLAS_STATUS_SUCCESS)
      return false;
    std::uint64_t first = 0;
    check(driver().cuMemcpyAsync(std::bit_cast<CUdeviceptr>(&first), address + bytes,
                                 itemsize(corner.dtype), stream),
          "cuMemcpyAsync");
    check(driver().cuStreamSynchronize(stream), "cuStreamSynchronize");
    return first != 0;
  }

  std::shared_ptr<Blas> blas_;
  graph::GemmCall call_;
  cublasLtMatrixLayoutOpaque_t a_, b_, result_;
  cublasLtMatmulDescOpaque_t what_{};
  cublasLtMatmulAlgo_t algorithm_{};
};

}  // namespace

Routine prepare_gemm_with_epilogue(std::shared_ptr<Blas> blas, const graph::GemmCall& call) {
  Product product(std::move(blas), call);
  product.choose_algorithm();
  return {workspace_bytes(call), [product](const RoutineArguments& arguments) mutable {
            Blas::check(product.start(arguments), "cublasLtMatmul");
          }};
}

}  // namespace lazuli::runtime::cuda
