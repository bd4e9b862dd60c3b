// Every way of dealing work out to threads, at sizes on either side of the choices between them.
#include <algorithm>
#include <array>
#include <numeric>

#include "tests/fusion/reference.hpp"

using namespace lazuli::test;

namespace {

/// An array of shape (before, along, after).
struct Rows {
  std::int64_t before, along, after;

  lz::Shape shape() const { return {before, along, after}; }
  std::size_t at(std::int64_t row, std::int64_t k) const {
    return static_cast<std::size_t>((row / after * along + k) * after + row % after);
  }
};

struct Expected {
  std::vector<double> sums, peaks, running, centred;
};

Expected along_rows(const Rows& rows, const std::vector<double>& x) {
  Expected expected{{}, {}, x, x};
  for (std::int64_t row = 0; row < rows.before * rows.after; ++row) {
    double sum = 0;
    std::int64_t peak = 0;
    for (std::int64_t k = 0; k < rows.along; ++k) {
      expected.running[rows.at(row, k)] = sum += x[rows.at(row, k)];
      if (x[rows.at(row, k)] > x[rows.at(row, peak)]) peak = k;
    }
    for (std::int64_t k = 0; k < rows.along; ++k) expected.centred[rows.at(row, k)] -= sum;
    expected.sums.push_back(sum);
    expected.peaks.push_back(static_cast<double>(peak));
  }
  return expected;
}

void check_rows(const Rows& rows, lz::DType dtype) {
  CAPTURE(rows.shape(), dtype);
  const std::vector<double> values = scrambled(count_of(rows.shape()));
  const Expected expected = along_rows(rows, values);
  const lz::Array x = stored(values, rows.shape(), dtype);
  const lz::Array sums = lz::sum(x, 1);
  const lz::Array peaks = lz::argmax(x, 1);
  lz::eval(sums, peaks);
  CHECK(equal(sums, expected.sums));
  CHECK(equal(peaks, expected.peaks));
  CHECK(equal(lz::cumsum(x, 1), expected.running));
  CHECK(equal(x - lz::sum(x, 1, {.keepdims = true}), expected.centred));
}

}  // namespace

TEST_CASE("contiguous rows of every length reduce, scan and broadcast") {
  ON_EACH_BACKEND();
  for (const Rows& rows : {Rows{300, 3, 1},
                           {70, 29, 1},
                           {9, 1000, 1},
                           {3, 4096, 1},
                           {20, 5001, 1},
                           {2, 70000, 1},
                           {1, 200003, 1}}) {
    check_rows(rows, lz::float32);
  }
}

TEST_CASE("strided rows of every length reduce, scan and broadcast") {
  ON_EACH_BACKEND();
  for (const Rows& rows :
       {Rows{1, 3, 9000}, {5, 29, 7}, {2, 600, 64}, {1, 30000, 3}, {1, 5000, 132}})
    check_rows(rows, lz::float32);
}

TEST_CASE("narrow and wide types take their own vector widths") {
  ON_EACH_BACKEND();
  for (const lz::DType dtype : {lz::int8, lz::float64, lz::complex64}) {
    check_rows({3, 40001, 1}, dtype);
    check_rows({37, 29, 1}, dtype);
    check_rows({1, 1100, 48}, dtype);
  }
  check_rows({1, 1100, 45}, lz::int8);
}

TEST_CASE("narrow extremes are found first, even where every value is the type's own") {
  ON_EACH_BACKEND();
  const auto [dtype, least, most] = GENERATE(table<lz::DType, double, double>(
      {{lz::boolean, 0, 1}, {lz::int8, -128, 127}, {lz::uint16, 0, 65535}}));
  const Rows rows = GENERATE(Rows{3, 1001, 1}, Rows{3, 70001, 1}, Rows{1, 3001, 19});
  CAPTURE(dtype, rows.shape());
  // Row 0 is flat; each other has one end's value twice, in a sea of the other's.
  for (const auto& [sea, peak] : {std::pair{least, most}, {most, least}}) {
    std::vector<double> values(static_cast<std::size_t>(count_of(rows.shape())), sea);
    std::vector<double> places{0}, peaks{sea};
    for (std::int64_t row = 1; row < rows.before * rows.after; ++row) {
      const std::int64_t place = row * 457 % (rows.along - 1);
      values[rows.at(row, place)] = values[rows.at(row, rows.along - 1)] = peak;
      places.push_back(static_cast<double>(place));
      peaks.push_back(peak);
    }
    const lz::Array x = stored(values, rows.shape(), dtype);
    const lz::Array where = peak > sea ? lz::argmax(x, 1) : lz::argmin(x, 1);
    const lz::Array what = peak > sea ? lz::max(x, 1) : lz::min(x, 1);
    lz::eval(where, what);
    CHECK(equal(where, places));
    CHECK(equal(what, peaks));
  }
}

TEST_CASE("long odd rows of a narrow type are stored step by step") {
  ON_EACH_BACKEND();
  constexpr int length = 70001;
  std::vector<double> steps;
  std::vector<double> running;
  for (int i = 0; i < 3 * length; ++i) {
    const int height = i % length * 7 % 500;
    steps.push_back(height - (i % length == 0 ? 0 : running.back()));
    running.push_back(height);
  }
  CHECK(equal(lz::cumsum(stored(steps, {3, length}, lz::float16), 1), running));
}

TEST_CASE("slices at every offset and of every length load correctly") {
  ON_EACH_BACKEND();
  const std::vector<double> values = scrambled(300000);
  for (const lz::DType dtype : {lz::int8, lz::float16, lz::float32, lz::complex64}) {
    const lz::Array x = stored(values, {300000}, dtype);
    for (const std::int64_t start : {0, 1, 2, 3, 16}) {
      const std::int64_t stop = 299901 + start * 5;
      CAPTURE(dtype, start);
      std::vector<double> expected(values.begin() + start, values.begin() + stop);
      for (double& value : expected) value += 1;
      CHECK(equal(x(lz::Slice{start, stop}) + 1, expected));
    }
  }
}

TEST_CASE("permutations go through tiles of any shape") {
  ON_EACH_BACKEND();
  const std::vector<std::pair<std::array<std::int64_t, 3>, std::array<int, 3>>> cases = {
      {{1, 530, 257}, {0, 2, 1}}, {{1, 532, 260}, {0, 2, 1}}, {{1, 50000, 3}, {0, 2, 1}},
      {{1, 3, 50000}, {0, 2, 1}}, {{70, 33, 65}, {0, 2, 1}},  {{200, 17, 40}, {2, 1, 0}},
      {{40, 50, 3}, {1, 0, 2}},   {{30, 68, 72}, {0, 2, 1}},  {{66, 31, 70}, {2, 1, 0}}};
  for (const lz::DType dtype : {lz::int8, lz::float16, lz::float32, lz::complex128}) {
    for (const auto& [extents, order] : cases) {
      const lz::Shape shape{extents[0], extents[1], extents[2]};
      CAPTURE(dtype, shape);
      const std::vector<double> values = scrambled(count_of(shape));
      const std::array strides = {extents[1] * extents[2], extents[2], std::int64_t{1}};
      std::vector<double> expected;
      for (std::int64_t i = 0; i < extents[order[0]]; ++i) {
        for (std::int64_t j = 0; j < extents[order[1]]; ++j) {
          for (std::int64_t k = 0; k < extents[order[2]]; ++k)
            expected.push_back(
                values[i * strides[order[0]] + j * strides[order[1]] + k * strides[order[2]]]);
        }
      }
      CHECK(equal(lz::transpose(stored(values, shape, dtype), {order[0], order[1], order[2]}),
                  expected));
    }
  }
}

TEST_CASE("narrow slices at every offset go through tiles together") {
  ON_EACH_BACKEND();
  constexpr std::int64_t side = 404;
  const std::vector<double> a = scrambled(side * side);
  const std::vector<double> b = scrambled(side * side, 2);
  const lz::Array x = stored(a, {side, side}, lz::int8);
  const lz::Array y = stored(b, {side, side}, lz::int16);
  for (const std::int64_t start : {1, 2, 3, 4}) {
    CAPTURE(start);
    std::vector<double> expected;
    for (std::int64_t i = 0; i < side - start; ++i) {
      for (std::int64_t j = 0; j < side; ++j)
        expected.push_back(a[j * side + i + start] - b[j * side + i]);
    }
    const lz::Array late = x(lz::ellipsis, lz::Slice{start, {}});
    CHECK(equal(late.T() - y(lz::ellipsis, lz::Slice{0, -start}).T(), expected));
  }
}

TEST_CASE("short rows are stored together, in any type and to the last one") {
  ON_EACH_BACKEND();
  for (const auto& [length, dtype] :
       {std::pair{2, lz::float64}, {3, lz::float16}, {7, lz::int8}, {13, lz::float32}}) {
    check_rows({515, length, 1}, dtype);
  }
  const lz::Array odd = sample({11, 1001}, lz::int8);
  const lz::Array lifted = odd - lz::min(odd, 1, {.keepdims = true});
  CHECK(equal(lifted, odd + 50));
  const std::vector<double> values = scrambled(std::int64_t{259} * 5);
  const lz::Array x = stored(values, {259, 5});
  const lz::Array top = lz::max(x, 1, {.keepdims = true});
  const lz::Array is_top = x == top;
  const lz::Array gap = (top - x).astype(lz::int16);
  lz::eval(is_top, gap);
  std::vector<double> gaps;
  for (auto row = values.begin(); row != values.end(); row += 5) {
    for (int k = 0; k < 5; ++k) gaps.push_back(*std::max_element(row, row + 5) - row[k]);
  }
  CHECK(equal(gap, gaps));
  CHECK(equal(is_top, gap == 0));
}

TEST_CASE("a reduction of a transposed array follows memory, and a position does not") {
  ON_EACH_BACKEND();
  std::vector<double> values = scrambled(std::int64_t{300} * 200);
  values[7 * 200 + 150] = values[250 * 200 + 3] = 99;
  const lz::Array x = stored(values, {300, 200});
  CHECK(equal(lz::sum(x.T()), {std::accumulate(values.begin(), values.end(), 0.0)}));
  CHECK(equal(lz::argmax(x.T()), {3 * 300 + 250}));
}

TEST_CASE("an extreme across rows is folded into the kernel that makes them") {
  ON_EACH_BACKEND();
  const lz::Array x = sample({101, 50}) - 60;
  const lz::Array running = lz::copy(lz::cumsum(x, 1));
  const lz::Array peaks = lz::max(lz::cumsum(x, 1), 0);
  if (plans_for_gpu())
    CHECK_THAT(lz::explain({peaks}).steps[0].summary, ContainsSubstring("partial max"));
  CHECK(lz::array_equal(peaks, lz::max(running, 0)));
  CHECK(lz::array_equal(lz::min(-lz::cumsum(x, 1), 0), -lz::max(running, 0)));
}
