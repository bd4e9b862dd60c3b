// The inputs and the checks of the jobs that multiply and solve matrices.
#include <cmath>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

Measurement nearest_of(std::int64_t count, std::int64_t centre_count, std::size_t features) {
  const Array points = input({shrunk(count), features}), centres = input({centre_count, features});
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

Measurement nearest_centre() { return nearest_of(1 << 20, 256, 32); }
Measurement knn_128() { return nearest_of(1 << 18, 4096, 128); }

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

Measurement small_matmul() {
  const Array a = input({shrunk(4'000'000), 4, 4}), b = input(a.shape());
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t i : probes(a.shape(0), 16)) {
      for (int column = 0; column < 4; ++column) {
        const Line expected = product(a(i), line_of(b(i, lz::ellipsis, column)));
        expect_near(line_of(out[0](i, lz::ellipsis, column)), expected, 1e-6);
      }
    }
  };
  return measure([&] { return Arrays{jobs::small_matmul(a, b)}; }, check, {a, b});
}

Measurement small_solve() {
  // With a heavy diagonal, a small residual means a small error.
  const Array a = input({shrunk(200'000), 8, 8}) + 8 * lz::eye(8), b = input({a.shape(0), 8, 1});
  lz::synchronize(a);
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t i : probes(a.shape(0), 64)) {
      expect_near(product(a(i), line_of(out[0](i))), line_of(b(i)), 1e-6);
    }
  };
  return measure([&] { return Arrays{jobs::small_solve(a, b)}; }, check, {a, b});
}

Measurement mlp_half() {
  constexpr int width = 1024;
  const Array x = input({shrunk(65536), width}, lz::float16);
  const Array weights = input({width, width}, lz::float16);
  // The products are about 256, so this leaves half of the sums below zero.
  const Array bias = input({width}, lz::float16) - 256;
  lz::synchronize(bias);
  const auto check = [&](const Arrays& out) {
    constexpr double spacing_at_256 = 0.25;
    const Reals biases = reals(bias);
    for (const std::int64_t row : probes(x.shape(0))) {
      const Line sums = product(weights.T(), line_of(x(row))), actual = line_of(out[0](row));
      for (std::size_t i = 0; i < sums.size(); ++i) {
        expect_near(actual[i], std::max(sums[i].real() + biases[i], 0.0), spacing_at_256);
      }
    }
  };
  return measure([&] { return Arrays{jobs::mlp_half(x, weights, bias)}; }, check, {x, weights});
}

Measurement beamform() {
  const Array weights = input({64, 32}, lz::complex64);
  const Array signals = input({32, shrunk(1 << 21)}, lz::complex64);
  const auto check = [&](const Arrays& out) {
    const auto samples = signals.to_vector<std::complex<float>>();
    for (const std::int64_t beam : probes(weights.shape(0))) {
      const Line steering = line_of(weights(beam));
      Line sums(samples.size() / steering.size());
      for (std::size_t i = 0; i < samples.size(); ++i) {
        sums[i % sums.size()] += steering[i / sums.size()] * Complex(samples[i]);
      }
      double power = 0;
      for (const Complex& sum : sums) power += std::norm(sum) / static_cast<double>(sums.size());
      expect_near(element(out[0], beam), power, 1e-5 * power);
    }
  };
  return measure([&] { return Arrays{jobs::beamform(weights, signals)}; }, check, {signals});
}

}  // namespace

Rows product_job_rows() {
  return {{"nearest_centre", nearest_centre},
          {"knn_128", knn_128},
          {"matrix_chain", matrix_chain},
          {"small_matmul", small_matmul},
          {"small_solve", small_solve},
          {"mlp_half", mlp_half},
          {"beamform", beamform}};
}

}  // namespace bench
