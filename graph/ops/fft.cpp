// The transforms of numpy.fft: checks, padding and truncation, nodes of up to three axes, scaling.
#include "lazuli/fft.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "graph/ops/checks.hpp"
#include "graph/ops/fft_options.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {
namespace {

using namespace graph;

constexpr int most_axes_a_node = 3;

/// A checked transform. The first of `axes` is the halved one of a real transform.
struct Transform {
  std::string_view name;
  FftOp op;
  Norm norm;
  std::optional<std::int64_t> batch_size;
  AxisList axes{};
  PerAxis lengths{};  ///< by axis of the array; for the halved axis, the real length

  bool is_real() const { return op == FftOp::real_forward || op == FftOp::real_inverse; }
  bool is_forward() const { return op == FftOp::forward || op == FftOp::real_forward; }
  int halved_axis() const { return axes[0]; }
  /// Whether the input holds only the non-negative frequencies along `axis`.
  bool input_is_halved(int axis) const {
    return op == FftOp::real_inverse && axis == halved_axis();
  }

  /// Takes the length from `shape` where none is given.
  void set_length(int axis, std::optional<std::int64_t> given, const Shape& shape) {
    const std::int64_t length =
        given.value_or(input_is_halved(axis) ? 2 * (shape[axis] - 1) : shape[axis]);
    if (length < 1 && given) refuse(name, "the length must be at least 1, but is ", length);
    if (length < 1) {
      refuse(name, "axis ", axis, " of shape ", shape, " gives a transform of length ",
             std::max<std::int64_t>(length, 0), ", and the length must be at least 1");
    }
    lengths[axis] = length;
  }
};

void check_transform(const Transform& t, const Array& x) {
  if (t.batch_size && *t.batch_size < 1) {
    refuse(t.name, "batch_size must be at least 1, but is ", *t.batch_size);
  }
  check_norm(t.name, t.norm);
  if (t.op == FftOp::real_forward && is_complex(type_of(x))) {
    refuse(t.name, "needs real input, but got ", type_of(x));
  }
  if (t.is_real() && t.axes.count == 0) refuse(t.name, "needs at least one axis to transform");
  Shape whole = shape_of(x);
  for (const int axis : t.axes) whole.set(axis, t.lengths[axis]);
  check_shape(t.name, whole);
}

/// Removes the highest `count` axes of `pending`, or all if there are fewer, and returns them.
AxisMask take_highest(AxisMask& pending, int count) {
  AxisMask taken = 0;
  for (; count > 0 && pending != 0; --count) {
    const AxisMask highest = std::bit_floor(pending);
    taken |= highest;
    pending ^= highest;
  }
  return taken;
}

Array complex_transforms(Array x, const Transform& t, AxisMask pending) {
  while (pending != 0) {
    const AxisMask group = take_highest(pending, most_axes_a_node);
    x = graph::fft(t.is_forward() ? FftOp::forward : FftOp::inverse, x, group,
                   t.lengths[std::bit_width(group) - 1], t.batch_size);
  }
  return x;
}

Array unscaled_transform(const Array& x, const Transform& t) {
  const DType real_dtype = real_type(library_type(type_of(x)));
  const DType complex_dtype = complex_type(real_dtype);
  // A transform of length 1 changes nothing.
  AxisMask pending = 0;
  for (const int axis : t.axes) pending |= t.lengths[axis] > 1 ? axis_bit(axis) : 0;
  if (!t.is_real() || !has_axis(pending, t.halved_axis())) {
    const Array result = complex_transforms(cast(x, complex_dtype), t, pending);
    return t.op == FftOp::real_inverse ? real(result) : result;
  }

  // A node halves its highest axis, so only lower ones can share it.
  const AxisMask halved = axis_bit(t.halved_axis());
  auto lower = static_cast<AxisMask>(pending & (halved - 1));
  const AxisMask group = halved | take_highest(lower, most_axes_a_node - 1);
  const AxisMask rest = pending ^ group;
  const std::int64_t length = t.lengths[t.halved_axis()];
  if (t.op == FftOp::real_forward) {
    return complex_transforms(graph::fft(t.op, cast(x, real_dtype), group, length, t.batch_size), t,
                              rest);
  }
  return graph::fft(t.op, complex_transforms(cast(x, complex_dtype), t, rest), group, length,
                    t.batch_size);
}

double scale_factor(const Transform& t) {
  double count = 1;
  for (const int axis : t.axes) count *= static_cast<double>(t.lengths[axis]);
  if (t.norm == Norm::ortho) return 1 / std::sqrt(count);
  return (t.norm == Norm::forward) == t.is_forward() ? 1 / count : 1;
}

Array transformed(const Transform& t, Array x) {
  check_transform(t, x);
  for (const int axis : t.axes) {
    x = resized(x, axis, t.input_is_halved(axis) ? t.lengths[axis] / 2 + 1 : t.lengths[axis]);
  }
  return scaled(unscaled_transform(x, t), scale_factor(t));
}

Array along_one_axis(std::string_view name, FftOp op, const Array& x, const FftOptions& options) {
  Transform t{name, op, options.norm, options.batch_size};
  t.axes.push_back(checked_axis(name, options.axis, shape_of(x)));
  t.set_length(t.axes[0], options.n, shape_of(x));
  return transformed(t, x);
}

/// With no axes named, transforms the last `default_count`.
Array along_axes(std::string_view name, FftOp op, const Array& x, const FftnOptions& options,
                 int default_count) {
  const Shape& shape = shape_of(x);
  const std::vector<int> axes = listed_axes(name, options.axes, shape, default_count);
  const auto count = static_cast<int>(axes.size());
  const auto given = static_cast<int>(options.s.size());
  if (given != 0 && given != count) {
    refuse(name, "s = ", options.s, " must have a length for each of the ", count,
           " transformed axes");
  }
  // A repeated axis starts another transform, and only the one with the last axis may be real.
  const FftOp complex_op =
      op == FftOp::forward || op == FftOp::real_forward ? FftOp::forward : FftOp::inverse;
  std::vector<Transform> steps{{name, op, options.norm, options.batch_size}};
  for (int i = count - 1; i >= 0; --i) {
    if (has_axis(steps.back().axes.mask, axes[i]))
      steps.push_back({name, complex_op, options.norm, options.batch_size});
    std::optional<std::int64_t> length;
    if (given != 0) length = options.s[i] == -1 ? shape[axes[i]] : options.s[i];
    steps.back().axes.push_back(axes[i]);
    steps.back().set_length(axes[i], length, shape);
  }
  // NumPy goes from the last axis listed to the first, but for `irfftn`.
  if (op == FftOp::real_inverse) std::reverse(steps.begin(), steps.end());
  Array result = x;
  for (const Transform& step : steps) result = transformed(step, result);
  return result;
}

Array along_any_axes(std::string_view name, FftOp op, const Array& x, const FftnOptions& options) {
  const auto given = static_cast<int>(options.s.size());
  return along_axes(name, op, x, options, given != 0 ? given : rank_of(x));
}

Array shifted(std::string_view name, const Array& x, const Axes& axes, int direction) {
  const std::vector<int> list = listed_axes(name, axes, shape_of(x), rank_of(x));
  if (list.empty()) return x;
  Shape shifts;
  for (const int axis : list) shifts.push_back(direction * (shape_of(x)[axis] / 2));
  return roll(x, shifts, list);
}

void check_frequencies(std::string_view name, std::int64_t n, double spacing, DType dtype) {
  check_dtype(name, dtype);
  if (n < 1) refuse(name, "n must be at least 1, but is ", n);
  check_shape(name, {n});
  if (spacing == 0) refuse(name, "the spacing must not be 0");
  if (!is_float(dtype)) refuse(name, "needs a real floating type, but got ", dtype);
}

Array frequencies(const Array& bins, std::int64_t n, double spacing, DType dtype) {
  return cast(cast(bins, float64) * (1 / (static_cast<double>(n) * spacing)), dtype);
}

}  // namespace

Array fft(const Array& x, FftOptions options) {
  return along_one_axis("fft", FftOp::forward, x, options);
}
Array ifft(const Array& x, FftOptions options) {
  return along_one_axis("ifft", FftOp::inverse, x, options);
}
Array rfft(const Array& x, FftOptions options) {
  return along_one_axis("rfft", FftOp::real_forward, x, options);
}
Array irfft(const Array& x, FftOptions options) {
  return along_one_axis("irfft", FftOp::real_inverse, x, options);
}

Array hfft(const Array& x, FftOptions options) {
  options.norm = opposite(options.norm);
  return along_one_axis("hfft", FftOp::real_inverse, is_complex(type_of(x)) ? conj(x) : x, options);
}
Array ihfft(const Array& x, FftOptions options) {
  options.norm = opposite(options.norm);
  return conj(along_one_axis("ihfft", FftOp::real_forward, x, options));
}

Array fft2(const Array& x, FftnOptions options) {
  return along_axes("fft2", FftOp::forward, x, options, 2);
}
Array ifft2(const Array& x, FftnOptions options) {
  return along_axes("ifft2", FftOp::inverse, x, options, 2);
}
Array rfft2(const Array& x, FftnOptions options) {
  return along_axes("rfft2", FftOp::real_forward, x, options, 2);
}
Array irfft2(const Array& x, FftnOptions options) {
  return along_axes("irfft2", FftOp::real_inverse, x, options, 2);
}

Array fftn(const Array& x, FftnOptions options) {
  return along_any_axes("fftn", FftOp::forward, x, options);
}
Array ifftn(const Array& x, FftnOptions options) {
  return along_any_axes("ifftn", FftOp::inverse, x, options);
}
Array rfftn(const Array& x, FftnOptions options) {
  return along_any_axes("rfftn", FftOp::real_forward, x, options);
}
Array irfftn(const Array& x, FftnOptions options) {
  return along_any_axes("irfftn", FftOp::real_inverse, x, options);
}

Array fftshift(const Array& x, const Axes& axes) { return shifted("fftshift", x, axes, 1); }
Array ifftshift(const Array& x, const Axes& axes) { return shifted("ifftshift", x, axes, -1); }

Array fftfreq(std::int64_t n, double spacing, DType dtype) {
  check_frequencies("fftfreq", n, spacing, dtype);
  const Array k = graph::iota(n, default_device());
  return frequencies(where(k < (n + 1) / 2, k, k - n), n, spacing, dtype);
}

Array rfftfreq(std::int64_t n, double spacing, DType dtype) {
  check_frequencies("rfftfreq", n, spacing, dtype);
  return frequencies(graph::iota(n / 2 + 1, default_device()), n, spacing, dtype);
}

std::int64_t next_fast_len(std::int64_t n) {
  if (n < 0 || n > max_elements) {
    refuse("next_fast_len", "n must be from 0 to ", max_elements, ", but is ", n);
  }
  if (n == 0) return 0;
  // Each product of odd primes is brought up to `n` by a power of two.
  std::int64_t best = 2 * n;
  for (std::int64_t sevens = 1; sevens < best; sevens *= 7) {
    for (std::int64_t fives = sevens; fives < best; fives *= 5) {
      for (std::int64_t odd = fives; odd < best; odd *= 3) {
        const auto twos = std::bit_ceil(static_cast<std::uint64_t>((n + odd - 1) / odd));
        best = std::min(best, odd * static_cast<std::int64_t>(twos));
      }
    }
  }
  return best;
}

}  // namespace lazuli
