// Stencils on arrays large enough for register tiles. The inputs are whole numbers, so every result
// is NumPy's exactly.
#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/support/oracle.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;
using lz::graph::text;

namespace {

const Slice all{}, inner{1, -1}, before{0, -2}, after{2, {}};

class StencilCheck {
 public:
  StencilCheck() {
    numpy_.run(
        "dice = np.random.default_rng(0)\n"
        "def laplacian(u):\n"
        "    return sum(np.roll(u, by, axis) for by in (1, -1) for axis in (0, 1)) - 4 * u\n");
  }

  Array input(const std::string& name, const lz::Shape& shape, lz::DType dtype = lz::float32) {
    return numpy_.input(name, text("dice.integers(0, 10, ", shape, ").astype('", dtype, "')"));
  }
  void run(const std::string& python) { numpy_.run(python); }

  /// The results must come from one stencil kernel.
  void operator()(const std::vector<Array>& results, const std::vector<std::string>& python) {
    const lz::Report report = lz::explain(results);
    CAPTURE(python, results[0].shape(), report);
    if (plans_for_gpu()) {
      CHECK(report.steps.size() == 1);
      CHECK(report.steps[0].route.starts_with("stencil"));
    }
    lz::eval(results);
    for (std::size_t i = 0; i < results.size(); ++i)
      numpy_.expect(results[i], python[i], {.any_zero = true});
    numpy_.check();
  }

 private:
  Oracle numpy_;
};

Array laplacian(const Array& u) {
  return lz::roll(u, 1, 0) + lz::roll(u, -1, 0) + lz::roll(u, 1, 1) + lz::roll(u, -1, 1) - 4 * u;
}

}  // namespace

TEST_CASE("a periodic stencil is right for every type and alignment") {
  ON_EACH_BACKEND();
  struct Grid {
    lz::Shape shape;
    lz::DType dtype;
  };
  StencilCheck check;
  for (const auto& [shape, dtype] : {Grid{{521, 512}, lz::float32},
                                     {{509, 523}, lz::float32},
                                     {{1030, 258}, lz::complex64},
                                     {{70, 4112}, lz::uint8},
                                     {{301, 299, 3}, lz::float64}}) {
    const Array u = check.input("u", shape, dtype);
    check({laplacian(u)}, {"laplacian(u)"});
  }
}

TEST_CASE("a stencil of a stencil is one kernel") {
  ON_EACH_BACKEND();
  StencilCheck check;
  const Array u = check.input("u", {515, 520});
  const Array twice = laplacian(u * u - laplacian(u));
  check({twice}, {"laplacian(u * u - laplacian(u))"});

  const Array x = check.input("x", {300007});
  const Array second = [&] {
    const Array first = x(after) * x(inner) - x(before);
    return first(Slice{3, {}}) - first(Slice{0, -3}) * first(Slice{1, -2});
  }();
  check.run("first = x[2:] * x[1:-1] - x[:-2]");
  check({second}, {"first[3:] - first[:-3] * first[1:-2]"});
}

TEST_CASE("an update of the interior and its boundary conditions are one pass") {
  ON_EACH_BACKEND();
  StencilCheck check;
  Array u = check.input("u", {530, 516});
  u.at(inner, inner) = u(before, inner) + u(after, inner) - u(inner, before) * u(inner, after);
  u.at(0) = u(1);
  u.at(Slice{-2, {}}) = 7;
  u.at(all, 0) = u(all, -2);
  u.at(all, -1) = -u(all, -2);
  check.run(
      "u[1:-1, 1:-1] = u[:-2, 1:-1] + u[2:, 1:-1] - u[1:-1, :-2] * u[1:-1, 2:]\n"
      "u[0] = u[1]; u[-2:] = 7; u[:, 0] = u[:, -2]; u[:, -1] = -u[:, -2]");
  check({u}, {"u"});

  Array v = check.input("v", {67, 61, 72});
  v.at(inner, inner, inner) =
      v(before, inner, inner) + v(inner, after, inner) - v(inner, inner, before);
  check.run("v[1:-1, 1:-1, 1:-1] = v[:-2, 1:-1, 1:-1] + v[1:-1, 2:, 1:-1] - v[1:-1, 1:-1, :-2]");
  check({v}, {"v"});
}

TEST_CASE("a stencil takes padding of any mode, positions and broadcast values") {
  ON_EACH_BACKEND();
  StencilCheck check;
  const Array u = check.input("u", {2, 401, 400});
  const Array gain = check.input("gain", {401, 1});
  for (const auto& [mode, name] :
       {std::pair{lz::PadMode::constant, "constant"}, {lz::PadMode::reflect, "reflect"}}) {
    const Array result = [&, padding = mode] {
      const Array p = lz::pad(u, {{0, 0}, {1, 1}, {1, 1}}, {.mode = padding});
      return p(all, before, after) * gain - p(all, after, inner) +
             p(all, inner, before) * lz::arange(400).astype(lz::float32);
    }();
    check.run(text("p = np.pad(u, ((0, 0), (1, 1), (1, 1)), '", name, "')"));
    check({result},
          {"p[:, :-2, 2:] * gain - p[:, 2:, 1:-1] + p[:, 1:-1, :-2] * np.arange(400, dtype='f')"});
  }
}

TEST_CASE("fields that are updated from one another share a kernel") {
  ON_EACH_BACKEND();
  StencilCheck check;
  Array e = check.input("e", {512, 516}), hx = check.input("hx", e.shape()),
        hy = check.input("hy", e.shape());
  hx = hx - (lz::roll(e, -1, 1) - e);
  hy = hy + (lz::roll(e, -1, 0) - e);
  e = e + (hy - lz::roll(hy, 1, 0)) - (hx - lz::roll(hx, 1, 1));
  check.run(
      "hx = hx - (np.roll(e, -1, 1) - e); hy = hy + (np.roll(e, -1, 0) - e)\n"
      "e = e + (hy - np.roll(hy, 1, 0)) - (hx - np.roll(hx, 1, 1))");
  check({e, hx, hy}, {"e", "hx", "hy"});
}

TEST_CASE("a small field is updated in the reduction that reads its neighbours") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run("dice = np.random.default_rng(0)");
  const Array r = numpy.input("r", "dice.integers(0, 10, (300, 301))");
  Array p = numpy.input("p", "dice.integers(0, 10, (300, 301))");
  p = r + 3 * p;
  const Array energy = lz::sum(p * laplacian(p));
  // The second step adds the partial sums.
  if (plans_for_gpu()) CHECK(lz::explain({p, energy}).steps.size() == 2);
  numpy.run("p = r + 3 * p");
  numpy.expect(p, "p");
  numpy.expect(energy,
               "np.sum(p * (sum(np.roll(p, by, a) for by in (1, -1) for a in (0, 1)) - 4 * p))");
  numpy.check();
}

TEST_CASE("stencils that differ only in their shifts do not share a plan") {
  ON_EACH_BACKEND();
  StencilCheck check;
  const Array x = check.input("x", {1 << 18});
  for (const int shift : {2, 3})
    check({lz::roll(x, 1, 0) - lz::roll(x, shift, 0)},
          {text("np.roll(x, 1) - np.roll(x, ", shift, ")")});
}
