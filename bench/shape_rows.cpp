// Awkward shapes and types, to find cliffs: each moves 512 MiB or more, and should do so at a good
// share of the copy rate.
#include <cmath>
#include <numeric>
#include <utility>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

using std::int64_t;
using Floats = std::vector<float>;

int64_t elements(lz::DType dtype = lz::float32) {
  return shrunk(1 << 29) / static_cast<int64_t>(lz::itemsize(dtype));
}

lz::Shape rows_of(int64_t length, lz::DType dtype = lz::float32) {
  length = std::min(length, elements(dtype) / 4);
  return {elements(dtype) / length, length};
}

/// Work along one axis, and what the host makes of one line along it.
struct AxisWork {
  std::string name;
  std::function<Array(const Array&, int)> job;
  std::function<double(const Floats&)> last_value;
  double tolerance;
  /// Reads of the input that it needs where a line does not fit a block.
  int long_reads = 1;
};

double total(const Floats& line) { return std::accumulate(line.begin(), line.end(), 0.0); }

double place_of_largest(const Floats& line) {
  return static_cast<double>(std::ranges::max_element(line) - line.begin());
}

double last_of_softmax(const Floats& line) {
  double sum = 0;
  for (const float value : line) sum += std::exp(value);
  return std::exp(line.back()) / sum;
}

Measurement along_axis(const AxisWork& work, const lz::Shape& shape, int axis) {
  constexpr int64_t longest_in_a_block = 16384;
  const Array x = input(shape);
  const auto check = [&](const Arrays& out) {
    std::vector<lz::Index> last_line(shape.size(), -1);
    last_line[static_cast<std::size_t>(axis)] = lz::Slice{};
    const double expected = work.last_value(x.slice(last_line).to_vector<float>());
    expect_near(element(out[0], -1), expected, work.tolerance * std::abs(expected));
  };
  Measurement measurement = measure([&] { return Arrays{work.job(x, axis)}; }, check, {x});
  // A plan of one step shows that a single read was enough after all.
  if (shape[axis] > longest_in_a_block && measurement.steps > 1) {
    measurement.bytes += (work.long_reads - 1) * bytes_of(x);
  }
  return measurement;
}

void add_axis_rows(Rows& rows, const AxisWork& work, bool every_axis) {
  for (const int64_t length : {3, 29, 1000, 70000, 1 << 24}) {
    const std::string size = std::to_string(length);
    rows.push_back(
        {work.name + "/rows/" + size, [=] { return along_axis(work, rows_of(length), 1); }});
    if (!every_axis) continue;
    rows.push_back(
        {work.name + "/columns/" + size, [=] { return along_axis(work, rows_of(length), 0); }});
    rows.push_back({work.name + "/middle/" + size, [=] {
                      const lz::Shape flat = rows_of(length);
                      const int64_t middle = std::min<int64_t>(flat[0] / 2, 50);
                      return along_axis(work, {flat[0] / middle, middle, flat[1]}, 1);
                    }});
  }
  if (every_axis)
    rows.push_back({work.name + "/all", [=] { return along_axis(work, {elements()}, 0); }});
}

/// Times `job`, whose element at each row-major position should be `expected` of that position.
Measurement elementwise(const std::function<Array()>& job, const Arrays& read,
                        const std::function<Complex(int64_t)>& expected, double tolerance = 1e-6) {
  const auto check = [&](const Arrays& out) {
    for (const int64_t i : probes(out[0].size(), 24))
      expect_near(element(out[0], i), expected(i), tolerance);
  };
  return measure([&] { return Arrays{job()}; }, check, read);
}

Measurement permutation(const lz::Shape& shape, const std::vector<int>& axes,
                        lz::DType dtype = lz::float32) {
  const Array x = input(shape, dtype);
  const auto expected = [&](int64_t position) {
    std::vector<lz::Index> index(axes.size(), 0);
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
      index[static_cast<std::size_t>(*axis)] = position % shape[*axis];
      position /= shape[*axis];
    }
    return x.slice(index).item<Complex>();
  };
  return elementwise([&] { return lz::transpose(x, axes); }, {x}, expected, 0);
}

Measurement broadcast(int64_t length, bool along_rows) {
  const Array x = input(rows_of(length));
  const Array line = along_rows ? input({x.shape(1)}) : input({x.shape(0), 1});
  return elementwise([&] { return x * line; }, {x, line},
                     [&](int64_t i) {
                       return element(x, i) *
                              element(line, along_rows ? i % x.shape(1) : i / x.shape(1));
                     });
}

Measurement outer_product() {
  const Array column = input({shrunk(16384), 1}), row = input({8192});
  return elementwise([&] { return column * row; }, {},
                     [&](int64_t i) { return element(column, i / 8192) * element(row, i % 8192); });
}

Measurement transposed_sum() {
  const Array x = input(rows_of(8192)), y = input({x.shape(1), x.shape(0)});
  return elementwise(
      [&] { return x + y.T(); }, {x, y},
      [&](int64_t i) { return element(x, i) + y(i % x.shape(1), i / x.shape(1)).item<double>(); });
}

/// Each row without its first `dropped` elements, plus one.
Measurement offset_slice(const lz::Shape& shape, int64_t dropped) {
  const Array x = input(shape);
  const auto sliced = [&] { return x(lz::ellipsis, lz::Slice{dropped, {}}); };
  const int64_t kept = shape[-1] - dropped;
  return elementwise(
      [&] { return sliced() + 1; }, {sliced()},
      [&](int64_t i) { return element(x, i / kept * shape[-1] + i % kept + dropped) + 1.0; });
}

Measurement shifted(int64_t shift) {
  const Array x = input({elements()});
  return elementwise([&] { return lz::roll(x, shift, 0) + 1; }, {x},
                     [&](int64_t i) { return element(x, i - shift) + 1.0; });
}

Measurement reversed() {
  const Array x = input({elements()});
  return elementwise([&] { return lz::flip(x) + 1; }, {x},
                     [&](int64_t i) { return element(x, -1 - i) + 1.0; });
}

Measurement typed_sum(lz::DType dtype) {
  const Array x = input({elements(dtype)}, dtype), y = input(x.shape(), dtype);
  const auto expected = [&](int64_t i) -> Complex {
    const Complex sum = element(x, i) + element(y, i);
    return dtype == lz::int8 ? static_cast<std::int8_t>(std::lround(sum.real())) : sum;
  };
  return elementwise([&] { return x + y; }, {x, y}, expected, dtype == lz::float16 ? 1e-3 : 1e-6);
}

Measurement typed_row_sum(lz::DType dtype, int64_t length) {
  const Array x = input(rows_of(length, dtype), dtype);
  const auto check = [&](const Arrays& out) {
    const Line row = line_of(x(-1));
    const Complex expected = std::reduce(row.begin(), row.end());
    expect_near(element(out[0], -1), expected,
                (dtype == lz::float16 ? 1e-3 : 1e-6) * std::abs(expected));
  };
  return measure([&] { return Arrays{lz::sum(x, 1)}; }, check, {x});
}

void add_view_rows(Rows& rows) {
  for (const int64_t length : {3, 29, 1001, 8192}) {
    const std::string size = std::to_string(length);
    rows.push_back({"transpose/" + size, [=] { return permutation(rows_of(length), {1, 0}); }});
    rows.push_back({"broadcast/row/" + size, [=] { return broadcast(length, true); }});
    rows.push_back({"broadcast/column/" + size, [=] { return broadcast(length, false); }});
  }
  for (const std::vector<int>& axes : {std::vector{0, 2, 1}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}}) {
    std::string name = "permute/";
    for (const int axis : axes) name += std::to_string(axis);
    rows.push_back({name, [=] { return permutation({shrunk(540), 500, 500}, axes); }});
  }
  rows.push_back({"transpose/to-3", [] { return permutation({3, elements() / 3}, {1, 0}); }});
  rows.push_back({"transpose/added", transposed_sum});
  rows.push_back({"broadcast/outer", outer_product});
  rows.push_back({"slice/from-1", [] { return offset_slice({elements()}, 1); }});
  rows.push_back({"slice/rows-of-1001", [] { return offset_slice(rows_of(1004), 3); }});
  rows.push_back({"slice/rows-of-29", [] { return offset_slice(rows_of(30), 1); }});
  rows.push_back({"roll/5", [] { return shifted(5); }});
  rows.push_back({"flip", reversed});
}

void add_type_rows(Rows& rows) {
  for (const auto& [name, type] : {std::pair<std::string, lz::DType>{"int8", lz::int8},
                                   {"float16", lz::float16},
                                   {"float64", lz::float64},
                                   {"complex64", lz::complex64},
                                   {"complex128", lz::complex128}}) {
    const lz::DType dtype = type;
    rows.push_back({name + "/add", [=] { return typed_sum(dtype); }});
    rows.push_back({name + "/sum-rows", [=] { return typed_row_sum(dtype, 1000); }});
    rows.push_back({name + "/sum-odd-rows", [=] { return typed_row_sum(dtype, 1001); }});
    rows.push_back({name + "/transpose", [=] {
                      return permutation(rows_of(8192, dtype), {1, 0}, dtype);
                    }});
    rows.push_back({name + "/transpose-odd", [=] {
                      return permutation({rows_of(8191, dtype)[0] | 1, 8191}, {1, 0}, dtype);
                    }});
  }
}

}  // namespace

Rows shape_rows() {
  const auto sum = [](const Array& x, int axis) { return lz::sum(x, axis); };
  const auto argmax = [](const Array& x, int axis) { return lz::argmax(x, axis); };
  const auto softmax = [](const Array& x, int /*axis*/) { return jobs::softmax(x); };
  const AxisWork cumsum{"cumsum", lz::cumsum, total, 1e-4, 2};
  Rows rows;
  add_axis_rows(rows, {"sum", sum, total, 1e-5}, true);
  add_axis_rows(rows, {"argmax", argmax, place_of_largest, 0}, true);
  add_axis_rows(rows, {"softmax", softmax, last_of_softmax, 1e-5, 2}, false);
  add_axis_rows(rows, cumsum, false);
  rows.push_back({"cumsum/columns/1000", [=] { return along_axis(cumsum, rows_of(1000), 0); }});
  rows.push_back({"cumsum/all", [=] { return along_axis(cumsum, {elements()}, 0); }});
  add_view_rows(rows);
  add_type_rows(rows);
  return rows;
}

}  // namespace bench
