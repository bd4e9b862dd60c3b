// The inputs and the checks of the elementwise jobs and the reductions, and the list of all jobs.
#include <cmath>
#include <numeric>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

double real_at(const Array& x, std::int64_t position) { return element(x, position).real(); }
double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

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

}  // namespace

Rows job_rows() {
  Rows rows{
      {"triad", triad},     {"black_scholes", black_scholes}, {"relative_error", relative_error},
      {"softmax", softmax}, {"standardize", standardize},     {"monte_carlo", monte_carlo}};
  for (const Rows& more :
       {transform_job_rows(), product_job_rows(), neighbour_job_rows(), loop_job_rows(),
        sort_job_rows(), filter_job_rows(), gradient_job_rows()}) {
    rows.insert(rows.end(), more.begin(), more.end());
  }
  return rows;
}

}  // namespace bench
