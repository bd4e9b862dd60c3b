// Work that reads several rows of a transform's result at once, such as overlap-add.
#include <string>

#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

constexpr Match like_added_rows{.ulps = 16, .of_largest = true, .any_type = true};

/// Each frame is cut into hops, and each of those is moved down by its place in the frame.
Array overlap_add(const Array& frames, std::int64_t hop) {
  const std::int64_t hops = frames.shape(-1) / hop;
  const auto moved = [&](std::int64_t k) {
    return pad(frames(ellipsis, Slice{k * hop, (k + 1) * hop}), {{k, hops - 1 - k}}, {.axes = -2});
  };
  Array sum = moved(0);
  for (std::int64_t k = 1; k < hops; ++k) sum = std::move(sum) + moved(k);
  return sum;
}

void define_overlap_add(Oracle& numpy) {
  numpy.run(
      "def added(f, hop):\n"
      "  *batch, count, length = f.shape\n"
      "  y = np.zeros((*batch, (count - 1) * hop + length), f.dtype)\n"
      "  for i in range(count): y[..., i * hop : i * hop + length] += f[..., i, :]\n"
      "  return y");
}

void check_one_kernel(const Array& y) {
  const Report report = explain({y});
  INFO(report);
  if (default_device() != Device::cpu()) CHECK(report.steps.size() == 1);
}

}  // namespace

TEST_CASE("overlap-add is in the kernel of the inverse transform") {
  ON_EACH_BACKEND();
  const auto [count, length, hop, dtype] =
      GENERATE(table<int, int, int, DType>({{301, 64, 16, complex64}, {45, 750, 250, complex128}}));
  CAPTURE(length);
  Oracle numpy;
  define_overlap_add(numpy);
  const Array z =
      numpy.input("z", text("sample((3, ", count, ", ", length / 2 + 1, "), '", dtype, "')"));
  const Array w = numpy.input("w", text("sample(", length, ", z.real.dtype.name)"));
  const Array y = overlap_add(irfft(z) * w, hop).reshape({3, -1})(ellipsis, Slice{21, -9}) * 2;
  check_one_kernel(y);
  numpy.expect(y, text("added(np.fft.irfft(z) * w, ", hop, ")[:, 21:-9] * 2"), like_added_rows);
  numpy.check();
}

TEST_CASE("the rows of a history follow slices whose starts change") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array z = numpy.input("z", "sample((150, 40), 'complex64')");
  numpy.run("s = np.fft.fft(z * 2)");
  for (const auto& [a, b] : {std::pair(0, 3), {3, 1}, {2, 2}}) {
    const Array y = [&, first = a, second = b] {
      const Array s = fft(z * 2);
      return sum(abs(s(Slice{first, first + 147}) - flip(s(Slice{second, second + 147}), 1)), 1);
    }();
    check_one_kernel(y);
    numpy.expect(y, text("abs(s[", a, ":][:147] - s[", b, ":][:147, ::-1]).sum(1)"),
                 like_added_rows);
    numpy.check();
  }
}

TEST_CASE("rows that no history can serve are stored") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array z = numpy.input("z", "sample((2, 40, 12), 'complex64')");
  numpy.run("s = np.fft.fft(z * 2)");
  const auto s = [&] { return fft(z * 2); };
  const Slice all{}, early{0, -1}, late{1, {}};
  const auto check = [&](const Array& y, const std::string& expression) {
    numpy.expect(y, expression, like_added_rows);
    numpy.check();
  };
  check(s() - roll(s(), 1, 1), "s - np.roll(s, 1, 1)");
  check(s()(all, Slice{0, {}, 2}) + s()(all, Slice{1, {}, 2}), "s[:, ::2] + s[:, 1::2]");
  check(moveaxis(s()(all, late) - s()(all, early), 1, 0), "np.diff(s, axis=1).swapaxes(0, 1)");
  check(abs(s())(all, late) - abs(s())(all, early) + s()(all, Slice{0, 1}),
        "np.diff(abs(s), axis=1) + s[:, :1]");
  check(mean(s()(all, late) * conj(s()(all, early)), 1), "(s[:, 1:] * s[:, :-1].conj()).mean(1)");
}

}  // namespace lazuli::test
