// A product is a library call, unless the library would idle on it, or storing its operand or its
// result would cost more than computing it.
#include "graph/kinds/gemm.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "graph/ops/checks.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/operands.hpp"
#include "graph/plan/reads.hpp"

namespace lazuli::graph::kind {
namespace {

/// Whether all that reads the product is a little elementwise work, reduced along the last axis.
bool is_only_reduced(const Router& router) {
  const Program& program = router.written;
  std::vector<TermId> pending{router.id()};
  for (int steps = 0; !pending.empty(); ++steps) {
    const TermId current = pending.back();
    pending.pop_back();
    if (steps == tuning::route_search_steps || program[current].is_output()) return false;
    const int last = program[current].operation.rank() - 1;
    for (const TermId reader : router.readers(current)) {
      const Operation& operation = program[reader].operation;
      if (operation.is<Reduce>() && operation.as<Reduce>().axes == axis_bit(last)) continue;
      const bool is_elementwise = operation.is<Map>() || operation.is<Reshape>();
      if (!is_elementwise || program[reader].size() != program[current].size() ||
          operation.shape[-1] != router.shape()[-1])
        return false;
      pending.push_back(reader);
    }
  }
  return true;
}

/// What both special routes need: one product, on a GPU, at full precision.
bool may_be_rewritten(const Router& router) {
  return router.target.gpu && router.has(may_fuse) && !router.has(may_use_tf32) &&
         router.shape().size() == 2;
}

/// Whether a thread can hold rows of the left operand, the right one fits shared memory, and there
/// are rows enough to fill the device: the distances from many points to a few centres.
bool is_narrow(const Router& router) {
  const DType dtype = router.dtype();
  if (!may_be_rewritten(router) || (dtype != float32 && dtype != float64)) return false;
  const Operation& right = router.routed()[router.input(1)].operation;
  const std::int64_t inner = right.shape[0];
  return static_cast<std::size_t>(inner) * itemsize(dtype) <= tuning::narrow_row_bytes &&
         byte_count(right) <= tuning::narrow_right_bytes &&
         right.shape[1] >= std::max<std::int64_t>(inner, 2) &&
         router.shape()[0] >= tuning::narrow_rows_per_processor * router.target.processors;
}

/// The transpose of a matrix. That of `x.T()` is `x` itself, which then needs no copy.
TermId transpose_of(Router& router, TermId matrix) {
  const RoutedTerm& term = router.routed()[matrix];
  const Shape& shape = term.operation.shape;
  const auto* view = std::get_if<Strided>(&term.operation.kind);
  const bool is_transpose = view != nullptr && view->source[0] == 1 && view->source[1] == 0 &&
                            view->steps[0] == 1 && view->steps[1] == 1 &&
                            router.routed().shape(term.inputs[0]) == Shape{shape[1], shape[0]};
  return is_transpose ? term.inputs[0]
                      : router.term_of(reordered(router.array_of(matrix), std::array{1, 0}));
}

Array as_dot(Router& router) {
  const TermId right = transpose_of(router, router.input(1));
  router.store(router.input(0), Reason::product_input);
  router.store(right, Reason::product_input);
  return router.add(Dot{}, router.dtype(), router.shape(),
                    {router.operand(0), router.array_of(right)},
                    "a narrow product is computed where it is reduced");
}

/// Into how many parts to cut the inner extent of a large matrix times a few columns, so that each
/// multiprocessor gets about two tiles.
std::int64_t split_k_parts(const Router& router) {
  if (!may_be_rewritten(router) || router.dtype() != float32) return 1;
  const std::int64_t processors = router.target.processors;
  const std::int64_t rows = router.shape()[0];
  const std::int64_t columns = router.shape()[1];
  const std::int64_t inner = router.routed().shape(router.input(0))[1];
  if (columns < tuning::split_k_fewest_columns || columns > tuning::split_k_most_columns ||
      rows < tuning::split_k_rows_per_processor * processors ||
      rows * inner < tuning::split_k_elements_per_processor * processors)
    return 1;
  const auto parts = static_cast<std::int64_t>(std::bit_floor(
      static_cast<std::uint64_t>(2 * processors * tuning::split_k_tile_rows / rows)));
  const bool divides_well =
      parts > 1 && inner % parts == 0 && inner / parts >= tuning::split_k_shortest_part;
  return divides_well ? parts : 1;
}

/// One batched call for the parts, and their sum.
Array split_k(Router& router, std::int64_t parts) {
  const std::int64_t m = router.shape()[0];
  const std::int64_t n = router.shape()[1];
  const Array a = reordered(router.operand(0).reshape({m, parts, -1}), std::array{1, 0, 2});
  const Array b = router.operand(1).reshape({parts, -1, n});
  const Array products = router.add(Gemm{}, router.dtype(), {parts, m, n}, {a, b},
                                    "the inner extent is cut into parts to fill the device");
  return reduce(Combiner::sum, products, axis_bit(0)).reshape({m, n});
}

/// Whether a kernel would compute an operand only to store it for the library.
bool is_computed(const RoutedProgram& program, TermId id) {
  while (!program[id].is_stored() && program[id].operation.is_view()) id = program[id].inputs[0];
  return !program[id].is_stored() && program[id].operation.fusion() == Fusion::pointwise;
}

/// Why a product is better as `sum(a * b)` in a kernel; empty if it is not.
std::string_view reason_to_write_out(const Router& router) {
  const Shape& shape = router.shape();
  const std::int64_t m = shape[-2], n = shape[-1];
  const std::int64_t k = router.routed().shape(router.input(0))[-1];
  const double terms = static_cast<double>(element_count(shape)) * static_cast<double>(k);
  if (!router.target.gpu || !router.has(may_fuse) || shape.size() == max_rank ||
      terms < 1.0 * tuning::tiled_terms_per_processor * router.target.processors ||
      terms > static_cast<double>(max_elements))
    return "";
  const std::int64_t small =
      (is_half(router.dtype()) ? tuning::small_half_side_bytes : tuning::small_side_bytes) /
      static_cast<std::int64_t>(itemsize(router.dtype()));
  if (k <= small && std::min(m, n) <= small) return "small matrices are multiplied in a kernel";
  if (k * tuning::short_inner_share <= small)
    return "a few products for each result are added in a kernel";
  if (std::min(m, n) == 1 && is_computed(router.routed(), router.input(n == 1 ? 0 : 1)))
    return "a matrix that multiplies a vector is not stored";
  return "";
}

Array written_out(Router& router, std::string_view why) {
  const DType dtype = widened(router.dtype());
  const int last = static_cast<int>(router.shape().size()) - 1;
  const Array products = with_unit_axes(cast(router.operand(0), dtype), last + 1) *
                         with_unit_axes(cast(router.operand(1), dtype), last - 1);
  Shape shape = products.shape();
  const bool has_sum = shape[last] > 1;
  shape.set(last, 1);
  const Array sums =
      has_sum ? router.add(Reduce{Combiner::sum, axis_bit(last)}, dtype, shape, {products}, why)
              : products;
  return cast(reshaped(sums, router.shape()), router.dtype());
}

}  // namespace

TermId Gemm::route(Router& router) {
  if (is_narrow(router) && is_only_reduced(router)) return router.term_of(as_dot(router));
  if (const std::string_view why = reason_to_write_out(router); !why.empty())
    return router.term_of(written_out(router, why));
  if (const std::int64_t parts = split_k_parts(router); parts > 1)
    return router.term_of(split_k(router, parts));
  if (!is_half(router.dtype()) || router.target.half_gemm) return keep(router);
  const Array wide =
      router.add(Gemm{}, float32, router.shape(),
                 {router.operand(0).astype(float32), router.operand(1).astype(float32)});
  return router.term_of(wide.astype(router.dtype()));
}

LibraryCall Gemm::call(Operands& operands) {
  const Operation& result = operands.operation();
  return GemmCall{.dtype = result.dtype,
                  .batch = element_count(result.shape) / (result.shape[-2] * result.shape[-1]),
                  .m = result.shape[-2],
                  .n = result.shape[-1],
                  .k = operands.shape(0)[-1],
                  .a = operands.read_matrix(0),
                  .b = operands.read_matrix(1),
                  .allow_tf32 = result.has(may_use_tf32)};
}

std::vector<Position> Dot::reads(const ReadSite& site) {
  return {Position{site.at[0]}, Position{site.at[1]}};
}

}  // namespace lazuli::graph::kind
