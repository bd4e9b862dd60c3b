#include "graph/kinds/epilogue.hpp"

#include <algorithm>

#include "graph/passes/route.hpp"

namespace lazuli::graph {
namespace {

/// Other elementwise work would need its own pass, and would then do all of this for nothing.
bool must_be_stored(const Router& router, TermId id) {
  return router.written[id].is_output() ||
         std::ranges::any_of(router.readers(id), [&](TermId reader) {
           const Operation& operation = router.written[reader].operation;
           return operation.is<kind::Gemm>() ||
                  (operation.is<kind::Reshape>() && must_be_stored(router, reader));
         });
}

/// Whether the library will find a term at a multiple of 16 bytes, wherever its slices start.
bool is_aligned(const RoutedProgram& program, TermId id) {
  for (; program[id].operation.is_view(); id = program[id].inputs[0]) {
    const auto* view = std::get_if<kind::Strided>(&program[id].operation.kind);
    if (view == nullptr) continue;
    const TermId whole = program[id].inputs[0];
    const PerAxis strides = dense_strides(program.shape(whole));
    for (int axis = 0; axis < max_rank; ++axis) {
      const auto bytes = static_cast<std::size_t>(strides[axis]) * itemsize(program.dtype(id));
      if (view->steps[axis] < 0 ||
          (has_axis(view->started, axis) &&
           (program[whole].operation.is_view() || bytes % gpu::vector_bytes != 0)))
        return false;
    }
  }
  return program[id].reason != Reason::input || program[id].has(aligned);
}

/// Walks back from the current term towards a product, one operation at a time.
class Chain {
 public:
  explicit Chain(const Router& router)
      : at(router.id()), router_(router), program_(router.written) {}

  /// Steps back over `x op other`, and gives `other`. Gives `none` and stays if this is not that.
  template <class Test>
  TermId take(Op op, const Test& is_other) {
    const Term& term = program_[at];
    if (!term.operation.is<kind::Map>() || term.operation.as<kind::Map>().op != op) return none;
    for (const int side : {1, 0}) {
      const TermId x = term.inputs[1 - side], other = term.inputs[side];
      if ((side == 1 || op != Op::divide) && is_other(program_[other]) && is_link(x)) {
        for (at = x; program_[at].operation.is<kind::Reshape>() && is_link(program_[at].inputs[0]);)
          at = program_[at].inputs[0];
        return other;
      }
    }
    return none;
  }

  TermId at;

 private:
  /// Whether a term has the result's rows, and nothing but the chain needs it.
  bool is_link(TermId id) const {
    const Term& term = program_[id];
    return !term.is_output() && router_.readers(id).size() == 1 && term.operation.has(may_fuse) &&
           term.size() == program_[router_.id()].size() && term.operation.rank() > 0 &&
           term.operation.shape[-1] == router_.shape()[-1];
  }

  const Router& router_;
  const Program& program_;
};

}  // namespace

// Where there is a product, the tape makes each scalar that is zero a constant of the plan. A scale
// must not be one, since the library would then not read the matrices, and would lose their NaNs.
std::optional<TermId> as_product_with_epilogue(Router& router) {
  if (!router.target.gemm_epilogue || !router.has(may_fuse) || !is_float(router.dtype()) ||
      router.shape().size() == 0)
    return {};
  const auto is_zero = [](const Term& term) {
    return term.operation.is<kind::Scalar>() && term.origin == none && term.values == Values{};
  };
  const auto is_scale = [](const Term& term) {
    return term.operation.is<kind::Scalar>() && term.origin != none;
  };
  const auto is_bias = [&](const Term& term) {
    const Shape& shape = term.operation.shape;
    return shape.size() > 0 && term.size() == shape[-1] && shape[-1] == router.shape()[-1];
  };

  Chain chain(router);
  GemmEpilogue epilogue{.clips = chain.take(Op::maximum, is_zero) != none};
  const TermId bias = chain.take(Op::add, is_bias);
  TermId scale = chain.take(Op::multiply, is_scale);
  epilogue.adds_bias = bias != none;
  epilogue.multiplies = scale != none;
  // The library multiplies by the reciprocal, which in float32 is as good only for a float16.
  if (scale == none && router.dtype() == float16) {
    scale = chain.take(Op::divide, is_scale);
    epilogue.divides = scale != none;
  }
  if (!router.written[chain.at].operation.is<kind::Gemm>() || !must_be_stored(router, router.id()))
    return {};

  const Term& plain = router.routed()[router.moved(chain.at)];
  Term product = plain;
  const Shape& shape = product.operation.shape;
  if (!product.operation.is<kind::Gemm>() ||
      product.size() / shape[-2] / shape[-1] > gpu::most_epilogue_batch)
    return {};
  product.operation.kind = kind::Gemm{epilogue};
  product.origin = scale == none ? none : router.written[scale].origin;
  if (bias != none) product.inputs.push_back(router.moved(bias));
  if (!std::ranges::all_of(product.inputs,
                           [&](TermId input) { return is_aligned(router.routed(), input); }))
    return {};
  const TermId whole = router.append(std::move(product), "with its scale, bias or activation");
  const Array result = router.array_of(whole);
  return result.shape() == router.shape() ? whole
                                          : router.term_of(reshaped(result, router.shape()));
}

}  // namespace lazuli::graph
