// Windows are computed in float64, from the distance to the nearer end, so they are exactly
// symmetric.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "graph/ops/checks.hpp"
#include "graph/ops/dsp/windows.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

/// Gives a window's values where its position is from 0 at the ends to `half` in the middle.
using Taper = std::function<Array(const Array& position, double half)>;

Array tapered(std::string_view name, std::int64_t size, const WindowOptions& options, Device device,
              const Taper& taper) {
  check_dtype(name, options.dtype);
  check_shape(name, {size});
  if (!is_float(options.dtype)) refuse(name, "needs a real floating type, but got ", options.dtype);
  if (!taper || size <= 1) return filled({size}, 1, options.dtype, device);
  const auto period = static_cast<double>(options.periodic ? size : size - 1);
  const Array position = cast(graph::iota(size, device), float64);
  return cast(taper(minimum(position, period - position), period / 2), options.dtype);
}

Array hann(const Array& position, double half) {
  return square(sin(position * (std::numbers::pi / (2 * half))));
}

/// A polynomial in the Hann window. Unlike those of the usual sum of cosines, none of these weights
/// is negative, so no rounding takes the window below 0.
Taper of_hann(double level, double first, double second) {
  return [=](const Array& position, double half) {
    const Array s = hann(position, half);
    return level + s * (first + second * s);
  };
}

Taper of_cosines(const std::vector<double>& weights) {
  return [=](const Array& position, double half) {
    const Array angle = (half - position) * (std::numbers::pi / half);
    Array total = weights[0] + weights[1] * cos(angle);
    for (std::size_t k = 2; k < weights.size(); ++k)
      rebind(total, total + weights[k] * cos(angle * k));
    return total;
  };
}

Taper taper_of(std::string_view name, Window kind) {
  switch (kind) {
    case Window::boxcar:
      return {};
    case Window::hann:
      return of_hann(0, 1, 0);
    case Window::hamming:
      return of_hann(0.08, 0.92, 0);
    case Window::blackman:
      return of_hann(0, 0.36, 0.64);
    case Window::bartlett:
      return [](const Array& position, double half) { return position / half; };
    case Window::flattop:
      return of_cosines({0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368});
    case Window::blackmanharris:
      return of_cosines({0.35875, 0.48829, 0.14128, 0.01168});
  }
  refuse(name, static_cast<int>(kind), " is not a Window");
}

}  // namespace

Array window(Window kind, std::int64_t size, WindowOptions options) {
  return tapered("window", size, options, default_device(), taper_of("window", kind));
}

Array kaiser(std::int64_t size, double beta, WindowOptions options) {
  // Past this, the Bessel function overflows.
  if (!(std::abs(beta) <= 700)) refuse("kaiser", "beta must be from -700 to 700, but is ", beta);
  return tapered("kaiser", size, options, default_device(),
                 [=](const Array& position, double half) {
                   return i0(sqrt(position * (2 * half - position)) * (beta / half)) /
                          std::cyl_bessel_i(0.0, std::abs(beta));
                 });
}

Array tukey(std::int64_t size, double alpha, WindowOptions options) {
  if (std::isnan(alpha)) refuse("tukey", "alpha is ", alpha);
  const Taper taper = [=](const Array& position, double half) {
    const double rise = std::min(alpha, 1.0) * half;
    return hann(minimum(position, rise), rise);
  };
  return tapered("tukey", size, options, default_device(), alpha > 0 ? taper : Taper{});
}

Array gaussian(std::int64_t size, double sigma, WindowOptions options) {
  if (!(sigma > 0)) refuse("gaussian", "sigma must be positive, but is ", sigma);
  return tapered("gaussian", size, options, default_device(),
                 [=](const Array& position, double half) {
                   return exp(-0.5 * square((half - position) / sigma));
                 });
}

Array segment_window(std::string_view name, const std::variant<Window, Array>& window,
                     std::int64_t nperseg, const Array& x, std::int64_t longest) {
  const DType dtype = real_type(type_of(x));
  if (nperseg < 1) refuse(name, "nperseg must be at least 1, but is ", nperseg);
  if (const auto* kind = std::get_if<Window>(&window))
    return tapered(name, std::min(nperseg, longest), {.dtype = dtype}, device_of(x),
                   taper_of(name, *kind));
  const auto& given = std::get<Array>(window);
  check_same_device(name, x, given);
  if (rank_of(given) != 1 || given.size() == 0 || is_complex(type_of(given))) {
    refuse(name, "the window must be a real vector with elements, but is ", type_of(given),
           " of shape ", shape_of(given));
  }
  if (given.size() > longest)
    refuse(name, "the window of ", given.size(), " samples is longer than the signal's ", longest);
  if (nperseg != given.size() && nperseg != SpectrumOptions{}.nperseg)
    refuse(name, "nperseg = ", nperseg, " differs from the window's length, ", given.size());
  return cast(given, dtype);
}

std::int64_t checked_hop(std::string_view name, std::int64_t size,
                         std::optional<std::int64_t> noverlap, std::int64_t nfft) {
  const std::int64_t overlap = noverlap.value_or(size / 2);
  if (overlap >= size)
    refuse(name, "noverlap = ", overlap, " must be less than the ", size, " samples of a segment");
  if (nfft < size)
    refuse(name, "nfft = ", nfft, " must be at least the ", size, " samples of a segment");
  return size - std::max(overlap, -max_elements);
}

}  // namespace lazuli::dsp
