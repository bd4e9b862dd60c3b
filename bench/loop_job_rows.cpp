// The inputs and the checks of the jobs that are plain C++ loops.
#include <cmath>
#include <numbers>
#include <numeric>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

/// Most of a loop has run before it ends, so its last plan and its bytes say nothing.
Measurement measure_loop(const std::function<Array()>& loop,
                         const std::function<void(const Array&)>& check) {
  const auto job = [&] { return Arrays{loop()}; };
  return {.ms = measure(
                    job, [&](const Arrays& out) { check(out[0]); }, {}, 1)
                    .ms};
}

/// `own * u + each * jobs::around(u)`, on a square grid.
void five_points(const Reals& u, std::size_t side, double own, double each, Reals& out) {
  for (std::size_t y = 0; y < side; ++y) {
    const double *row = &u[y * side], *above = &u[(y + side - 1) % side * side],
                 *below = &u[(y + 1) % side * side];
    for (std::size_t x = 0; x < side; ++x) {
      const double beside = row[x == 0 ? side - 1 : x - 1] + row[x + 1 == side ? 0 : x + 1];
      out[y * side + x] = own * row[x] + each * (above[x] + below[x] + beside);
    }
  }
}

void expect_grid(const Array& actual, const Reals& expected, double tolerance) {
  expect_near(line_of(actual), Line(expected.begin(), expected.end()), tolerance);
}

Measurement heat(std::int64_t full_side, int steps) {
  const std::int64_t side = shrunk_side(full_side);
  const Array start = input({side, side});
  const auto check = [&](const Array& end) {
    Reals u = reals(start), next(u.size());
    for (int step = 0; step < steps; ++step, u.swap(next)) five_points(u, side, 0.6, 0.1, next);
    expect_grid(end, u, 1e-5);
  };
  return measure_loop([&] { return jobs::heat(start, steps); }, check);
}

Measurement jacobi_3d() {
  constexpr std::int64_t side = 384, plane = side * side;
  const Array start = input({shrunk(side - 2) + 2, side, side});
  const auto check = [&](const Array& end) {
    Reals u = reals(start), next = u;
    for (int step = 0; step < jobs::short_loop; ++step, u.swap(next)) {
      for (std::int64_t row = plane; row < std::ssize(u) - plane; row += side) {
        if (row % plane == 0 || row % plane == plane - side) continue;
        for (std::int64_t i = row + 1; i < row + side - 1; ++i)
          next[i] =
              (u[i - plane] + u[i + plane] + u[i - side] + u[i + side] + u[i - 1] + u[i + 1]) / 6;
      }
    }
    expect_grid(end, u, 1e-5);
  };
  return measure_loop([&] { return jobs::jacobi_3d(start); }, check);
}

Measurement cg_small() {
  // On a smaller grid the residual would reach 0 before the last turn.
  const std::int64_t side = std::max<std::int64_t>(shrunk_side(512), 64);
  const Array b = input({side, side});
  const auto check = [&](const Array& solution) {
    const auto dot = [](const Reals& u, const Reals& v) {
      return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
    };
    Reals residual = reals(b), direction = residual, x(b.size()), image = x;
    for (int turn = 0; turn < jobs::cg_turns; ++turn) {
      five_points(direction, side, 4.001F, -1, image);
      const double error = dot(residual, residual), length = error / dot(direction, image);
      for (std::size_t i = 0; i < x.size(); ++i) {
        x[i] += length * direction[i];
        residual[i] -= length * image[i];
      }
      const double kept = dot(residual, residual) / error;
      for (std::size_t i = 0; i < x.size(); ++i) direction[i] = residual[i] + kept * direction[i];
    }
    // The condition number is 8000, and float32 has an epsilon of 1.2e-7.
    expect_grid(solution, x, 1e-3);
  };
  return measure_loop([&] { return jobs::cg(b); }, check);
}

Measurement split_step() {
  const std::int64_t side = shrunk_side(2048);
  const Array start = input({side, side}, lz::complex64);
  const Array propagator = lz::copy(lz::polar(1.0F, input({side, side})));
  const auto check = [&](const Array& end) {
    // Every step keeps the norm, and only turns the phase of a plane wave.
    expect_near(lz::mean(lz::abs2(end)).item<double>(), lz::mean(lz::abs2(start)).item<double>(),
                1e-4);
    const Array angle =
        lz::arange(side, lz::float64) * (2 * std::numbers::pi / static_cast<double>(side));
    const Array wave =
        lz::polar(1.0, angle(lz::ellipsis, lz::newaxis) + 2 * angle).astype(lz::complex64);
    const Complex turn = std::polar(1.0, 0.01) * element(propagator, side + 2);
    expect_same(jobs::split_step(wave, propagator), wave * std::pow(turn, jobs::short_loop), 1e-4);
  };
  return measure_loop([&] { return jobs::split_step(start, propagator); }, check);
}

Measurement path_loop() {
  const Array start = input({shrunk(1 << 22)});
  lz::Generator generator(3);
  const auto check = [&](const Array& price) {
    // The price has no drift, so its mean stays that of exp(start).
    constexpr double price_deviation = 0.62;
    expect_near(price.item<double>(), std::numbers::e - 1,
                5 * price_deviation / std::sqrt(start.size()));
  };
  return measure_loop([&] { return jobs::path_loop(generator, start); }, check);
}

}  // namespace

Rows loop_job_rows() {
  return {{"heat_loop", [] { return heat(256, jobs::long_loop); }},
          {"heat_large", [] { return heat(8192, jobs::short_loop); }},
          {"jacobi_3d", jacobi_3d},
          {"cg_small", cg_small},
          {"split_step", split_step},
          {"path_loop", path_loop}};
}

}  // namespace bench
