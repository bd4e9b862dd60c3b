// The Savitzky-Golay filter. Near the ends it reads the polynomial of the first or last window.
#include <cmath>
#include <vector>

#include "graph/ops/dsp/signals.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/dsp.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::dsp {
namespace {

using namespace graph;

constexpr std::int64_t longest_savgol = 4095;

/// The fit is a sum over polynomials that are orthonormal on a window's samples. These have a row
/// for each: its values there, and its derivative.
struct Basis {
  std::vector<double> values, derivatives;
};

/// By the polynomials' three-term recurrence.
Basis orthonormal_basis(std::int64_t size, int degree, int derivative, double spacing) {
  const auto n = static_cast<std::size_t>(size);
  const auto squared = [](auto value) {
    return static_cast<double>(value) * static_cast<double>(value);
  };
  using Derivatives = std::vector<std::vector<double>>;  // by order, at each sample
  Derivatives before(derivative + 1, std::vector<double>(n)), now = before;
  now[0].assign(n, 1 / std::sqrt(size));
  Basis basis;
  double earlier_link = 0;
  for (int k = 1;; ++k) {
    basis.values.insert(basis.values.end(), now[0].begin(), now[0].end());
    basis.derivatives.insert(basis.derivatives.end(), now.back().begin(), now.back().end());
    if (k > degree) return basis;
    const double link = k * std::sqrt((squared(size) - squared(k)) / (16 * squared(k) - 4));
    for (int d = 0; d <= derivative; ++d) {
      for (std::size_t i = 0; i < n; ++i) {
        const double place = static_cast<double>(i) - static_cast<double>(size - 1) / 2;
        const double lower = d == 0 ? 0 : d * now[d - 1][i] / spacing;
        before[d][i] = (place * now[d][i] + lower - earlier_link * before[d][i]) / link;
      }
    }
    before.swap(now);
    earlier_link = link;
  }
}

}  // namespace

Array savgol_filter(const Array& x, std::int64_t size, int degree, SavgolOptions options) {
  constexpr std::string_view name = "savgol_filter";
  const int axis = signal_axis(name, x, options.axis);
  checked_new_axis(name, 0, shape_of(x));
  const std::int64_t length = x.shape(axis), longest = std::min(length, longest_savgol);
  if (size < 1 || size > longest || size % 2 == 0)
    refuse(name, "the size must be odd, and from 1 to ", longest, ", but is ", size);
  if (degree < 0 || degree >= std::min<std::int64_t>(size, 32))
    refuse(name, "the degree must be under the size, ", size, ", and from 0 to 31, but is ",
           degree);
  if (options.derivative < 0 || !std::isnormal(options.spacing))
    refuse(name, "there is no derivative ", options.derivative, " at a spacing of ",
           options.spacing);

  const DeviceScope scope(device_of(x));
  const Array signal = moveaxis(cast(x, library_type(type_of(x))), axis, -1);
  const Basis basis =
      orthonormal_basis(size, degree, std::min(options.derivative, degree + 1), options.spacing);
  const Array values = array(basis.values, {degree + 1, size}),
              derivatives = array(basis.derivatives, {degree + 1, size});
  const std::int64_t half = size / 2;
  const Array taps = sum(values * sliced(derivatives, 1, half, 1), 0);
  const Array middle = sum(sliding_window(signal, size) * in_precision(taps, type_of(signal)), -1);
  const auto edge = [&](const Slice& window, std::int64_t first) {
    const Array fit = sum(signal(ellipsis, newaxis, window) * values, -1, {.keepdims = true});
    return cast(sum(fit * sliced(derivatives, 1, first, half), -2), type_of(signal));
  };
  return moveaxis(concatenate({edge({0, size}, 0), middle, edge({-size, {}}, half + 1)}, -1), -1,
                  axis);
}

}  // namespace lazuli::dsp
