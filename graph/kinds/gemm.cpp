// A product is a library call, unless the library would idle on it, or storing its operand or its
// result would cost more than computing it.
#include "graph/kinds/gemm.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "graph/gradient/pullback.hpp"
#include "graph/kinds/contraction.hpp"
#include "graph/kinds/long_sums.hpp"
#include "graph/kinds/windowed.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/partition/cut.hpp"
#include "graph/passes/route.hpp"
#include "graph/plan/estimates.hpp"
#include "graph/plan/operands.hpp"
#include "lazuli/linalg.hpp"

namespace lazuli::graph::kind {
namespace {

/// Into how many parts to cut the inner extent of a large matrix times a few columns, so that each
/// multiprocessor gets about two tiles.
std::int64_t split_k_parts(const Router& router) {
  if (!router.target.gpu || !router.has(may_fuse) || router.has(may_use_tf32) ||
      router.shape().size() != 2 || router.dtype() != float32)
    return 1;
  const std::int64_t processors = router.target.processors;
  const std::int64_t rows = router.shape()[0];
  const std::int64_t columns = router.shape()[1];
  const std::int64_t inner = router.routed().shape(router.input(0))[1];
  if (columns == 1 || columns > tuning::split_k_most_columns ||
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

constexpr std::int64_t halves_in_vector = gpu::vector_bytes / 2;

/// Whether the library would leave a few long sums of a half type to a few of its blocks.
bool needs_whole_vectors(const Router& router, const Contraction& product) {
  const auto [batch, m, n, k] = product;
  return router.target.half_gemm && is_half(router.dtype()) && router.has(may_fuse) &&
         (m | n | k) % halves_in_vector != 0 && std::min(m, n) > 1 &&
         k >= tuning::shortest_parted_sum && k > std::max(m, n) &&
         product.fills_gpu(router.target) &&
         batch * m * n < tuning::half_tile_results * router.target.processors &&
         !repeats_elements(router.routed(), router.input(0)) &&
         !repeats_elements(router.routed(), router.input(1));
}

/// The product of copies whose sides are padded with zeros.
Array in_whole_vectors(Router& router) {
  const int rows = static_cast<int>(router.shape().size()) - 2, columns = rows + 1;
  const auto whole = [](std::int64_t extent) {
    return extent + (-extent & (halves_in_vector - 1));
  };
  const auto padded = [&](const Array& x) {
    return resized(resized(x, rows, whole(x.shape(rows))), columns, whole(x.shape(columns)));
  };
  const Array a = padded(router.operand(0)), b = padded(router.operand(1));
  const Array product =
      router.add(Gemm{}, router.dtype(), with_extent(a.shape(), columns, b.shape(columns)), {a, b},
                 "the sides are padded to whole vectors");
  return sliced(sliced(product, rows, 0, router.shape()[rows]), columns, 0,
                router.shape()[columns]);
}

/// Whether a kernel would compute an operand only to store it for the library.
bool is_computed(const RoutedProgram& program, TermId id) {
  while (!program[id].is_stored() && program[id].operation.is_view()) id = program[id].inputs[0];
  return !program[id].is_stored() && program[id].operation.fusion() == Fusion::pointwise;
}

/// Which operand is made of windows that overlap, or `none`.
int windowed_operand(const Router& router) {
  for (const int i : {0, 1}) {
    if (window_overlap(router.routed(), router.input(i)) > 1) return i;
  }
  return none;
}

/// The library needs a copy of each window, which pays only where many columns then read it.
bool is_quicker_from_windows(const Router& router, int windowed, std::int64_t columns) {
  const double overlap = window_overlap(router.routed(), router.input(windowed));
  return columns <= small_side(router) *
                        (overlap < tuning::dense_window_overlap ? 1 : tuning::dense_window_factor);
}

/// Why a product is better as `sum(a * b)` in a kernel; empty if it is not.
std::string_view reason_to_write_out(Router& router, const Contraction& product, int windowed) {
  if (!router.target.gpu || !router.has(may_fuse) || router.shape().size() == max_rank ||
      product.terms() > static_cast<double>(max_elements))
    return "";
  if (product.fills_gpu(router.target)) {
    const std::int64_t m = product.m, n = product.n;
    if (std::min(m, n) == 1 && is_computed(router.routed(), router.input(n == 1 ? 0 : 1)))
      return "a matrix that multiplies a vector is not stored";
    if (windowed != none && is_quicker_from_windows(router, windowed, windowed == 0 ? n : m))
      return "overlapping windows are not stored";
  }
  if (needs_whole_vectors(router, product) &&
      product.m * product.n <= tuning::unpadded_half_side * tuning::unpadded_half_side &&
      suits_parts(router.target, product.batch * product.m * product.n, product.k))
    return "the library is slow at a few long sums";
  return product.reason_for_kernel(router);
}

/// The axes of `(m, k, n)`. Those that were merged to make a matrix of windows come apart again,
/// since a tile must see them. A wrong guess costs only speed: any factors give the same sum.
std::array<Shape, 3> product_axes(const Router& router, int windowed) {
  const Shape& shape = router.shape();
  std::array axes{Shape{shape[-2]}, Shape{router.routed().shape(router.input(0))[-1]},
                  Shape{shape[-1]}};
  if (windowed == none) return axes;
  std::size_t rank = shape.size() + 1;
  for (Shape* merged : {&axes[1], &axes[windowed == 0 ? 0 : 2]}) {
    const Shape apart = axes_before_reshape(router.routed(), router.input(windowed), (*merged)[0]);
    rank += apart.size() - 1;
    if (rank <= max_rank) *merged = apart;
  }
  return axes;
}

Array written_out(Router& router, int windowed, std::string_view why) {
  const DType dtype = widened(router.dtype());
  const auto [rows, inner, columns] = product_axes(router, windowed);
  const int batch_rank = static_cast<int>(router.shape().size()) - 2;
  // An operand on all those axes, of which it lacks the columns or the rows.
  const auto spread = [&](int i, const std::array<Shape, 3>& groups) {
    const Array x = cast(router.operand(i), dtype);
    Shape shape = axes_between(x.shape(), 0, batch_rank);
    for (const Shape& group : groups) {
      for (const std::int64_t extent : group) shape.push_back(extent);
    }
    return reshaped(x, shape);
  };
  const auto ones = [](Shape shape) {
    for (int axis = 0; axis < std::ssize(shape); ++axis) shape.set(axis, 1);
    return shape;
  };
  const Array a = spread(0, {rows, inner, ones(columns)});
  const Array b = spread(1, {ones(rows), inner, columns});
  const int first = batch_rank + static_cast<int>(rows.size());
  const auto result = [&](const Array& sums) {
    return cast(reshaped(sums, router.shape()), router.dtype());
  };
  if (a.shape(first) == 1) return result(a * b);
  AxisMask axes = 0;
  for (int axis = first; axis < first + std::ssize(inner); ++axis) axes |= axis_bit(axis);
  if (const auto sums = sum_in_parts(router, Op::multiply, a, b, axes)) return result(*sums);
  const Array products = a * b;
  Shape shape = products.shape();
  for (int axis = first; has_axis(axes, axis); ++axis) shape.set(axis, 1);
  return result(router.add(Reduce{Combiner::sum, axes}, dtype, shape, {products}, why));
}

}  // namespace

TermId Gemm::route(Router& router) {
  const Shape& shape = router.shape();
  const Contraction product{element_count(shape) / (shape[-2] * shape[-1]), shape[-2], shape[-1],
                            router.routed().shape(router.input(0))[-1]};
  const int windowed = windowed_operand(router);
  if (const std::string_view why = reason_to_write_out(router, product, windowed); !why.empty())
    return router.term_of(written_out(router, windowed, why));
  if (needs_whole_vectors(router, product)) return router.term_of(in_whole_vectors(router));
  if (const std::int64_t parts = split_k_parts(router); parts > 1)
    return router.term_of(split_k(router, parts));
  if (!is_half(router.dtype()) || router.target.half_gemm) return keep(router);
  const Array wide =
      router.add(Gemm{}, float32, router.shape(),
                 {router.operand(0).astype(float32), router.operand(1).astype(float32)});
  return router.term_of(wide.astype(router.dtype()));
}

LibraryCall Gemm::call(Operands& operands) const {
  const Operation& result = operands.operation();
  const GemmCall product{
      .dtype = result.dtype,
      .batch = element_count(result.shape) / (result.shape[-2] * result.shape[-1]),
      .m = result.shape[-2],
      .n = result.shape[-1],
      .k = operands.shape(0)[-1],
      .a = operands.read_matrix(0),
      .b = operands.read_matrix(1),
      .allow_tf32 = result.has(may_use_tf32),
      .epilogue = epilogue};
  if (epilogue.adds_bias) operands.read_densely(2);
  return product;
}

void Gemm::pull_back(const Pullback& at) {
  at.give(0, [&] { return gemm(at.cotangent(), adjoint(at.inputs[1])); });
  at.give(1, [&] { return gemm(adjoint(at.inputs[0]), at.cotangent()); });
}

std::optional<Array> Gemm::piece(const Cut& cut) {
  const int from_end = cut.term.operation.rank() - cut.part.axis;
  return cut.made({from_end == 1 ? cut.whole(0) : cut.take(0, cut.part),
                   from_end == 2 ? cut.whole(1) : cut.take(1, cut.part)});
}

}  // namespace lazuli::graph::kind
