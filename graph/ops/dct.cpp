// The cosine and sine transforms of scipy.fft. Each is a Fourier transform between views and
// elementwise work, and so is one kernel where that fuses.
#include <cmath>
#include <numbers>

#include "graph/ops/fft_options.hpp"
#include "graph/ops/roots.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli {
namespace {

using namespace graph;

/// The unnormalised transforms of `n` real values along one axis.
class CosineRow {
 public:
  CosineRow(const Array& x, int axis) : axis_(axis), n_(x.shape(axis)), dtype_(type_of(x)) {}

  Array cosines(int type, const Array& x) const {
    if (type == 1) return real(rfft(mirrored_to(x, axis_, 2 * n_ - 2), {.axis = axis_}));
    return type == 2 ? second(x) : type == 3 ? third(x) : fourth(x);
  }

  /// Types 2 to 4 are cosine transforms with one side reversed, and the other's signs alternating.
  Array sines(int type, const Array& x) const {
    if (type == 2) return flip(second(alternating(x)), axis_);
    if (type != 1) return alternating(cosines(type, flip(x, axis_)));
    const Array padded = pad(x, {{1, 1}}, {.axes = axis_});
    const Array even = mirrored_to(padded, axis_, 2 * n_ + 2);
    const Array odd = where(positions(even, axis_) <= n_ + 1, -even, even);
    return imag(sliced(rfft(odd, {.axis = axis_}), axis_, 1, n_));
  }

  /// `x` with its first element, its last or both multiplied by `gain`.
  Array with_ends(const Array& x, bool first, bool last, double gain) const {
    if (!first && !last) return x;
    const Array k = positions(x, axis_);
    return where((k == (first ? 0 : n_ - 1)) | (k == (last ? n_ - 1 : 0)), scaled(x, gain), x);
  }

 private:
  Array alternating(const Array& x) const { return where((positions(x, axis_) & 1) == 0, x, -x); }

  /// `exp(2 pi i * sign * k / (parts * n))`, for `k` under `2 * n`.
  Array turns(const Array& k, int parts, int sign) const {
    return roots_of_unity(k, 2 * n_, parts * n_, sign, complex_type(dtype_));
  }

  /// Makhoul's order: the even elements, and then the odd ones backwards.
  Array folded(const Array& x) const {
    return sliced(extended(x, axis_, 0, 2 * n_, Border::symmetric_once), axis_, 0, n_, 2);
  }

  Array unfolded(const Array& x) const {
    PerAxis start{}, steps{};
    steps.fill(1);
    steps[axis_] = 2;
    const Array evens = update(blank(shape_of(x), dtype_, device_of(x)),
                               sliced(x, axis_, 0, (n_ + 1) / 2), start, steps);
    start[axis_] = 1;
    return update(evens, sliced(x, axis_, n_ - 1, n_ / 2, -1), start, steps);
  }

  Array second(const Array& x) const {
    const Array bins = mirrored_to(rfft(folded(x), {.axis = axis_}), axis_, n_);
    const Array k = positions(x, axis_);
    const Array half = real(where(2 * k <= n_, bins, conj(bins)) * turns(k, 4, -1));
    return half + half;
  }

  Array third(const Array& x) const {
    const Array low = sliced(x, axis_, 0, n_ / 2 + 1);
    const Array k = positions(low, axis_);
    // Element `n - k`, which is 0 for `k = 0`.
    const Array high = extended(flip(x, axis_), axis_, -1, n_ / 2 + 1, Border::clamp);
    const Array bins = make_complex(low, where(k == 0, 0, -high)) * turns(k, 4, 1);
    return unfolded(irfft(bins, {.n = n_, .axis = axis_, .norm = Norm::forward}));
  }

  Array fourth(const Array& x) const {
    const Array k = positions(x, axis_), values = folded(x);
    const Array turned = where(2 * k < n_, values, -values) * turns(k, 2, -1);
    const Array half = real(lazuli::fft(turned, {.axis = axis_}) * turns(2 * k + 1, 8, -1));
    return half + half;
  }

  int axis_;
  std::int64_t n_;
  DType dtype_;
};

/// A checked transform, as the forward one that it equals.
struct CosineTransform {
  std::string_view name;
  bool is_sine;
  int type;
  Norm norm;

  Array of_real(const Array& x, int axis) const {
    const CosineRow row(x, axis);
    const std::int64_t n = x.shape(axis);
    const auto period = static_cast<double>(type != 1 ? 2 * n : is_sine ? 2 * n + 2 : 2 * n - 2);
    const auto plain = [&](const Array& y) {
      return is_sine ? row.sines(type, y) : row.cosines(type, y);
    };
    if (norm != Norm::ortho) return scaled(plain(x), norm == Norm::forward ? 1 / period : 1);
    // An end that has no mirror image needs another weight to make the matrix orthogonal.
    const bool first = !is_sine && type != 4, last = is_sine ? type == 2 || type == 3 : type == 1;
    const Array y = plain(type == 2 ? x : row.with_ends(x, first, last, std::numbers::sqrt2));
    return scaled(type == 3 ? y : row.with_ends(y, first, last, 1 / std::numbers::sqrt2),
                  1 / std::sqrt(period));
  }

  Array along(const Array& x, int axis, std::optional<std::int64_t> given) const {
    const std::int64_t n = given.value_or(x.shape(axis)), least = type == 1 && !is_sine ? 2 : 1;
    if (n < least) {
      refuse(name, "the length must be at least ", least, " for type ", type, ", but is ", n,
             " along axis ", axis, " of shape ", shape_of(x));
    }
    Shape longest = shape_of(x);
    longest.set(axis, checked_product(name, n, 8));
    check_shape(name, longest);
    const Array y = resized(cast(x, library_type(type_of(x))), axis, n);
    if (!is_complex(type_of(y))) return of_real(y, axis);
    return make_complex(of_real(real(y), axis), of_real(imag(y), axis));
  }
};

enum Variety : std::uint8_t { cosine = 0, sine = 1, inverted = 2 };

CosineTransform checked_transform(std::string_view name, int variety, int type, Norm norm) {
  if (type < 1 || type > 4) refuse(name, "the type must be from 1 to 4, but is ", type);
  check_norm(name, norm);
  const bool is_sine = (variety & sine) != 0;
  if ((variety & inverted) == 0) return {name, is_sine, type, norm};
  return {name, is_sine, type == 2 ? 3 : type == 3 ? 2 : type, opposite(norm)};
}

Array cosines_along(std::string_view name, int variety, const Array& x, const DctOptions& options) {
  return checked_transform(name, variety, options.type, options.norm)
      .along(x, checked_axis(name, options.axis, shape_of(x)), options.n);
}

Array cosines_along(std::string_view name, int variety, const Array& x,
                    const DctnOptions& options) {
  const CosineTransform transform = checked_transform(name, variety, options.type, options.norm);
  const auto given = static_cast<int>(options.s.size());
  const std::vector<int> axes =
      listed_axes(name, options.axes, shape_of(x), given != 0 ? given : rank_of(x));
  checked_axes(name, options.axes, shape_of(x));  // SciPy refuses repeats here
  if (given != 0 && given != std::ssize(axes)) {
    refuse(name, "s = ", options.s, " must have a length for each of the ", axes.size(),
           " transformed axes");
  }
  Array result = x;
  for (int step = 0; step < std::ssize(axes); ++step) {
    // An inverse takes the axes in the opposite order, so that it can share a forward's last
    // kernel.
    const int i = (variety & inverted) != 0 ? step : static_cast<int>(axes.size()) - 1 - step;
    const bool is_given = given != 0 && options.s[i] != -1;
    rebind(result,
           transform.along(result, axes[i], is_given ? std::optional(options.s[i]) : std::nullopt));
  }
  return result;
}

}  // namespace

Array dct(const Array& x, DctOptions options) { return cosines_along("dct", cosine, x, options); }
Array dst(const Array& x, DctOptions options) { return cosines_along("dst", sine, x, options); }
Array idct(const Array& x, DctOptions options) {
  return cosines_along("idct", cosine | inverted, x, options);
}
Array idst(const Array& x, DctOptions options) {
  return cosines_along("idst", sine | inverted, x, options);
}

Array dctn(const Array& x, DctnOptions options) {
  return cosines_along("dctn", cosine, x, options);
}
Array dstn(const Array& x, DctnOptions options) { return cosines_along("dstn", sine, x, options); }
Array idctn(const Array& x, DctnOptions options) {
  return cosines_along("idctn", cosine | inverted, x, options);
}
Array idstn(const Array& x, DctnOptions options) {
  return cosines_along("idstn", sine | inverted, x, options);
}

}  // namespace lazuli
