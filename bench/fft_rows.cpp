// The default route of a transform against `fuse_fft = false`, over lengths and precisions.
#include <cmath>
#include <random>
#include <set>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

struct Precision {
  const char* name;
  lz::DType real, complex;
  double tolerance;
};

constexpr Precision single{"float32", lz::float32, lz::complex64, 1e-5};

/// So many that the input holds 256 MiB.
std::int64_t count_of(std::int64_t elements_each, lz::DType dtype) {
  return shrunk((1 << 28) / (elements_each * static_cast<std::int64_t>(lz::itemsize(dtype))));
}

Measurement both_routes(const Job& job, const Array& x, const Precision& precision) {
  const Job library = on_library_route(job);
  const auto agree = [&](const Arrays& out) {
    expect_same(out[0], library()[0], precision.tolerance);
  };
  Measurement measurement = measure(job, agree, {x});
  measurement.reference_ms = measure(library, [](const Arrays&) {}).ms;
  return measurement;
}

Measurement pulses(std::int64_t length, const Precision& p) {
  const Array x = input({count_of(length, p.complex), length}, p.complex);
  const Array window = input({length}, p.real), reply = input({length}, p.complex);
  return both_routes([&] { return Arrays{jobs::pulse_compression(x, window, reply)}; }, x, p);
}

Measurement spectrum(std::int64_t length, const Precision& p) {
  // Without its mean, or bin 0 would hide an error in all the others.
  const Array x = lz::copy(input({count_of(length, p.real) * length}, p.real) - 0.5);
  const Array window = input({length}, p.real);
  return both_routes([&] { return Arrays{jobs::welch(x, window)}; }, x, p);
}

Measurement middle_axis(std::int64_t length, const Precision& p) {
  constexpr std::int64_t columns = 256;
  const Array x = input({count_of(length * columns, p.complex), length, columns}, p.complex);
  const Array window = input({length, 1}, p.real);
  // The magnitude, since in the power bin 0 would hide an error in all the others.
  return both_routes([&] { return Arrays{lz::abs(lz::fft(x * window, {.axis = 1}))}; }, x, p);
}

}  // namespace

Rows fft_rows() {
  Rows rows;
  for (const Precision p : {single, Precision{"float64", lz::float64, lz::complex128, 1e-13}}) {
    const auto add = [&](const char* job, auto* run, std::initializer_list<std::int64_t> lengths) {
      for (const std::int64_t length : lengths) {
        rows.push_back(
            {std::string(p.name) + job + std::to_string(length), [=] { return run(length, p); }});
      }
    };
    add("/pulse_compression/", pulses, {64, 256, 360, 1000, 1024, 1920, 4096, 6000, 8192});
    add("/welch/", spectrum, {64, 256, 360, 1000, 1024, 1920, 4096, 6000, 8192});
    add("/middle_axis/", middle_axis, {128, 360, 1024});
  }
  return rows;
}

Rows length_rows() {
  // Evenly spread in the logarithm. The engine's output is fixed by the standard.
  std::mt19937 engine(1);
  std::set<std::int64_t> lengths;
  while (lengths.size() < 100)
    lengths.insert(
        std::llround(std::exp2(1 + 23 * std::ldexp(static_cast<double>(engine()), -32))));
  Rows rows;
  for (const std::int64_t n : lengths) {
    rows.push_back({"pulse_compression/" + std::to_string(n), [=] { return pulses(n, single); }});
    rows.push_back({"welch/" + std::to_string(n), [=] { return spectrum(n, single); }});
  }
  return rows;
}

}  // namespace bench
