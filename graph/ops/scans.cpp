// Running totals and extremes, recurrences, differences, and the positions that a running count
// finds.
#include <bit>

#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/ordering.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/searching.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {

using namespace graph;

namespace {

Array running(std::string_view operation, Combiner op, DType dtype, const Array& x, int axis) {
  const int along = checked_axis(operation, axis, shape_of(x));
  return cast(scan(op, accumulable(x, dtype), along), dtype);
}

}  // namespace

Array graph::nonzero_so_far(const Array& x) {
  const DType dtype = position_type(x.size());
  return scan(Combiner::sum, cast(cast(flatten(x), boolean), dtype), 0);
}

Array graph::positions_passing(const Array& counts, std::int64_t size) {
  const Device device = device_of(counts);
  const Array wanted = iota(size, device);
  Array position = filled({size}, 0, type_of(counts), device);
  const auto length = static_cast<std::uint64_t>(shape_of(counts)[0]);
  for (std::uint64_t step = std::bit_floor(length); step > 0; step /= 2) {
    const Array is_short = gather(counts, position + (step - 1), 0) <= wanted;
    rebind(position, where(is_short, position + step, position));
  }
  return cast(position, int64);
}

Array cumsum(const Array& x, int axis) {
  return running("cumsum", Combiner::sum, sum_type(type_of(x)), x, axis);
}

Array cumprod(const Array& x, int axis) {
  return running("cumprod", Combiner::prod, sum_type(type_of(x)), x, axis);
}

Array cummax(const Array& x, int axis) {
  return running("cummax", Combiner::max, type_of(x), x, axis);
}

Array cummin(const Array& x, int axis) {
  return running("cummin", Combiner::min, type_of(x), x, axis);
}

Array linear_recurrence(const Operand& a, const Array& b, int axis) {
  constexpr std::string_view name = "linear_recurrence";
  const Frame frame = frame_of(name, a, b);
  const int along = checked_axis(name, axis, frame.shape);
  const DType common = result_type(a, b), dtype = common == boolean ? int64 : common;
  const auto spread = [&](const Operand& x) {
    return broadcast(converted(name, x, widened(dtype), frame.device), frame.shape);
  };
  return cast(recurrence({spread(a), spread(b)}, along)[0], dtype);
}

Array diff(const Array& x, DiffOptions options) {
  if (options.n < 0) refuse("diff", "the order ", options.n, " is negative");
  const int axis = checked_axis("diff", options.axis, shape_of(x));
  const std::int64_t extent = shape_of(x)[axis];
  if (options.n >= extent) return sliced(x, axis, 0, 0);
  Array result = x;
  for (std::int64_t count = extent - 1; count >= extent - options.n; --count) {
    const Array later = sliced(result, axis, 1, count);
    const Array earlier = sliced(result, axis, 0, count);
    rebind(result, type_of(x) == boolean ? later != earlier : later - earlier);
  }
  return result;
}

Array flatnonzero(const Array& x, std::int64_t size, std::int64_t fill) {
  if (size < 0) refuse("flatnonzero", "the size ", size, " is negative");
  check_shape("flatnonzero", {size});
  const Array positions = positions_passing(nonzero_so_far(x), size);
  return where(positions < element_count(shape_of(x)), positions, fill);
}

}  // namespace lazuli
