// The inputs and the checks of the jobs that give a value and its gradient.
#include <cmath>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

// The first two are held to gradients that were worked out by hand, and go through the library's
// FFT.

Measurement grad_phase() {
  const Array x = input({shrunk(4096), 128, 128}, lz::complex64),
              probe = input({128, 128}, lz::complex64), measured = input(x.shape());
  const auto check = [&](const Arrays& out) {
    const Arrays expected = on_library_route([&] {
      const Array z = lz::fft2(x * probe), excess = lz::abs(z) - measured;
      return Arrays{
          lz::sum(excess * excess),
          lz::conj(probe) * lz::ifft2(2 * excess * lz::sign(z), {.norm = lz::Norm::forward})};
    })();
    for (const std::size_t i : {0, 1}) expect_same(out[i], expected[i], 1e-5);
  };
  return measure([&] { return jobs::grad_phase(x, probe, measured); }, check, {x, measured});
}

Measurement grad_pulse() {
  constexpr int length = 4096;
  // Near a zero of the output, the logarithm's slope would magnify any rounding without limit.
  const Array pulses = input({shrunk(16384), length}, lz::complex64) + 1,
              window = input({length}) + 1;
  const Array reply = lz::where(lz::arange(length) == 0, 4, input({length}, lz::complex64));
  lz::eval(pulses, window, reply);
  const auto check = [&](const Arrays& out) {
    const Arrays expected = on_library_route([&] {
      const Array spectra = lz::fft(pulses * window), y = lz::ifft(spectra * reply);
      return Arrays{
          lz::sum(lz::log(lz::abs2(y))),
          lz::sum(lz::conj(spectra) * lz::fft(2 / lz::conj(y), {.norm = lz::Norm::forward}), 0)};
    })();
    for (const std::size_t i : {0, 1}) expect_same(out[i], expected[i], 1e-5);
  };
  return measure([&] { return jobs::grad_pulse(pulses, window, reply); }, check, {pulses});
}

Measurement grad_asian() {
  const std::int64_t paths = shrunk(1 << 22);
  const Array spot = lz::array({100.0f}), sigma = lz::array({0.3f});
  const auto check = [&](const Arrays& out) {
    const Array walk =
        lz::cumsum(lz::Generator(3).normal({paths, jobs::fixings}), 1) / std::sqrt(jobs::fixings);
    const Array time = lz::arange(1.0f, jobs::fixings + 1.0f) / jobs::fixings;
    const Array prices = spot * lz::exp((jobs::rate - 0.5 * sigma * sigma) * time + sigma * walk);
    const Array average = lz::mean(prices, 1);
    const Arrays of_paths{average - 100, average / spot,
                          lz::mean(prices * (walk - sigma * time), 1)};
    for (std::size_t i = 0; i < of_paths.size(); ++i) {
      const auto expected = lz::mean(lz::where(average > 100, of_paths[i], 0)).item<double>();
      expect_near(element(out[i], 0), expected, 1e-3 * expected);
    }
  };
  const Job job = [&] {
    lz::Generator generator(3);
    return jobs::grad_asian(generator, paths, spot, sigma);
  };
  Measurement measurement = measure(job, check);
  measurement.bytes = 0;
  return measurement;
}

}  // namespace

Rows gradient_job_rows() {
  return {{"grad_phase", grad_phase}, {"grad_pulse", grad_pulse}, {"grad_asian", grad_asian}};
}

}  // namespace bench
