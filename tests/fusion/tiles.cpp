// Reductions with their inputs in tiles. The inputs are whole numbers, so every order of addition
// gives NumPy's value exactly.
#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/support/oracle.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::newaxis;
using lz::Slice;
using lz::graph::text;

namespace {

class TileCheck {
 public:
  TileCheck() {
    numpy_.run(
        "from numpy.lib.stride_tricks import sliding_window_view as window\n"
        "dice = np.random.default_rng(0)\n"
        "def whole(shape, dtype):\n"
        "    x = dice.integers(-9, 10, shape)\n"
        "    return (x + 1j * dice.integers(-9, 10, shape) if 'complex' in dtype else "
        "x).astype(dtype)\n");
  }

  /// An extent that leaves the device enough work for tiles.
  static std::int64_t enough(std::int64_t extent) {
    return default_device_is_gpu() ? 41 * extent : extent;
  }

  Array input(const std::string& name, const lz::Shape& shape, lz::DType dtype = lz::float32) {
    return numpy_.input(name, text("whole(", shape, ", '", dtype, "')"));
  }

  void operator()(const Array& result, const std::string& python,
                  Match match = {.any_zero = true}) {
    const lz::Report report = lz::explain({result});
    CAPTURE(python, result.shape(), report);
    if (plans_for_gpu()) {
      CHECK(std::ranges::any_of(report.steps, [](const lz::Step& step) {
        return step.route.starts_with("inputs in tiles");
      }));
    }
    numpy_.expect(result, python, match);
    numpy_.check();
  }

 private:
  static bool default_device_is_gpu() { return lz::default_device().is_cuda(); }

  Oracle numpy_;
};

Array square_windows(const Array& x, int side) {
  return lz::sliding_window(lz::sliding_window(x, side, 1, 0), side, 1, 1);
}

}  // namespace

TEST_CASE("filters of any length, step and type run in tiles") {
  ON_EACH_BACKEND();
  struct Filter {
    int taps, step;
    lz::DType dtype;
  };
  TileCheck check;
  for (const auto [taps, step, dtype] : {Filter{3, 1, lz::float32},
                                         {63, 1, lz::float64},
                                         {171, 1, lz::float32},
                                         {701, 1, lz::float32},
                                         {20, 3, lz::complex64},
                                         {6, 1, lz::int16}}) {
    const Array x = check.input("x", {TileCheck::enough(taps > 100 ? 1500 : 7001) + taps}, dtype);
    const Array h = check.input("h", {taps}, dtype);
    check(lz::sum(lz::sliding_window(x(Slice{1, {}}), taps, step) * h, 1),
          text("(window(x[1:], ", taps, ")[::", step, "] * h).sum(1)"));
  }
}

TEST_CASE("windows that start far apart run in tiles, with any remainder of their taps") {
  ON_EACH_BACKEND();
  const auto [taps, step, dtype] = GENERATE(table<int, int, lz::DType>({{127, 8, lz::float32},
                                                                        {255, 16, lz::float64},
                                                                        {61, 4, lz::complex64},
                                                                        {403, 160, lz::float32}}));
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(700) * step}, dtype);
  const Array windows = lz::sliding_window(x, taps, step),
              bank = check.input("bank", {taps, 24}, dtype);
  const std::string python = text("window(x, ", taps, ")[::", step, "]");
  check(lz::matmul(windows, bank(Slice{}, 0)), python + " @ bank[:, 0]");
  check(lz::matmul(windows, bank), python + " @ bank");
}

TEST_CASE("a window with several long axes runs in tiles a line at a time") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(6) + 2, 30, 47});
  const Array cubes =
      lz::sliding_window(lz::sliding_window(lz::sliding_window(x, 3, 1, 0), 17, 1, 1), 18, 1, 2);
  const Array h = check.input("h", {3, 17, 18});
  check(lz::sum(cubes * h, {3, 4, 5}), "np.tensordot(window(x, h.shape), h, 3)");
  check(lz::argmax(cubes * h, {3, 4, 5}),
        "(window(x, h.shape) * h).reshape(-1, 14, 30, h.size).argmax(3)");
}

TEST_CASE("the gradient of a filter by its input is a convolution in tiles") {
  ON_EACH_BACKEND();
  TileCheck check;
  const auto by_input = [](const Array& x, const std::function<Array(const Array&)>& filter,
                           const Array& weights) {
    return lz::grad([&](const lz::Arrays& in) { return lz::sum(filter(in[0]) * weights); }, {x})[0];
  };
  const Array g = check.input("g", {TileCheck::enough(3001)}), h = check.input("h", {99});
  check(by_input(
            lz::zeros({g.size() + 98}),
            [&](const Array& x) { return lz::sum(lz::sliding_window(x, 99) * h, 1); }, g),
        "np.convolve(g, h)");
  const Array image = check.input("image", {TileCheck::enough(53), 77}),
              k = check.input("k", {7, 7});
  check(by_input(
            lz::zeros({image.shape(0) + 6, 83}),
            [&](const Array& x) {
              return lz::sum(square_windows(x, 7) * k, {2, 3});
            },
            image),
        "np.tensordot(window(np.pad(image, 6), (7, 7)), k[::-1, ::-1])");
}

TEST_CASE("windows over an image take padding and other work into their tiles") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(53), 77});
  const Array h = check.input("h", {5, 5});
  const Array y = check.input("y", x.shape());
  check(lz::sum(square_windows(lz::pad(x * x, {{2, 2}, {2, 2}}), 5) * h, {2, 3}) - y,
        "(window(np.pad(x * x, 2), (5, 5)) * h).sum((2, 3)) - y");
  check(lz::argmax(square_windows(lz::pad(x, {{1, 2}, {3, 0}}, {.mode = lz::PadMode::reflect}), 4),
                   {2, 3}),
        "window(np.pad(x, ((1, 2), (3, 0)), 'reflect'), (4, 4)).reshape(*x.shape, 16).argmax(2)");
  check(lz::sum(square_windows(x, 17) * check.input("wide", {17, 17}), {2, 3}),
        "(window(x, (17, 17)) * wide).sum((2, 3))");
  check(lz::max(lz::sliding_window(x.astype(lz::int8), 7, 1, 0), 2),
        "window(x.astype('int8'), 7, 0).max(2)");
}

TEST_CASE("matmul, einsum and tensordot read windows from tiles") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(3001)}), bank = check.input("bank", {101, 3});
  const Array windows = lz::sliding_window(x, 101);
  check(lz::matmul(windows, bank(Slice{}, 0)), "window(x, 101) @ bank[:, 0]");
  check(lz::matmul(bank.T(), windows.T()), "bank.T @ window(x, 101).T");
  check(lz::matmul(windows * bank(Slice{}, 1), bank.astype(lz::float64)),
        "(window(x, 101) * bank[:, 1]) @ bank.astype(float)");

  const Array image = check.input("image", {TileCheck::enough(53), 77});
  check(lz::tensordot(square_windows(image, 9), check.input("h", {9, 9})),
        "np.tensordot(window(image, (9, 9)), h)");
  const Array planes = check.input("planes", {TileCheck::enough(2), 8, 20, 31});
  const Array patches = lz::sliding_window(lz::sliding_window(planes, 3, 1, 2), 4, 1, 3);
  check(lz::einsum("nchwij,ocij->nohw", {patches, check.input("w", {5, 8, 3, 4})}),
        "np.einsum('nchwij,ocij->nohw', window(planes, (3, 4), (2, 3)), w)");
}

TEST_CASE("a few long sums of products run in tiles, with any remainder") {
  ON_EACH_BACKEND();
  const auto [rest, dtype] =
      GENERATE(table<int, lz::DType>({{0, lz::float32}, {1, lz::complex64}, {255, lz::float64}}));
  const std::int64_t length = 256 * (is_emulated() ? 70 : 700) + rest;
  TileCheck check;
  const Array a = check.input("a", {length, 5}, dtype), b = check.input("b", {length, 11}, dtype);
  check(lz::matmul(lz::adjoint(a), b), "a.conj().T @ b");
  const Array x = check.input("x", {2, length + 23}, dtype), y = check.input("y", {length});
  check(lz::sum(lz::sliding_window(x, 24) * y(Slice{}, newaxis), 1),
        "(window(x, 24, 1) * y[:, None]).sum(1)");
  check(lz::mean(lz::sliding_window(x(1), length) * y, 1), "(window(x[1], len(y)) * y).mean(1)",
        {.ulps = 2, .any_zero = true});
  const Array lagged = lz::sliding_window(x(0), 24);
  check(lz::matmul(lagged.T(), lagged), "window(x[0], 24).T @ window(x[0], 24)");
  check(lz::sum(lz::sliding_window(x, 24) * x(Slice{}, Slice{23, {}}, newaxis), {0, 1}),
        "(window(x, 24, 1) * x[:, 23:, None]).sum((0, 1))");
  const Array image = check.input("image", {length / 100 + 4, 104}, dtype);
  check(lz::tensordot(image(Slice{4, {}}, Slice{4, {}}), square_windows(image, 5)),
        "np.tensordot(image[4:, 4:], window(image, (5, 5)))");
}

TEST_CASE("flipped and dilated windows run in tiles") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(3001)});
  const Array h = check.input("h", {301});
  const Slice backwards{{}, {}, -1}, every_third{{}, {}, 3};
  check(lz::sum(lz::sliding_window(x, 21)(Slice{}, backwards) * h(Slice{0, 21}), 1),
        "np.convolve(x, h[:21], 'valid')");
  check(lz::sum(lz::sliding_window(x, 301)(Slice{}, backwards) * h, 1),
        "np.convolve(x, h, 'valid')");
  check(lz::sum(lz::sliding_window(x, 31)(Slice{}, every_third) * h(Slice{0, 11}), 1),
        "(window(x, 31)[:, ::3] * h[:11]).sum(1)");
}

TEST_CASE("a separable filter is tiled, in one pass or in two") {
  ON_EACH_BACKEND();
  const int taps = GENERATE(7, 9);
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(53), 91});
  const Array h = check.input("h", {taps});
  const Array blurred = [&] {
    const Array along_rows = lz::sum(lz::sliding_window(x, taps, 1, 1) * h, 2);
    return lz::sum(lz::sliding_window(along_rows, taps, 1, 0) * h, 2);
  }();
  for (const lz::Step& step : lz::explain({blurred}).steps)
    CHECK(step.route.starts_with("inputs in tiles") == plans_for_gpu());
  check(blurred, "(window(x, 2 * h.shape) * np.outer(h, h)).sum((2, 3))");
}

TEST_CASE("a window down the columns of a narrow matrix is not taken for one along its rows") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array x = check.input("x", {TileCheck::enough(900), 3});
  const Array h = check.input("h", {11});
  check(lz::sum(lz::sliding_window(x, 11, 1, 0) * h, 2), "(window(x, 11, 0) * h).sum(2)");
}

TEST_CASE("results that are only reduced again are never stored") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array a = check.input("a", {TileCheck::enough(30), 19});
  const Array b = check.input("b", {203, 19});
  const auto distances = [&] { return lz::sum(lz::abs(a(Slice{}, newaxis) - b), 2); };
  const std::string python = "abs(a[:, None] - b).sum(2)";
  const auto check_unstored = [&](const Array& result, const std::string& rest) {
    if (plans_for_gpu()) CHECK(lz::explain({result}).steps[0].route.ends_with("reduced again"));
    check(result, python + rest);
  };
  for (const int axis : {0, 1}) {
    const Array nearest = lz::argmin(distances(), axis);
    check_unstored(nearest, text(".argmin(", axis, ")"));
    const Array total = lz::sum(distances(), axis) + 1;
    check_unstored(total, text(".sum(", axis, ") + 1"));
  }
  const Array farthest = lz::max(distances());
  check_unstored(farthest, ".max()");

  const Array x = check.input("x", {TileCheck::enough(7001)}, lz::complex64);
  const Array pulse = check.input("pulse", {33}, lz::complex64);
  const Array peak = lz::argmax(lz::abs2(lz::sum(lz::sliding_window(x, 33) * pulse, 1)));
  check(peak, "((y := (window(x, 33) * pulse).sum(1)).real**2 + y.imag**2).argmax()");
}

TEST_CASE("a reduction over windows can need another's result") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array windows = lz::sliding_window(check.input("x", {5, TileCheck::enough(900)}), 12);
  check(lz::sum(lz::abs(windows - lz::min(windows, 2, {.keepdims = true})), 2),
        "abs(window(x, 12, 1) - window(x, 12, 1).min(2, keepdims=True)).sum(2)");
}

TEST_CASE("sums over all pairs run in tiles") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array a = check.input("a", {TileCheck::enough(70), 3});
  const Array b = check.input("b", {1103, 3});
  const auto forces = [&] {
    const Array d = b - a(Slice{}, newaxis);
    return lz::sum(d * (lz::sum(d * d, 2, {.keepdims = true}) < 50), 1);
  };
  check(forces(), "((d := b - a[:, None]) * ((d * d).sum(2, keepdims=True) < 50)).sum(1)");
  const Array c = check.input("c", {TileCheck::enough(300), 1});
  check(lz::argmin(lz::abs(c - b(Slice{}, 0) * b(Slice{}, 1)), 1),
        "abs(c - b[:, 0] * b[:, 1]).argmin(1)");
  const Array m = check.input("m", {TileCheck::enough(37), 290});
  const Array n = check.input("n", {290, 45});
  check(lz::min(m(lz::ellipsis, newaxis) + n, 1), "(m[..., None] + n).min(1)");
}

TEST_CASE("where results are scarce, many threads share each") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array a = check.input("a", {TileCheck::enough(25), 3});
  const Array b = check.input("b", {1201, 3});
  const Array d = b - a(Slice{}, newaxis);
  check(lz::sum(d * (lz::sum(d * d, 2, {.keepdims = true}) < 50), 1),
        "((d := b - a[:, None]) * ((d * d).sum(2, keepdims=True) < 50)).sum(1)");
  check(lz::argmax(a * b(Slice{}, newaxis), 0), "(a * b[:, None]).argmax(0)");
}

TEST_CASE("a sum of gathers holds its indices in a tile") {
  ON_EACH_BACKEND();
  TileCheck check;
  const Array table = check.input("table", {10, 70});
  const Array bags = check.input("bags", {TileCheck::enough(61), 11}, lz::int32);
  check(lz::sum(lz::take(table, bags, 0), 1), "table[bags].sum(1)");
}

TEST_CASE("small matrices are multiplied in tiles") {
  ON_EACH_BACKEND();
  struct Product {
    int batch, m, k, n;
    lz::DType dtype;
  };
  TileCheck check;
  for (const auto [batch, m, k, n, dtype] : {Product{2501, 2, 2, 2, lz::float32},
                                             {701, 3, 5, 7, lz::complex128},
                                             {37, 13, 32, 17, lz::float64},
                                             {503, 4, 4, 4, lz::float16}}) {
    const Array a = check.input("a", {TileCheck::enough(batch), m, k}, dtype);
    const Array b = check.input("b", {TileCheck::enough(batch), n, k}, dtype);
    check(lz::matmul(a + 1, lz::swapaxes(b, 1, 2)) - 1, "(a + 1) @ b.swapaxes(1, 2) - 1");
  }
  check(
      lz::matmul(check.input("points", {TileCheck::enough(3001), 3}), check.input("turn", {3, 3})),
      "points @ turn");
}

TEST_CASE("a long sum in tiles does not drift") {
  ON_EACH_BACKEND();
  const Array weights = lz::copy(lz::full({TileCheck::enough(120), 1}, 1.0F));
  const Array tenths = lz::copy(lz::full({60000}, 0.1F));
  const double exact = 60000 * double{0.1F};
  CHECK(lz::max(lz::abs(lz::sum(weights * tenths, 1) - exact)).item<double>() < 3e-6 * exact);
}

TEST_CASE("a long product of a half type is right at odd extents") {
  ON_EACH_BACKEND();
  const auto [m, n] = GENERATE(table<int, int>({{5, 21}, {51, 60}}));
  const Array a = lz::sign(sample({2, m, 2001})),
              b = lz::sign(sample({2, n, 2001}, lz::float32, 2));
  const Array wide = lz::copy(lz::swapaxes(b, 1, 2));
  // Whole numbers up to 2048 are exact in float16.
  CHECK(
      lz::array_equal(lz::matmul(a.astype(lz::float16), lz::swapaxes(b.astype(lz::float16), 1, 2)),
                      lz::matmul(a, wide)));
}

TEST_CASE("a product is the same whichever way it is written or routed") {
  ON_EACH_BACKEND();
  const Array a = sample({2, 100, 97});
  const Array b = sample({2, 97, 98}, lz::float32, 2);
  const Array written_out =
      lz::sum(lz::swapaxes(b, 1, 2)(Slice{}, Slice{}, newaxis) * a(Slice{}, newaxis), 3);
  CHECK(count_steps(lz::explain({written_out}), lz::StepKind::gemm) == 1);
  CHECK(lz::array_equal(written_out, lz::swapaxes(lz::matmul(a, b), 1, 2)));
  const Array averaged = lz::mean(a(lz::ellipsis, newaxis) * b(Slice{}, newaxis), 2);
  CHECK(count_steps(lz::explain({averaged}), lz::StepKind::gemm) == 1);
  CHECK(lz::array_equal(averaged, lz::matmul(a, b) / 97));

  const Array matrix = sample({TileCheck::enough(130), 150});
  const Array vector = sample({150});
  const Array fused = lz::matmul(lz::abs(matrix), vector);
  if (plans_for_gpu()) CHECK(lz::explain({fused}).steps.size() == 1);
  CHECK(lz::array_equal(fused, lz::matmul(lz::copy(lz::abs(matrix)), vector)));
}
