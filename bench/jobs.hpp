// The jobs, as a user would write them. peer_jobs.py has them for the other libraries.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "lazuli/lazuli.hpp"

namespace bench::jobs {

namespace lz = lazuli;
using lz::Array;

inline constexpr double rate = 0.02, volatility = 0.3, softening = 0.01;
inline constexpr int scatter_bins = 65536, long_loop = 1000, short_loop = 20, cg_turns = 200,
                     fixings = 64;

inline Array triad(const Array& x, const Array& y, const Array& z) { return 2 * x + 3 * y - z; }

/// The prices of calls and of puts.
inline std::vector<Array> black_scholes(const Array& u, const Array& v, const Array& w) {
  const Array spot = 50 + 100 * u, strike = 50 + 100 * v, years = 0.25 + w;
  const Array spread = volatility * lz::sqrt(years);
  const Array d1 =
      (lz::log(spot / strike) + (rate + 0.5 * volatility * volatility) * years) / spread;
  const auto cdf = [](const Array& d) { return 0.5 + 0.5 * lz::erf(d * std::sqrt(0.5)); };
  const Array discounted = strike * lz::exp(-rate * years);
  const Array call = spot * cdf(d1) - discounted * cdf(d1 - spread);
  return {call, call - spot + discounted};
}

inline Array relative_error(const Array& a, const Array& b) {
  const Array scale = lz::maximum(lz::abs(a), lz::abs(b));
  return lz::max(lz::where(scale > 0, lz::abs(a - b) / scale, 0));
}

inline Array softmax(const Array& x) {
  const Array e = lz::exp(x - lz::max(x, 1, {.keepdims = true}));
  return e / lz::sum(e, 1, {.keepdims = true});
}

inline Array standardize(const Array& x) {
  const Array centred = x - lz::mean(x, 0, {.keepdims = true});
  return centred / lz::sqrt(lz::mean(centred * centred, 0, {.keepdims = true}));
}

inline Array monte_carlo(lz::Generator& generator, std::int64_t paths) {
  const Array price = 100 * lz::exp(-0.025 + 0.3 * generator.normal({paths}));
  return lz::mean(lz::where(price > 105, price - 105, 0));
}

inline Array pulse_compression(const Array& pulses, const Array& window, const Array& reply) {
  return lz::abs2(lz::ifft(lz::fft(pulses * window) * reply));
}

inline Array welch(const Array& x, const Array& window) {
  const Array frames = lz::sliding_window(x, window.size(), window.size() / 2);
  return lz::mean(lz::abs2(lz::rfft(frames * window)), 0);
}

inline Array filter_2d(const Array& images, const Array& gain) {
  return lz::irfft2(lz::rfft2(images) * gain);
}

/// A solver for a periodic box, with the operator's inverse as the gain.
inline Array filter_3d(const Array& volume, const Array& gain) {
  return lz::irfftn(lz::rfftn(volume) * gain);
}

inline Array fir_long(const Array& x, const Array& taps) { return lz::dsp::fftconvolve(x, taps); }

inline Array nearest_centre(const Array& points, const Array& centres) {
  return lz::argmin(lz::sum(centres * centres, 1) - 2 * lz::matmul(points, centres.T()), 1);
}

inline Array matrix_chain(const Array& a, const Array& b, const Array& v) {
  return lz::multi_dot({a, b, v});
}

inline Array small_matmul(const Array& a, const Array& b) { return lz::matmul(a, b); }

inline Array small_solve(const Array& a, const Array& b) { return lz::solve(a, b); }

inline Array mlp_half(const Array& x, const Array& weights, const Array& bias) {
  return lz::maximum(lz::matmul(x, weights) + bias, 0);
}

/// The mean power of each beam.
inline Array beamform(const Array& weights, const Array& signals) {
  return lz::mean(lz::abs2(lz::matmul(weights, signals)), 1);
}

inline Array fir_direct(const Array& x, const Array& taps) {
  return lz::sum(lz::sliding_window(x, taps.size()) * taps, 1);
}

inline Array conv_2d(const Array& image, const Array& taps) {
  const Array strips = lz::sliding_window(image, taps.shape(0), 1, 0);
  return lz::sum(lz::sliding_window(strips, taps.shape(1), 1, 1) * taps, {2, 3});
}

/// The acceleration of each of some unit masses.
inline Array nbody(const Array& positions) {
  const Array apart = positions(lz::newaxis) - positions(lz::Slice{}, lz::newaxis);
  const Array inverse = lz::rsqrt(lz::sum(apart * apart, 2, {.keepdims = true}) + softening);
  return lz::sum(apart * (inverse * inverse * inverse), 1);
}

/// The sum of the four neighbours, on a periodic grid.
inline Array around(const Array& u) {
  return lz::roll(u, 1, 0) + lz::roll(u, -1, 0) + lz::roll(u, 1, 1) + lz::roll(u, -1, 1);
}

inline Array heat(Array u, int steps) {
  for (int step = 0; step < steps; ++step) u = u + 0.1 * (around(u) - 4 * u);
  return u;
}

inline Array jacobi_3d(Array u) {
  const lz::Slice in{1, -1}, low{0, -2}, high{2, {}};
  for (int step = 0; step < short_loop; ++step) {
    u.at(in, in, in) = (u(low, in, in) + u(high, in, in) + u(in, low, in) + u(in, high, in) +
                        u(in, in, low) + u(in, in, high)) *
                       (1.0 / 6);
  }
  return u;
}

/// Conjugate gradients for `4.001 x - around(x) = b`.
inline Array cg(const Array& b) {
  Array x = lz::zeros_like(b), residual = b, direction = b, error = lz::sum(b * b);
  for (int turn = 0; turn < cg_turns; ++turn) {
    const Array image = 4.001 * direction - around(direction);
    const Array length = error / lz::sum(direction * image);
    x += length * direction;
    residual -= length * image;
    const Array new_error = lz::sum(residual * residual);
    direction = residual + new_error / error * direction;
    error = new_error;
  }
  return x;
}

/// The nonlinear Schroedinger equation: a phase in space, then one in frequency.
inline Array split_step(Array wave, const Array& propagator) {
  for (int step = 0; step < short_loop; ++step)
    wave = lz::ifft2(lz::fft2(wave * lz::polar(1.0F, 0.01F * lz::abs2(wave))) * propagator);
  return wave;
}

/// The mean price after 100 steps of Heston's model.
inline Array path_loop(lz::Generator& random, Array log_price) {
  Array variance = 0.04 + 0 * log_price;
  for (int step = 0; step < 100; ++step) {
    const Array spread = lz::sqrt(0.01 * lz::maximum(variance, 0));
    log_price = log_price - 0.005 * variance + spread * random.normal(log_price.shape());
    variance = variance + 0.02 * (0.04 - variance) + 0.3 * spread * random.normal(variance.shape());
  }
  return lz::mean(lz::exp(log_price));
}

/// The value, and then the gradients.
inline lz::Arrays with_gradients(const lz::Objective& f, const lz::Arrays& arguments) {
  auto [value, all] = lz::value_and_grad(f, arguments);
  all.insert(all.begin(), value);
  return all;
}

inline lz::Arrays grad_phase(const Array& x, const Array& probe, const Array& measured) {
  return with_gradients(
      [&](const lz::Arrays& in) {
        return lz::sum(lz::square(lz::abs(lz::fft2(in[0] * probe)) - measured));
      },
      {x});
}

inline lz::Arrays grad_pulse(const Array& pulses, const Array& window, const Array& reply) {
  return with_gradients(
      [&](const lz::Arrays& in) {
        return lz::sum(lz::log(pulse_compression(pulses, window, in[0])));
      },
      {reply});
}

/// The price, delta and vega of a call on the mean of 64 prices.
inline lz::Arrays grad_asian(lz::Generator& random, std::int64_t paths, const Array& spot,
                             const Array& sigma) {
  const auto price = [&](const lz::Arrays& in) {
    const Array moves = (rate - 0.5 * in[1] * in[1]) / fixings +
                        in[1] / std::sqrt(fixings) * random.normal({paths, fixings});
    return lz::mean(lz::maximum(lz::mean(in[0] * lz::exp(lz::cumsum(moves, 1)), 1) - 100, 0));
  };
  return with_gradients(price, {spot, sigma});
}

inline Array histogram(const Array& x) {
  return lz::histogram(x, 256, {.range = std::pair{0.0, 1.0}}).counts;
}

inline Array scatter_add(const Array& indices, const Array& x) {
  return lz::scatter(lz::zeros(scatter_bins), indices, x, {.combine = lz::Combine::add});
}

}  // namespace bench::jobs
