// The twelve jobs' inputs, and the check of each result.
#include <cmath>
#include <numeric>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

using Reals = std::vector<double>;

Reals reals(const Array& x) { return x.to_vector<double>(); }
double real_at(const Array& x, std::int64_t position) { return element(x, position).real(); }
double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

/// The side of a square whose area shrinks with the other sizes.
std::int64_t shrunk_side(std::int64_t side) {
  return std::max<std::int64_t>(std::llround(std::sqrt(shrunk(side * side))), 4);
}

Measurement triad() {
  const lz::Shape shape{shrunk(1 << 27)};
  const Array x = input(shape), y = input(shape), z = input(shape);
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t i : probes(x.size(), 64)) {
      expect_near(element(out[0], i), 2 * real_at(x, i) + 3 * real_at(y, i) - real_at(z, i), 1e-6);
    }
  };
  return measure([&] { return Arrays{jobs::triad(x, y, z)}; }, check, {x, y, z});
}

Measurement black_scholes() {
  const lz::Shape shape{shrunk(1 << 26)};
  const Array u = input(shape), v = input(shape), w = input(shape);
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t i : probes(u.size(), 64)) {
      const double spot = 50 + 100 * real_at(u, i), years = 0.25 + real_at(w, i);
      const double strike = (50 + 100 * real_at(v, i)) * std::exp(-jobs::rate * years);
      const double spread = jobs::volatility * std::sqrt(years);
      const double d1 = std::log(spot / strike) / spread + spread / 2, d2 = d1 - spread;
      expect_near(element(out[0], i), spot * normal_cdf(d1) - strike * normal_cdf(d2), 2e-4);
      expect_near(element(out[1], i), strike * normal_cdf(-d2) - spot * normal_cdf(-d1), 2e-4);
    }
  };
  return measure([&] { return jobs::black_scholes(u, v, w); }, check, {u, v, w});
}

Measurement relative_error() {
  const Array a = input({shrunk(1 << 27)}), b = input(a.shape());
  const auto check = [&](const Arrays& out) {
    const std::vector<float> x = a.to_vector<float>(), y = b.to_vector<float>();
    float worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      if (x[i] != y[i]) worst = std::max(worst, std::abs(x[i] - y[i]) / std::max(x[i], y[i]));
    }
    expect_near(out[0].item<double>(), worst, 0);
  };
  return measure([&] { return Arrays{jobs::relative_error(a, b)}; }, check, {a, b});
}

Measurement softmax() {
  const Array x = input({shrunk(65536), 2048});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t row : probes(x.shape(0))) {
      Line expected = line_of(x(row));
      for (Complex& value : expected) value = std::exp(value);
      const Complex total = std::reduce(expected.begin(), expected.end());
      for (Complex& value : expected) value /= total;
      expect_near(line_of(out[0](row)), expected, 1e-6);
    }
  };
  return measure([&] { return Arrays{jobs::softmax(x)}; }, check, {x});
}

Measurement standardize() {
  const Array x = input({shrunk(65536), 2048});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t column : probes(x.shape(1))) {
      Line expected = line_of(x(lz::ellipsis, column));
      const auto count = static_cast<double>(expected.size());
      const Complex mean = std::reduce(expected.begin(), expected.end()) / count;
      double variance = 0;
      for (Complex& value : expected) variance += std::norm(value -= mean) / count;
      for (Complex& value : expected) value /= std::sqrt(variance);
      expect_near(line_of(out[0](lz::ellipsis, column)), expected, 1e-5);
    }
  };
  return measure([&] { return Arrays{jobs::standardize(x)}; }, check, {x});
}

Measurement monte_carlo() {
  const std::int64_t paths = shrunk(1 << 28);
  lz::Generator generator(2);
  const auto check = [&](const Arrays& out) {
    constexpr double payoff_deviation = 21;
    const double d2 = (std::log(100.0 / 105) - 0.025) / 0.3;
    const double exact =
        100 * std::exp(-0.025 + 0.045) * normal_cdf(d2 + 0.3) - 105 * normal_cdf(d2);
    expect_near(out[0].item<double>(), exact, 5 * payoff_deviation / std::sqrt(paths));
  };
  Measurement measurement =
      measure([&] { return Arrays{jobs::monte_carlo(generator, paths)}; }, check);
  measurement.bytes = 0;
  return measurement;
}

Line times(Line values, const Line& factors) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
  return values;
}

Measurement pulse_compression() {
  constexpr int length = 4096;
  const Array pulses = input({shrunk(16384), length}, lz::complex64);
  const Array window = input({length}), reply = input({length}, lz::complex64);
  const auto check = [&](const Arrays& out) {
    const Dft dft(length);
    for (const std::int64_t row : probes(pulses.shape(0))) {
      const Line spectrum = dft.forward(times(line_of(pulses(row)), line_of(window)));
      Line expected = dft.inverse(times(spectrum, line_of(reply)));
      for (Complex& value : expected) value = std::norm(value);
      expect_near(line_of(out[0](row)), expected, 5e-6);
    }
  };
  return measure([&] { return Arrays{jobs::pulse_compression(pulses, window, reply)}; }, check,
                 {pulses});
}

double welch_bin(const std::vector<float>& x, const Line& window, std::size_t bin) {
  const Dft dft(window.size());
  Line weights = window;
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= dft.root(i * bin);
  double power = 0, frames = 0;
  for (std::size_t start = 0; start + weights.size() <= x.size(); start += weights.size() / 2) {
    Complex sum;
    for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * double{x[start + i]};
    power += std::norm(sum);
    ++frames;
  }
  return power / frames;
}

Measurement welch() {
  const Array x = input({shrunk(1 << 27)}), window = input({1024});
  const Job job = [&] { return Arrays{jobs::welch(x, window)}; };
  const auto check = [&](const Arrays& out) {
    // A bin on the host takes a pass over every frame, so the rest are held against the library.
    constexpr int bin = 77;
    const double expected = welch_bin(x.to_vector<float>(), line_of(window), bin);
    expect_near(element(out[0], bin), expected, 1e-5 * expected);
    expect_same(out[0] / on_library_route(job)()[0], lz::ones_like(out[0]), 1e-5);
  };
  return measure(job, check, {x});
}

/// One row of `irfft2(rfft2(image) * gain)`.
Line filtered_row(const Array& image, const Array& gain, std::size_t row) {
  const auto side = static_cast<std::size_t>(image.shape(0));
  const Dft dft(side);
  const Line pixels = line_of(image), gains = line_of(gain);
  std::vector<Line> spectra;
  for (std::size_t y = 0; y < side; ++y) {
    spectra.push_back(dft.forward(Line(&pixels[y * side], &pixels[y * side] + side)));
  }
  Line spectrum(side), column(side);
  for (std::size_t k = 0; k <= side / 2; ++k) {
    for (std::size_t y = 0; y < side; ++y) column[y] = spectra[y][k];
    column = dft.forward(column);
    for (std::size_t y = 0; y < side; ++y) column[y] *= gains[y * (side / 2 + 1) + k];
    spectrum[k] = dft.inverse(column)[row];
    spectrum[(side - k) % side] = std::conj(spectrum[k]);
  }
  Line values = dft.inverse(spectrum);
  for (Complex& value : values) value = value.real();
  return values;
}

Measurement filter_2d() {
  const Array images = input({shrunk(128), 1024, 1024}), gain = input({1024, 513});
  const Job job = [&] { return Arrays{jobs::filter_2d(images, gain)}; };
  const auto check = [&](const Arrays& out) {
    expect_near(line_of(out[0](-1, 321)), filtered_row(images(-1), gain, 321), 5e-6);
    expect_same(out[0], on_library_route(job)()[0], 5e-6);
  };
  return measure(job, check, {images, gain});
}

Measurement nearest_centre() {
  constexpr std::size_t features = 32;
  const Array points = input({shrunk(1 << 20), features}), centres = input({256, features});
  const auto check = [&](const Arrays& out) {
    const Reals all = reals(centres);
    for (const std::int64_t i : probes(points.shape(0), 64)) {
      const Reals point = reals(points(i));
      Reals distances(all.size() / features);
      for (std::size_t k = 0; k < all.size(); ++k)
        distances[k / features] += std::pow(all[k] - point[k % features], 2);
      expect_near(distances.at(out[0](i).item<std::size_t>()), std::ranges::min(distances), 1e-4);
    }
  };
  return measure([&] { return Arrays{jobs::nearest_centre(points, centres)}; }, check,
                 {points, centres});
}

Line product(const Array& matrix, const Line& vector) {
  const std::vector<float> values = matrix.to_vector<float>();
  Line result(values.size() / vector.size());
  for (std::size_t i = 0; i < result.size(); ++i) {
    for (std::size_t k = 0; k < vector.size(); ++k)
      result[i] += vector[k] * double{values[i * vector.size() + k]};
  }
  return result;
}

Measurement matrix_chain() {
  const std::int64_t side = shrunk_side(8192);
  const Array a = input({side, side}), b = input({side, side}), v = input({side, 16});
  const auto check = [&](const Arrays& out) {
    const Line expected = product(a, product(b, line_of(v(lz::ellipsis, -1))));
    expect_near(line_of(out[0](lz::ellipsis, -1)), expected, 1e-5);
  };
  return measure([&] { return Arrays{jobs::matrix_chain(a, b, v)}; }, check, {a, b, v});
}

Measurement heat_loop() {
  const auto side = static_cast<std::size_t>(shrunk_side(256));
  const Array start = input({side, side});
  const auto check = [&](const Arrays& out) {
    Reals u = reals(start), next(u.size());
    for (int step = 0; step < jobs::heat_steps; ++step, u.swap(next)) {
      for (std::size_t y = 0; y < side; ++y) {
        const double *row = &u[y * side], *above = &u[(y + side - 1) % side * side],
                     *below = &u[(y + 1) % side * side];
        for (std::size_t x = 0; x < side; ++x) {
          const double beside = row[x == 0 ? side - 1 : x - 1] + row[x + 1 == side ? 0 : x + 1];
          next[y * side + x] = 0.6 * row[x] + 0.1 * (above[x] + below[x] + beside);
        }
      }
    }
    expect_near(line_of(out[0]), Line(u.begin(), u.end()), 1e-5);
  };
  // The grid stays in cache, and most of the plan has run before the loop ends.
  return {.ms = measure([&] { return Arrays{jobs::heat_loop(start)}; }, check, {}, 1).ms};
}

}  // namespace

Rows job_rows() {
  return {{"triad", triad},
          {"black_scholes", black_scholes},
          {"relative_error", relative_error},
          {"softmax", softmax},
          {"standardize", standardize},
          {"monte_carlo", monte_carlo},
          {"pulse_compression", pulse_compression},
          {"welch", welch},
          {"filter_2d", filter_2d},
          {"nearest_centre", nearest_centre},
          {"matrix_chain", matrix_chain},
          {"heat_loop", heat_loop}};
}

}  // namespace bench
