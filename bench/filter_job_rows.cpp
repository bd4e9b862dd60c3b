// The inputs and the checks of the jobs that are one call of a filter in lazuli::dsp.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

Measurement sosfilt() {
  const Array x = input({64, shrunk(1 << 20)}), sections = lz::dsp::butter(8, {0.2});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t row : probes(x.shape(0))) {
      Line expected = line_of(x(row));
      for (std::int64_t section = 0; section < sections.shape(0); ++section) {
        const Reals c = reals(sections(section));
        Complex first, second;
        for (Complex& value : expected) {
          const Complex y = c[0] * value + first;
          first = c[1] * value - c[4] * y + second;
          second = c[2] * value - c[5] * y;
          value = y;
        }
      }
      expect_near(line_of(out[0](row)), expected, 1e-6);
    }
  };
  return measure([&] { return Arrays{lz::dsp::sosfilt(sections, x).output}; }, check, {x});
}

/// From 44.1 kHz to 48 kHz.
Measurement resample_poly() {
  constexpr std::int64_t up = 160, down = 147, half = 10 * up;
  const Array x = input({64, shrunk(441000)});
  const auto check = [&](const Arrays& out) {
    Reals taps = reals(lz::dsp::kaiser(2 * half + 1, 5, {.periodic = false, .dtype = lz::float64}));
    for (std::int64_t k = -half; k <= half; ++k) {
      const double angle = std::numbers::pi * static_cast<double>(k) / up;
      if (k != 0) taps[k + half] *= std::sin(angle) / angle;
    }
    const double gain = up / std::reduce(taps.begin(), taps.end());
    for (const std::int64_t row : probes(x.shape(0))) {
      const Reals given = reals(x(row));
      Line expected(out[0].shape(1));
      for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
        const std::int64_t place = i * down + half;
        for (std::int64_t k = place % up; k <= std::min(2 * half, place); k += up) {
          if ((place - k) / up < x.shape(1))
            expected[i] += gain * taps[k] * given[(place - k) / up];
        }
      }
      expect_near(line_of(out[0](row)), expected, 1e-6);
    }
  };
  return measure([&] { return Arrays{lz::dsp::resample_poly(x, up, down)}; }, check, {x});
}

Measurement median_5x5() {
  const std::int64_t side = shrunk_side(2048);
  const Array image = input({side, side});
  const auto check = [&](const Arrays& out) {
    const Reals pixels = reals(image);
    const auto mirrored = [side](std::int64_t i) {
      return i < 0 ? -1 - i : std::min(i, 2 * side - 1 - i);
    };
    for (const std::int64_t at : probes(image.size(), 64)) {
      Reals box;
      for (int k = 0; k < 25; ++k)
        box.push_back(
            pixels[mirrored(at / side + k / 5 - 2) * side + mirrored(at % side + k % 5 - 2)]);
      std::ranges::sort(box);
      expect_near(element(out[0], at), box[12], 0);
    }
  };
  return measure([&] { return Arrays{lz::dsp::median_filter(image, 5)}; }, check, {image});
}

}  // namespace

Rows filter_job_rows() {
  return {{"sosfilt", sosfilt}, {"resample_poly", resample_poly}, {"median_5x5", median_5x5}};
}

}  // namespace bench
