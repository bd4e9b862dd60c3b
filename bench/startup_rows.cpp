// How long kernels take to become ready. Needs an empty LAZULI_CACHE_DIR, and checks that it had
// one.
#include <stdexcept>

#include "bench/jobs.hpp"
#include "bench/measure.hpp"
#include "samples/support/console.hpp"

namespace bench {
namespace {

/// An elementwise expression whose kernel no earlier call has asked for.
Array new_expression(const Array& x) {
  static unsigned serial = 0;
  Array value = lz::exp(x);
  for (unsigned bits = ++serial; bits != 0; bits /= 2)
    value = bits % 2 == 0 ? value + x : value * x;
  return value;
}

double time_to_prepare(const Arrays& arrays, std::int64_t lz::Stats::*expected_source) {
  lz::reset_stats();
  const sample::Stopwatch watch;
  lz::prepare(arrays);
  const double ms = watch.milliseconds();
  if (lz::stats().*expected_source == 0) {
    throw std::runtime_error("LAZULI_CACHE_DIR must name an empty folder that can be written");
  }
  return ms;
}

double time_to_compile(const Arrays& arrays) {
  return time_to_prepare(arrays, &lz::Stats::kernels_compiled);
}

/// Uploaded, so that making it compiles nothing.
Array uploaded(const lz::Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return lz::array(std::vector<float>(static_cast<std::size_t>(count), 1), shape);
}

Measurement elementwise_kernel(bool from_disk) {
  const Array x = uploaded({1 << 20});
  std::vector<double> times;
  for (int round = 0; round < settings().rounds; ++round) {
    const Array value = new_expression(x);
    times.push_back(time_to_compile({value}));
    if (!from_disk) continue;
    lz::clear_caches();
    times.back() = time_to_prepare({value}, &lz::Stats::kernels_loaded_from_disk);
  }
  return {.ms = median(times)};
}

Measurement eight_kernels() {
  Arrays values;
  for (int i = 1; i <= 8; ++i) values.push_back(new_expression(uploaded({i << 16})));
  return {.ms = time_to_compile(values), .steps = lz::explain(values).steps.size()};
}

Measurement fused_transform() {
  const Array pulses = uploaded({1024, 4096}), window = uploaded({4096});
  return {.ms = time_to_compile(
              {jobs::pulse_compression(pulses * std::complex(0.F, 1.F), window, window)})};
}

}  // namespace

Rows startup_rows() {
  return {
      {"first_kernel_of_the_process",
       [] { return Measurement{.ms = time_to_compile({new_expression(uploaded({1 << 20}))})}; }},
      {"cold_elementwise_kernel", [] { return elementwise_kernel(false); }},
      {"kernel_from_disk", [] { return elementwise_kernel(true); }},
      {"cold_plan_of_eight_kernels", eight_kernels},
      {"cold_pulse_compression", fused_transform}};
}

}  // namespace bench
