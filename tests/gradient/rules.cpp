// Each kind's derivative, against differences.
#include "tests/gradient/differences.hpp"

namespace lazuli::test {

TEST_CASE("the derivatives of elementwise ops, real and complex") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float64, complex128);
  const Arrays arguments{noise({3, 5}, dtype, 1), noise({5}, dtype, 2)};
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array &x = in[0], &y = in[1];
        return {x + y,         x - y,       x * y,         x / (y + 2),   -x,
                square(x),     abs(x),      abs2(x),       sign(x),       conj(x),
                real(x),       imag(x),     maximum(x, y), minimum(x, y), where(real(x) > 0, x, y),
                pow(x + 2, y), sqrt(x + 2), round(x) * y,  x * real(y)};
      },
      arguments);
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array x = 0.9 * in[0];
        return {exp(x),  exp2(x), expm1(x), log(x + 2),   log2(x + 2), log10(x + 2), log1p(x),
                sin(x),  cos(x),  tan(x),   asin(x),      acos(x),     atan(x),      sinh(x),
                cosh(x), tanh(x), asinh(x), acosh(x + 2), atanh(x)};
      },
      arguments);
}

TEST_CASE("the derivatives of ops on real numbers") {
  ON_EACH_LIBRARY_BACKEND();
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array &x = in[0], &y = in[1];
        return {cbrt(x),
                erf(x),
                erfc(x),
                erfinv(0.9 * x),
                ndtri(0.5 + 0.4 * x),
                j0(9 * x),
                j1(9 * x),
                lgamma(7 * x),
                log(i0(30 * x)),
                hypot(x, y),
                atan2(x, y),
                copysign(x, y),
                fmod(5 * x, y + 2),
                5 * x % (y + 2),
                floor(x) + ceil(x) + trunc(x) + floor_divide(x, y),
                make_complex(x, y),
                polar(x, y),
                sigmoid(x),
                sinc(x),
                logaddexp(x, y),
                clip(x, -0.5, y + 1)};
      },
      {noise({20}, float64, 1), noise({20}, float64, 2)});
}

TEST_CASE("the derivatives of views and updates") {
  ON_EACH_LIBRARY_BACKEND();
  const Array x = noise({4, 23}, complex128);
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array& a = in[0];
        Array updated = a;
        updated.at(Slice{1, {}, 2}, Slice{2, 5}) = a(0, Slice{0, 3});
        return {a.T(),
                flip(a),
                a(2, Slice{20, 1, -3}),
                broadcast_to(a(newaxis), {2, 4, 23}),
                reshape(a, {2, 46}),
                updated,
                concatenate({a, 2 * a}, 1),
                a.view(float64),
                sliding_window(a, 5, 3),
                sliding_window(a, 12),
                sliding_window(sliding_window(a, 2, 1, 0), 3, 4, 1),
                sliding_window(flip(sliding_window(a, 4), 2), 3, 2, 1),
                tile(a, {2, 1})};
      },
      {x});
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        Arrays all{roll(in[0], {-3}, 1)};
        for (const PadMode mode :
             {PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap})
          all.push_back(pad(in[0], {{9, 1}, {2, 3}}, {.mode = mode}));
        return all;
      },
      {x});
}

TEST_CASE("the derivatives of gathers, scatters and sorts") {
  ON_EACH_LIBRARY_BACKEND();
  const Array at = array({2, 0, 2, -1, 9, 2});
  check_derivatives(
      [&](const Arrays& in) -> Arrays {
        Arrays all{take(in[0], at), sort(in[0], {.axis = 0}), top_k(in[0], 2).values, median(in[0]),
                   quantile(in[1], 0.3, 0)};
        for (const Combine how :
             {Combine::replace, Combine::add, Combine::multiply, Combine::min, Combine::max})
          all.push_back(scatter(in[0], at, in[1], {.combine = how}));
        return all;
      },
      {noise({5, 3}, float64, 1), noise({6, 3}, float64, 2)});
  check_derivatives([](const Arrays& in) { return Arrays{median(in[0])}; },
                    {noise({17001}, float64) * 1e3});
}

TEST_CASE("the derivatives of reductions, scans and recurrences") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float64, complex128);
  Array x = noise({3, 4, 5}, dtype);
  x.at(1, 2, 3) = 0;
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array& a = in[0];
        return {sum(a, 1),
                mean(a, {0, 2}),
                prod(a, {1, 2}),
                max(a, 2),
                min(a),
                vector_norm(a, 0),
                var(a, 1),
                cumsum(a, 1),
                cumprod(a, 2),
                cummax(real(a), 0),
                linear_recurrence(flip(a, 0), a, 1)};
      },
      {x});
}

TEST_CASE("the derivatives of transforms, with every n and norm") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [n, norm] =
      GENERATE(table<int, Norm>({{6, Norm::backward}, {11, Norm::ortho}, {12, Norm::forward}}));
  check_derivatives(
      [length = n, scaling = norm](const Arrays& in) -> Arrays {
        const Array &z = in[0], &x = in[1];
        return {fft(z, {.n = length, .norm = scaling}),
                ifft(z, {.n = length, .axis = 0, .norm = scaling}),
                rfft(x, {.n = length, .norm = scaling}),
                irfft(z, {.n = length, .norm = scaling}),
                fft2(z),
                rfft2(x, {.s = Shape{4, length}}),
                irfft2(z, {.s = Shape{5, length}})};
      },
      {noise({3, 8}, complex128), noise({3, 9}, float64)});
}

TEST_CASE("the derivatives of products and factorisations") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float64, complex128);
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array a = in[0] + 6 * eye(5, float64), &b = in[1];
        const Eigh modes = eigh(in[0]);
        return {matmul(a, b), solve(a, b),  solve_triangular(a, b, {.lower = true}),
                inv(a),       cholesky(a),  slogdet(a).logabsdet,
                det(a / 6),   modes.values, abs2(modes.vectors),
                eigvalsh(a),  svdvals(b)};
      },
      {noise({2, 5, 5}, dtype, 1), noise({5, 3}, dtype, 2)});
}

TEST_CASE("the signal tools follow") {
  ON_EACH_LIBRARY_BACKEND();
  const Array sections = dsp::butter(3, {0.3});
  check_derivatives(
      [](const Arrays& in) -> Arrays {
        const Array &x = in[0], &taps = in[1];
        return {dsp::convolve(x, taps), dsp::upfirdn(taps, x, 3, 2),
                dsp::welch(x, {.nperseg = 32}).power, dsp::sosfilt(in[2], x).output};
      },
      {noise({150}, float64, 1), noise({7}, float64, 2), sections});
}

}  // namespace lazuli::test
