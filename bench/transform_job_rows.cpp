// The inputs and the checks of the jobs that are built on FFTs.
#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

Line times(Line values, const Line& factors) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= factors[i];
  return values;
}

Measurement pulse_compression() {
  constexpr int length = 4096;
  const Array pulses = input({shrunk(16384), length}, lz::complex64);
  const Array window = input({length}), reply = input({length}, lz::complex64);
  const auto check = [&](const Arrays& out) {
    const Dft dft(length);
    for (const std::int64_t row : probes(pulses.shape(0))) {
      const Line spectrum = dft.forward(times(line_of(pulses(row)), line_of(window)));
      Line expected = dft.inverse(times(spectrum, line_of(reply)));
      for (Complex& value : expected) value = std::norm(value);
      expect_near(line_of(out[0](row)), expected, 5e-6);
    }
  };
  return measure([&] { return Arrays{jobs::pulse_compression(pulses, window, reply)}; }, check,
                 {pulses});
}

double welch_bin(const std::vector<float>& x, const Line& window, std::size_t bin) {
  const Dft dft(window.size());
  Line weights = window;
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= dft.root(i * bin);
  double power = 0, frames = 0;
  for (std::size_t start = 0; start + weights.size() <= x.size(); start += weights.size() / 2) {
    Complex sum;
    for (std::size_t i = 0; i < weights.size(); ++i) sum += weights[i] * double{x[start + i]};
    power += std::norm(sum);
    ++frames;
  }
  return power / frames;
}

Measurement welch() {
  const Array x = input({shrunk(1 << 27)}), window = input({1024});
  const Job job = [&] { return Arrays{jobs::welch(x, window)}; };
  const auto check = [&](const Arrays& out) {
    // A bin on the host takes a pass over every frame, so the rest are held against the library.
    constexpr int bin = 77;
    const double expected = welch_bin(x.to_vector<float>(), line_of(window), bin);
    expect_near(element(out[0], bin), expected, 1e-5 * expected);
    expect_same(out[0] / on_library_route(job)()[0], lz::ones_like(out[0]), 1e-5);
  };
  return measure(job, check, {x});
}

/// One row of `irfft2(rfft2(image) * gain)`.
Line filtered_row(const Array& image, const Array& gain, std::size_t row) {
  const auto side = static_cast<std::size_t>(image.shape(0));
  const Dft dft(side);
  const Line pixels = line_of(image), gains = line_of(gain);
  std::vector<Line> spectra;
  for (std::size_t y = 0; y < side; ++y) {
    spectra.push_back(dft.forward(Line(&pixels[y * side], &pixels[y * side] + side)));
  }
  Line spectrum(side), column(side);
  for (std::size_t k = 0; k <= side / 2; ++k) {
    for (std::size_t y = 0; y < side; ++y) column[y] = spectra[y][k];
    column = dft.forward(column);
    for (std::size_t y = 0; y < side; ++y) column[y] *= gains[y * (side / 2 + 1) + k];
    spectrum[k] = dft.inverse(column)[row];
    spectrum[(side - k) % side] = std::conj(spectrum[k]);
  }
  Line values = dft.inverse(spectrum);
  for (Complex& value : values) value = value.real();
  return values;
}

Measurement filter_2d() {
  const Array images = input({shrunk(128), 1024, 1024}), gain = input({1024, 513});
  const Job job = [&] { return Arrays{jobs::filter_2d(images, gain)}; };
  const auto check = [&](const Arrays& out) {
    expect_near(line_of(out[0](-1, 321)), filtered_row(images(-1), gain, 321), 5e-6);
    expect_same(out[0], on_library_route(job)()[0], 5e-6);
  };
  return measure(job, check, {images, gain});
}

/// For sizes that would take the host too long: held against the library in double precision.
template <class... Inputs>
Measurement measure_against_library(Array (*job)(const Inputs&...), const Inputs&... inputs) {
  const auto widened = [](const Array& x) {
    return x.astype(lz::is_complex(x.dtype()) ? lz::complex128 : lz::float64);
  };
  const Job precise = on_library_route([&] { return Arrays{job(widened(inputs)...)}; });
  return measure([&] { return Arrays{job(inputs...)}; },
                 [&](const Arrays& out) { expect_same(out[0], precise()[0], 5e-6); }, {inputs...});
}

Measurement pulses_of(std::int64_t count, std::int64_t length) {
  return measure_against_library(jobs::pulse_compression,
                                 input({shrunk(count), length}, lz::complex64), input({length}),
                                 input({length}, lz::complex64));
}

Measurement filter_4096() {
  const std::int64_t height = shrunk(4096);
  return measure_against_library(jobs::filter_2d, input({8, height, 4096}), input({height, 2049}));
}

Measurement poisson_3d() {
  const std::int64_t depth = shrunk(512);
  return measure_against_library(jobs::filter_3d, input({depth, 512, 512}),
                                 input({depth, 512, 257}));
}

Measurement fir_long() {
  const Array x = input({shrunk(1 << 26)}), taps = input({257});
  const auto check = [&](const Arrays& out) {
    const Reals weights = reals(taps);
    for (const std::int64_t at : probes(out[0].size(), 9)) {
      const std::int64_t first = std::max<std::int64_t>(at + 1 - taps.size(), 0);
      const Reals samples = reals(x(lz::Slice{first, at + 1}));
      double expected = 0;
      for (std::int64_t i = 0; i < std::ssize(samples); ++i)
        expected += samples[i] * weights[at - first - i];
      expect_near(element(out[0], at), expected, 1e-6 * static_cast<double>(taps.size()));
    }
  };
  return measure([&] { return Arrays{jobs::fir_long(x, taps)}; }, check, {x});
}

}  // namespace

Rows transform_job_rows() {
  return {{"pulse_compression", pulse_compression},
          {"welch", welch},
          {"filter_2d", filter_2d},
          {"pulse_16384", [] { return pulses_of(4096, 16384); }},
          {"pulse_65536", [] { return pulses_of(1024, 65536); }},
          {"pulse_1m", [] { return pulses_of(64, 1 << 20); }},
          {"pulse_1009", [] { return pulses_of(65536, 1009); }},
          {"pulse_2860", [] { return pulses_of(23000, 2860); }},
          {"filter_4096", filter_4096},
          {"poisson_3d", poisson_3d},
          {"fir_long", fir_long}};
}

}  // namespace bench
