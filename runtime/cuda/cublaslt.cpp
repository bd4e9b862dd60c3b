#include "runtime/cuda/cublaslt.hpp"

#include <cublasLt.h>

#include <bit>
#include <map>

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
    // The worst alignment, so that a refusal comes while there is time to plan again.
    algorithm(static_cast<std::uint32_t>(itemsize(call.dtype)));
  }

  void operator()(const RoutineArguments& arguments) {
    const auto [a, b, bias] = arguments.inputs;
    std::uintptr_t addresses = 256;
    for (const void* pointer : {a, b, bias, arguments.output})
      addresses |= std::bit_cast<std::uintptr_t>(pointer);
    if (bias != nullptr) set(what_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);

    double scale = 1;
    if (call_.epilogue.multiplies) scale = scalar_value(*arguments.values, call_.dtype);
    if (call_.epilogue.divides) scale /= scalar_value(*arguments.values, call_.dtype);
    const auto single = static_cast<float>(scale);
    Blas::check(lt().cublasLtMatmul(
                    handle(), &what_,
                    call_.dtype == float64 ? static_cast<const void*>(&scale) : &single, b, &b_, a,
                    &a_, Blas::factor(call_.dtype, 0), arguments.output, &result_, arguments.output,
                    &result_, &algorithm(1U << std::countr_zero(addresses)), arguments.workspace,
                    workspace_bytes(call_), static_cast<cudaStream_t>(arguments.stream)),
                "cublasLtMatmul");
  }

 private:
  /// A cuBLAS handle serves as one of cuBLASLt.
  cublasLtHandle_t handle() const { return std::bit_cast<cublasLtHandle_t>(blas_->handle()); }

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

  const cublasLtMatmulAlgo_t& algorithm(std::uint32_t alignment) {
    if (const auto known = algorithms_.find(alignment); known != algorithms_.end())
      return known->second;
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
      set(wish, side, alignment);
    cublasLtMatmulHeuristicResult_t best;
    int found = 0;
    if (lt().cublasLtMatmulAlgoGetHeuristic(handle(), &what_, &b_, &a_, &result_, &result_, &wish,
                                            1, &best, &found) != CUBLAS_STATUS_SUCCESS ||
        found == 0)
      throw KernelRefused("cuBLASLt has no kernel for this product and the work after it");
    return algorithms_[alignment] = best.algo;
  }

  std::shared_ptr<Blas> blas_;
  graph::GemmCall call_;
  cublasLtMatrixLayoutOpaque_t a_, b_, result_;
  cublasLtMatmulDescOpaque_t what_{};
  std::map<std::uint32_t, cublasLtMatmulAlgo_t> algorithms_;  // by the alignment of the addresses
};

}  // namespace

Routine prepare_gemm_with_epilogue(std::shared_ptr<Blas> blas, const graph::GemmCall& call) {
  return {workspace_bytes(call), Product(std::move(blas), call)};
}

}  // namespace lazuli::runtime::cuda
