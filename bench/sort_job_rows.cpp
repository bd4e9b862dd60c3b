// The inputs and the checks of the jobs that sort, select and scatter.
#include <algorithm>
#include <cmath>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

Reals ascending(const Array& x) {
  Reals values = reals(x);
  std::ranges::sort(values);
  return values;
}

Measurement long_sort() {
  const Array x = input({shrunk(1 << 26)});
  const auto check = [&](const Arrays& out) {
    // An element's place is between the counts of those below it and of those up to it.
    const std::vector<float> given = x.to_vector<float>(), sorted = out[0].to_vector<float>();
    expect_near(std::ranges::is_sorted(sorted) ? 1 : 0, 1, 0);
    for (const std::int64_t i : probes(x.size(), 8)) {
      const float value = given[i];
      const auto below = std::ranges::count_if(given, [value](float y) { return y < value; });
      expect_near(sorted[below], value, 0);
    }
  };
  return measure([&] { return Arrays{lz::sort(x)}; }, check, {x});
}

Measurement sort_rows() {
  const Array x = input({shrunk(65536), 1024});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t row : probes(x.shape(0), 16)) {
      const Reals expected = ascending(x(row));
      expect_near(line_of(out[0](row)), Line(expected.begin(), expected.end()), 0);
    }
  };
  return measure([&] { return Arrays{lz::sort(x)}; }, check, {x});
}

Measurement top_16() {
  const Array x = input({shrunk(65536), 1024});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t row : probes(x.shape(0), 16)) {
      const Reals given = reals(x(row)), expected = ascending(x(row));
      const auto positions = out[0](row).to_vector<std::size_t>();
      for (std::size_t i = 0; i < 16; ++i)
        expect_near(given.at(positions.at(i)), expected[1023 - i], 0);
    }
  };
  return measure([&] { return Arrays{lz::top_k(x, 16).indices}; }, check, {x});
}

Measurement median_rows() {
  const Array x = input({shrunk(65536), 1024});
  const auto check = [&](const Arrays& out) {
    for (const std::int64_t row : probes(x.shape(0), 16)) {
      const Reals sorted = ascending(x(row));
      expect_near(element(out[0], row), (sorted[511] + sorted[512]) / 2, 1e-7);
    }
  };
  return measure([&] { return Arrays{lz::median(x, 1)}; }, check, {x});
}

Measurement histogram() {
  const Array x = input({shrunk(1 << 26)});
  const auto check = [&](const Arrays& out) {
    Line counts(256);
    for (const float value : x.to_vector<float>())
      counts.at(static_cast<std::size_t>(value * 256)) += 1;
    expect_near(line_of(out[0]), counts, 0);
  };
  return measure([&] { return Arrays{jobs::histogram(x)}; }, check, {x});
}

Measurement scatter_add() {
  const Array x = input({shrunk(1 << 26)});
  const Array indices = (input(x.shape()) * jobs::scatter_bins).astype(lz::int64);
  lz::synchronize(indices);
  const auto check = [&](const Arrays& out) {
    const std::vector<float> values = x.to_vector<float>();
    const std::vector<int> bins = indices.to_vector<int>();
    Line sums(jobs::scatter_bins);
    for (std::size_t i = 0; i < bins.size(); ++i) sums.at(bins[i]) += values[i];
    expect_near(line_of(out[0]), sums, 1e-7);
  };
  return measure([&] { return Arrays{jobs::scatter_add(indices, x)}; }, check, {indices, x});
}

}  // namespace

Rows sort_job_rows() {
  return {{"sort", long_sort},
          {"sort_rows", sort_rows},
          {"top_16", top_16},
          {"median_rows", median_rows},
          {"histogram", histogram},
          {"scatter_add", scatter_add},
          {"scatter_atomic", scatter_add}};  // the same here, but peers may add in any order
}

}  // namespace bench
