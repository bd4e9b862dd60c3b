// Distributions, as maps over the words and normals of the Philox stream.
#include "lazuli/random.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "graph/base/philox.hpp"
#include "graph/lazy/body.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli {
namespace {

using namespace graph;

/// The largest mean that cuRAND's Poisson generator takes.
constexpr double most_tabulated_lambda = 400000;

/// One draw's place in its stream. The generator moves only once the draw is complete, so a draw
/// that throws takes no words.
class Draw {
 public:
  Draw(std::string_view name, const Shape& shape, DType dtype, std::uint64_t seed,
       std::uint64_t& offset)
      : name_(name), shape_(shape), seed_(seed), offset_(offset) {
    check_dtype(name, dtype);
    check_shape(name, shape);
  }

  /// A value of `dtype` from every `itemsize(dtype) / 4` words.
  Array values(RandomOp op, DType dtype) {
    reserve(static_cast<std::uint64_t>(element_count(shape_)) * (itemsize(dtype) / 4));
    return noted(further_blocks_
                     ? random_in_loop(op, shape_, dtype, seed_, first_block_, *further_blocks_)
                     : graph::random(op, shape_, dtype, default_device(), seed_, first_block_),
                 DrawPlace::block);
  }

  Array tabulated_poisson(double lambda) {
    reserve(4);
    if (lambda == 0) return filled(shape_, 0, uint32, default_device());
    return noted(graph::random(RandomOp::poisson, shape_, uint32, default_device(), seed_,
                               first_block_, lambda),
                 DrawPlace::block_on_host);
  }

  /// Normals from a stream of their own, whose seed takes one block.
  Array private_normals() {
    reserve(4);
    return noted(graph::random(RandomOp::normal64, shape_, float64, default_device(),
                               private_seed(seed_, first_block_), 0),
                 DrawPlace::private_seed);
  }

  Array finish(Array result) {
    BodyTrace::after_advance(offset_ = end_);
    return result;
  }

 private:
  Array noted(Array draw, DrawPlace place) const {
    BodyTrace::after_draw(draw, place, first_block_);
    return draw;
  }

  void reserve(std::uint64_t words) {
    further_blocks_ = BodyTrace::before_draw(offset_);
    if (offset_ > UINT64_MAX - 3 - words) {
      refuse(name_, words, " words from offset ", offset_, " run past the end of the stream");
    }
    first_block_ = (offset_ + 3) / 4;
    end_ = 4 * first_block_ + words;
  }

  std::string_view name_;
  const Shape& shape_;
  std::uint64_t seed_;
  std::uint64_t& offset_;
  std::uint64_t first_block_ = 0, end_ = 0;
  std::optional<Array> further_blocks_;  // in a loop's body
};

/// The numbers that a real floating type holds.
class Grid {
 public:
  explicit Grid(DType dtype) {
    if (dtype == float16) *this = {11, 15};
    if (dtype == bfloat16) *this = {8, 127};
    if (dtype == float32) *this = {24, 127};
  }

  double largest() const { return std::ldexp(2 - std::ldexp(1.0, 1 - digits_), most_exponent_); }
  double at_least(double x) const { return std::ceil(x / spacing(x)) * spacing(x); }
  /// The next number down from the one that `x` rounds to.
  double below(double x) const {
    const double nearest = std::nearbyint(x / spacing(x)) * spacing(x);
    return -at_least(-std::nextafter(nearest, -HUGE_VAL));
  }

 private:
  Grid(int digits, int most_exponent) : digits_(digits), most_exponent_(most_exponent) {}

  double spacing(double x) const {
    return std::ldexp(1.0, std::max(std::ilogb(x), 1 - most_exponent_) + 1 - digits_);
  }

  int digits_ = 53, most_exponent_ = 1023;
};

/// `x * scale + shift`, without the steps that change nothing.
Array affine(const Array& x, double scale, double shift) {
  const Array stretched = scaled(x, scale);
  return shift == 0 ? stretched : stretched + shift;
}

/// float32 or float64 in [0, 1).
Array unit_uniform(Draw& draw, DType dtype) {
  if (dtype == float64) return cast(draw.values(RandomOp::words, uint64) >> 11, float64) * 0x1p-53;
  const Array u = cast(draw.values(RandomOp::words, uint32), float32) * 0x1p-32 + 0x1p-33;
  return where(u < 1, u, 0);
}

void require_size(std::string_view name, std::string_view option, double value) {
  if (!std::isfinite(value) || value < 0)
    refuse(name, option, " must be finite and at least 0, but is ", value);
}

/// In the widened type of the result.
Array normals(std::string_view name, Draw& draw, const NormalOptions& options) {
  if (!std::isfinite(options.mean)) refuse(name, "the mean must be finite, but is ", options.mean);
  require_size(name, "stddev", options.stddev);
  const DType dtype = widened(options.dtype);
  const RandomOp op = real_type(dtype) == float64 ? RandomOp::normal64 : RandomOp::normal32;
  // The two parts of a complex number share its variance.
  const double spread = is_complex(dtype) ? options.stddev / std::numbers::sqrt2 : options.stddev;
  return affine(draw.values(op, dtype), spread, options.mean);
}

/// The Poisson quantile of a normal, by its expansion in powers of `1 / sqrt(lambda)`. The first
/// term left out is of the order of `1 / lambda` of a count.
Array poisson_quantile(const Array& z, double lambda) {
  const double root = std::sqrt(lambda);
  const double whole = std::floor(lambda);
  const Array bend = (z * z + 2) * (1.0 / 6 - z * (1 / (72 * root)));
  // The whole part is added as an integer, because float64 skips counts past 2^53.
  const Array excess = cast(floor(z * root + bend + (lambda - whole)), int64);
  return cast(excess, uint64) + static_cast<std::uint64_t>(whole);
}

void require_float(std::string_view name, DType dtype) {
  if (!is_float(dtype)) refuse(name, "needs a real floating type, but got ", dtype);
}

void require_integer(std::string_view name, DType dtype) {
  if (!is_integer(dtype)) refuse(name, "needs an integer type, but got ", dtype);
}

}  // namespace

Generator::Generator() {
  std::random_device system("/dev/urandom");
  seed_ = std::uniform_int_distribution<std::uint64_t>()(system);
}

Array Generator::uniform(const Shape& shape, UniformOptions options) {
  const auto [named, low, high, dtype] = options;
  Draw draw("uniform", shape, dtype, seed_, offset_);
  require_float("uniform", dtype);
  const Grid grid(dtype);
  if (low > high) refuse("uniform", "low = ", low, " is above high = ", high);
  if (!(std::max(-low, high) <= grid.largest() && high - low <= Grid(widened(dtype)).largest())) {
    refuse("uniform", "the range from ", low, " to ", high, " is not finite in ", dtype);
  }
  // Rounding must not take a value out of the range. An empty range gives `low`, as in NumPy.
  const double least = low == high ? low : grid.at_least(low);
  const double most = low == high ? low : grid.below(high);
  if (least > most) refuse("uniform", dtype, " has no value in [", low, ", ", high, ")");

  const Array u = unit_uniform(draw, widened(dtype));
  if (low == 0 && high == 1 && !is_half(dtype)) return draw.finish(u);
  return draw.finish(cast(minimum(affine(u, high - least, least), most), dtype));
}

Array Generator::normal(const Shape& shape, NormalOptions options) {
  Draw draw("normal", shape, options.dtype, seed_, offset_);
  if (!is_inexact(options.dtype)) {
    refuse("normal", "needs a floating or complex type, but got ", options.dtype);
  }
  return draw.finish(cast(normals("normal", draw, options), options.dtype));
}

Array Generator::lognormal(const Shape& shape, NormalOptions options) {
  Draw draw("lognormal", shape, options.dtype, seed_, offset_);
  require_float("lognormal", options.dtype);
  return draw.finish(cast(exp(normals("lognormal", draw, options)), options.dtype));
}

Array Generator::exponential(const Shape& shape, ExponentialOptions options) {
  Draw draw("exponential", shape, options.dtype, seed_, offset_);
  require_float("exponential", options.dtype);
  require_size("exponential", "scale", options.scale);
  // In (0, 1], and finest near 0, where the tail comes from.
  const Array u = options.dtype == float64
                      ? unit_uniform(draw, float64) + 0x1p-53
                      : cast(draw.values(RandomOp::words, uint32), float32) * 0x1p-32 + 0x1p-33;
  return draw.finish(cast(scaled(0 - log(u), options.scale), options.dtype));
}

Array Generator::gamma(const Shape& shape, GammaOptions options) {
  Draw draw("gamma", shape, options.dtype, seed_, offset_);
  require_float("gamma", options.dtype);
  require_size("gamma", "shape", options.shape);
  require_size("gamma", "scale", options.scale);
  const DType dtype = widened(options.dtype);
  if (options.shape > Grid(dtype).largest())
    refuse("gamma", "the shape ", options.shape, " is not finite in ", dtype);
  const Array seeds = draw.values(RandomOp::words, uint64);
  const Array k = constant(std::max(options.shape, 0x1p-126), dtype, default_device());
  const Array values = map(Op::gamma_variate, dtype, shape, {&k, &seeds});
  return draw.finish(cast(scaled(values, options.shape == 0 ? 0 : options.scale), options.dtype));
}

Array Generator::poisson(const Shape& shape, PoissonOptions options) {
  const auto [named, lambda, dtype] = options;
  Draw draw("poisson", shape, dtype, seed_, offset_);
  require_integer("poisson", dtype);
  if (!(lambda >= 0)) refuse("poisson", "lambda must be at least 0, but is ", lambda);
  const int digits = 8 * static_cast<int>(itemsize(dtype)) - (is_signed(dtype) ? 1 : 0);
  if (lambda + 10 * std::sqrt(lambda) >= std::ldexp(1.0, digits)) {
    refuse("poisson", "counts with a mean of ", lambda, " may not fit in ", dtype);
  }
  const Array counts = lambda <= most_tabulated_lambda
                           ? draw.tabulated_poisson(lambda)
                           : poisson_quantile(draw.private_normals(), lambda);
  return draw.finish(cast(counts, dtype));
}

Array Generator::integers(const Shape& shape, std::int64_t low, std::int64_t high, DType dtype) {
  Draw draw("integers", shape, dtype, seed_, offset_);
  require_integer("integers", dtype);
  if (low >= high) refuse("integers", "the range [", low, ", ", high, ") is empty");
  if (!fits(low, dtype) || !fits(high - 1, dtype)) {
    refuse("integers", "the range [", low, ", ", high, ") does not fit in ", dtype);
  }
  // Unsigned arithmetic wraps, so it serves ranges that are wider than int64's positive half.
  const auto start = static_cast<std::uint64_t>(low);
  const Array width = constant(static_cast<std::uint64_t>(high) - start, uint64, default_device());
  const Array words = draw.values(RandomOp::words, uint64);
  const Array steps = map(Op::multiply_high, uint64, shape, {&words, &width});
  return draw.finish(cast(low == 0 ? steps : steps + start, dtype));
}

Array Generator::bits(const Shape& shape, DType dtype) {
  Draw draw("bits", shape, dtype, seed_, offset_);
  require_integer("bits", dtype);
  return draw.finish(
      cast(draw.values(RandomOp::words, itemsize(dtype) < 4 ? uint32 : dtype), dtype));
}

}  // namespace lazuli
