// The inputs and the checks of the jobs in which each result reads many neighbours.
#include <cmath>
#include <numeric>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

double weighted_sum(const Array& window, const Reals& weights) {
  return std::inner_product(weights.begin(), weights.end(), reals(window).begin(), 0.0);
}

Measurement fir_direct() {
  const Array x = input({shrunk(1 << 26)}), taps = input({63});
  const auto check = [&](const Arrays& out) {
    const Reals weights = reals(taps);
    for (const std::int64_t i : probes(x.size() - taps.size() + 1, 64)) {
      const double expected = weighted_sum(x(lz::Slice{i, i + taps.size()}), weights);
      expect_near(element(out[0], i), expected, 2e-6 * expected);
    }
  };
  return measure([&] { return Arrays{jobs::fir_direct(x, taps)}; }, check, {x});
}

Measurement conv_7x7() {
  const std::int64_t side = shrunk_side(8192);
  const Array image = input({side, side}), taps = input({7, 7});
  const auto check = [&](const Arrays& out) {
    const Reals weights = reals(taps);
    for (const std::int64_t y : probes(side - 6, 8)) {
      for (const std::int64_t x : probes(side - 6, 8)) {
        const double expected =
            weighted_sum(image(lz::Slice{y, y + 7}, lz::Slice{x, x + 7}), weights);
        expect_near(out[0](y, x).item<double>(), expected, 2e-6 * expected);
      }
    }
  };
  return measure([&] { return Arrays{jobs::conv_2d(image, taps)}; }, check, {image});
}

Measurement nbody() {
  const Array positions = input({shrunk_side(32768), 3});
  const auto check = [&](const Arrays& out) {
    const Reals all = reals(positions);
    for (const std::int64_t body : probes(positions.shape(0), 16)) {
      const Reals own = reals(positions(body));
      Line pull(3);
      for (std::size_t other = 0; other < all.size(); other += 3) {
        double squared = jobs::softening;
        for (std::size_t k = 0; k < 3; ++k) squared += std::pow(all[other + k] - own[k], 2);
        for (std::size_t k = 0; k < 3; ++k)
          pull[k] += (all[other + k] - own[k]) * std::pow(squared, -1.5);
      }
      expect_near(line_of(out[0](body)), pull, 2e-5);
    }
  };
  // The positions stay in cache, so the bytes say nothing of the time.
  Measurement measurement = measure([&] { return Arrays{jobs::nbody(positions)}; }, check);
  measurement.bytes = 0;
  return measurement;
}

}  // namespace

Rows neighbour_job_rows() {
  return {{"fir_direct", fir_direct}, {"conv_7x7", conv_7x7}, {"nbody", nbody}};
}

}  // namespace bench
