// Kinks, nesting, refusals, and the random programs.
#include "tests/gradient/differences.hpp"
#include "tests/programs/generator/random_program.hpp"

namespace lazuli::test {
namespace {

Array slope_of(const std::function<Array(const Array&)>& f, const Array& x) {
  return grad([&](const Arrays& in) { return sum(f(in[0])); }, {x})[0];
}

}  // namespace

TEST_CASE("the values at kinks, and beside a branch that was not taken") {
  ON_EACH_BACKEND();
  const Array x = array({-4.0f, 0.0f, 4.0f});
  CHECK(equal(slope_of([](const Array& a) { return abs(a); }, x), {-1, 0, 1}));
  CHECK(equal(slope_of([](const Array& a) { return maximum(a, 0); }, x), {0, 0.5, 1}));
  CHECK(equal(slope_of([](const Array& a) { return max(abs2(a)); }, x), {-4, 0, 4}));
  CHECK(equal(slope_of([](const Array& a) { return vector_norm(a * 0) + hypot(a, 0); }, x),
              {-1, 0, 1}));
  const auto guarded = [](const Array& a) { return where(a > 0, 8 * sqrt(a) + 16 / a, a); };
  CHECK(equal(slope_of(guarded, x), {1, 1, 1}));
  CHECK(equal(slope_of([&](const Array& a) { return slope_of(guarded, a); }, x), {0, 0, 0.25}));
  CHECK(equal(slope_of([](const Array& a) { return a * stop_gradient(a); }, x), {-4, 0, 4}));
}

TEST_CASE("a step against a complex gradient descends, and an integer's is zero") {
  ON_EACH_BACKEND();
  const auto [value, slopes] =
      value_and_grad([](const Arrays& in) { return sum(abs2(in[0]) * in[1]); },
                     {array({std::complex<float>(1, 2)}), array<std::int8_t>({3})});
  CHECK(equal(value, {15}));
  CHECK(equal(slopes[0], {{6, 12}}));
  CHECK(equal(slopes[1], zeros({1}, int8)));
}

TEST_CASE("a Hessian times a vector") {
  ON_EACH_LIBRARY_BACKEND();
  const Objective energy = [](const Arrays& in) {
    const auto step = [](const Array&, const Arrays& s) {
      return Arrays{sin(s[0]) * roll(s[0], 1, 0) + 0.5};
    };
    return sum(abs(rfft(fori_loop(3, in, step)[0])));
  };
  check_derivatives([&](const Arrays& x) { return grad(energy, x); }, {noise({8}, float64)});
}

TEST_CASE("what has no derivative is refused by name") {
  const Array x = ones({3, 3});
  REFUSED(slope_of([](const Array& a) { return qr(a).r; }, x), "qr: it has no derivative");
  REFUSED(slope_of(
              [](const Array& a) {
                return map({.name = "mine", .parameters = {"v"}, .body = "return v;"}, {a},
                           float32);
              },
              x),
          "mine: it has no derivative");
  const auto halved = [](const Array& a) {
    return while_loop([](const Arrays& s) { return s[0] > 0.1; }, {a},
                      [](const Arrays& s) { return Arrays{s[0] / 2}; }, 9)[0];
  };
  REFUSED(slope_of(halved, x), "while_loop: it has no derivative");
  REFUSED(grad([](const Arrays& in) { return in[0]; }, {x}),
          "one real floating number, but gives float32 (3, 3)");
  const Body same = [](const Arrays& in) { return in; };
  REFUSED(vjp(same, {x}, {}), "vjp: there are 0 cotangents for 1 results");
  REFUSED(jvp(same, {x}, {ones({3})}),
          "tangent 0 is float32 (3,), but its argument is float32 (3, 3)");
  CHECK(equal(slope_of([](const Array& a) { return a + qr(stop_gradient(a)).r; }, x), x));
}

TEST_CASE("the two modes agree on the random programs") {
  ON_EACH_LIBRARY_BACKEND();
  for (const std::uint64_t seed : seeds(16)) {
    CAPTURE(seed);
    const auto [arguments, body] = random_function(seed);
    const Arrays direction = noise_like(arguments, 1), weights = noise_like(body(arguments), 50);
    const Arrays forward = jvp(body, arguments, direction),
                 backward = vjp(body, arguments, weights);
    const double size =
        std::sqrt(inner_product(forward, forward) * inner_product(weights, weights));
    const auto is_half = [](const Array& x) { return graph::is_half(x.dtype()); };
    const bool is_rough =
        std::ranges::any_of(arguments, is_half) || std::ranges::any_of(forward, is_half);
    // A program may divide by zero.
    if (std::isfinite(size))
      CHECK(inner_product(backward, direction) ==
            Approx(inner_product(weights, forward)).margin((is_rough ? 1e-2 : 1e-5) * size));
  }
}

TEST_CASE("a complex sign in a branch not taken, and a power of 0") {
  ON_EACH_BACKEND();
  const auto branch = [](const Arrays& in) {
    return sum(where(in[0] > 0, real(sign(make_complex(sqrt(in[0]), 1))), 0));
  };
  CHECK(equal(grad(branch, {array({-1.0})})[0], {0}));
  const auto power = [](const Arrays& in) { return pow(in[0], in[1]); };
  for (const int first : {0, 1}) {
    const auto slope = [&](const Arrays& in) { return grad(power, in)[first]; };
    CHECK(close(grad(slope, {full({}, 2.0), full({}, 0.0)})[1 - first], {0.5}, {.rtol = 1e-15}));
  }
  const auto zeroth = [](const Arrays& in) { return sum(pow(in[0], zeros({3}, float64))); };
  CHECK(equal(grad(zeroth, {array({0.0, 1e-320, HUGE_VAL})})[0], {0, 0, 0}));
}

}  // namespace lazuli::test
