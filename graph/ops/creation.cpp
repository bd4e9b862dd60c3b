// Arrays made from a rule. None has memory until it is evaluated.
#include "lazuli/creation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "graph/ops/checks.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli {

using namespace graph;

namespace {

Array checked_full(std::string_view operation, const Shape& shape, const Scalar& value,
                   DType dtype) {
  check_shape(operation, shape);
  check_dtype(operation, dtype);
  return broadcast(checked_constant(operation, value, dtype, default_device()), shape);
}

/// Holds the difference of any two 64-bit integers.
__extension__ using Wide = __int128;

Wide exact(const Scalar& value) {
  return is_signed(value.dtype()) ? Wide{static_cast<std::int64_t>(value.bits())} : value.bits();
}

struct Range {
  Scalar start, stop, step;

  /// int64 for integers, else the widest type among the three.
  DType dtype() const {
    const DType widest = std::max({start.dtype(), stop.dtype(), step.dtype()});
    return is_inexact(widest) ? widest : int64;
  }
};

/// The steps from start to stop, rounded up, in the precision of the arguments.
long double steps_in(const Range& range) {
  if (range.dtype() == int64) {
    const Wide step = exact(range.step);
    const Wide span = exact(range.stop) - exact(range.start);
    const Wide steps = (span + step - (step > 0 ? 1 : -1)) / step;
    return static_cast<long double>(steps);
  }
  const double span = range.stop.value().real() - range.start.value().real();
  const double step = range.step.value().real();
  const double steps = range.dtype() == float32 ? static_cast<float>(span / step) : span / step;
  // A step so long that the quotient underflows still leaves the start.
  return steps == 0 && span != 0 && !std::signbit(steps) ? 1 : std::ceil(steps);
}

std::int64_t checked_count(const Range& range, DType dtype) {
  check_dtype("arange", dtype);
  if (is_complex(range.dtype())) refuse("arange", "cannot count in steps of ", range.dtype());
  if (range.step.value() == 0.0) refuse("arange", "the step is 0");
  const long double steps = steps_in(range);
  if (!(steps <= max_elements)) {
    refuse("arange", "cannot count from ", range.start.value().real(), " to ",
           range.stop.value().real(), " in steps of ", range.step.value().real(),
           ": an array has at most ", max_elements, " elements");
  }
  return steps > 0 ? static_cast<std::int64_t>(steps) : 0;
}

/// `start` plus each position times the step, even where that step is out of range.
Array spaced(const Array& positions, double start, double stop, double intervals) {
  const double length = stop - start, step = length / intervals;
  if (std::isinf(length) && std::isfinite(start) && std::isfinite(stop))
    return spaced(positions, start / 2, stop / 2, intervals) * 2.0;
  const bool loses_digits = length != 0 && std::abs(step) < std::numeric_limits<double>::min();
  return (loses_digits ? positions / intervals * length : positions * step) + start;
}

}  // namespace

void detail::throw_ragged(std::size_t first_length, std::size_t other_length) {
  refuse("array", "the rows differ in length: ", first_length, " and ", other_length);
}

Array zeros(const Shape& shape, DType dtype) { return checked_full("zeros", shape, 0, dtype); }

Array ones(const Shape& shape, DType dtype) { return checked_full("ones", shape, 1, dtype); }

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype) {
  return checked_full("full", shape, value, dtype.value_or(value.dtype()));
}

Array zeros_like(const Array& x) { return filled(shape_of(x), 0, type_of(x), device_of(x)); }

Array ones_like(const Array& x) { return filled(shape_of(x), 1, type_of(x), device_of(x)); }

Array arange(Scalar stop, std::optional<DType> dtype) {
  const Range range{0, stop, 1};
  const DType result = dtype.value_or(range.dtype());
  return cast(iota(checked_count(range, result), default_device()), result);
}

Array arange(Scalar start, Scalar stop, DType dtype) { return arange(start, stop, 1, dtype); }

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype) {
  const Range range{start, stop, step};
  const DType result = dtype.value_or(range.dtype());
  const Device device = default_device();
  const Array positions = iota(checked_count(range, result), device);
  if (range.dtype() == int64) {
    // Sums wrap, so either type gives the right bits; it matters only to a cast to a float.
    const DType wide = fits(start, int64) && fits(stop, int64) ? int64 : uint64;
    const Array first = is_integer(result) ? checked_constant("arange", start, result, device)
                                           : constant(start, wide, device);
    return cast(cast(positions, wide) * constant(step, wide, device) + cast(first, wide), result);
  }
  // As in NumPy, the step is the distance between the first two elements.
  double first = start.value().real();
  double second = first + step.value().real();
  if (is_integer(result)) {
    first = std::trunc(first);
    second = std::trunc(second);
  }
  return cast(positions * (positions.size() > 1 ? second - first : 0) + first, result);
}

Array linspace(double start, double stop, std::int64_t count, LinspaceOptions options) {
  if (count < 0) refuse("linspace", "the count ", count, " is negative");
  check_shape("linspace", {count});
  check_dtype("linspace", options.dtype);
  const std::int64_t intervals = std::max<std::int64_t>(options.endpoint ? count - 1 : count, 1);
  const Array positions = iota(count, default_device());
  const Array stepped = spaced(positions, start, stop, static_cast<double>(intervals));
  const Array values = options.endpoint ? where(positions == intervals, stop, stepped) : stepped;
  return cast(is_integer(options.dtype) ? floor(values) : values, options.dtype);
}

Array eye(std::int64_t n, DType dtype) {
  check_shape("eye", {n, n});
  check_dtype("eye", dtype);
  const Array positions = iota(n, default_device());
  return cast(with_unit_axes(positions, 1) == positions, dtype);
}

}  // namespace lazuli
