#include "bench/measure.hpp"

#include <cmath>
#include <utility>

#include "samples/support/console.hpp"

namespace bench {

Settings& settings() {
  static Settings current;
  return current;
}

std::int64_t shrunk_side(std::int64_t side) {
  return std::max<std::int64_t>(std::llround(std::sqrt(shrunk(side * side))), 4);
}

double median(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double milliseconds(const std::function<void()>& start, const std::function<void()>& wait,
                    int calls) {
  if (settings().rounds == 0) return 0;
  if (!lz::default_device().is_cuda()) calls = 1;
  const auto round = [&] {
    const sample::Stopwatch watch;
    for (int call = 0; call < calls; ++call) start();
    wait();
    return watch.milliseconds() / calls;
  };
  round();
  std::vector<double> times(static_cast<std::size_t>(settings().rounds));
  std::ranges::generate(times, round);
  return median(std::move(times));
}

Measurement measure(const Job& job, const Check& check, const Arrays& read, int calls) {
  Measurement measurement;
  Arrays results = job();
  measurement.steps = lz::explain(results).steps.size();
  lz::synchronize(results);
  if (settings().checks) check(results);
  for (const Array& x : read) measurement.bytes += bytes_of(x);
  for (const Array& x : results) measurement.bytes += bytes_of(x);
  const auto call = [&] {
    results = job();
    lz::eval(results);
  };
  measurement.ms = milliseconds(
      call, [] { lz::synchronize(); }, calls);
  return measurement;
}

Array input(const lz::Shape& shape, lz::DType dtype) {
  static lz::Generator generator(1);
  const auto uniform = [&shape](bool wide) {
    return generator.uniform(shape, {.dtype = wide ? lz::float64 : lz::float32});
  };
  Array values;
  if (lz::is_complex(dtype)) {
    const Array re = uniform(dtype == lz::complex128);
    values = lz::make_complex(re, uniform(dtype == lz::complex128));
  } else if (dtype >= lz::float16) {
    values = uniform(dtype == lz::float64).astype(dtype);
  } else {
    values = generator.bits(shape, dtype);
  }
  lz::synchronize(values);
  return values;
}

double bytes_of(const Array& x) {
  return static_cast<double>(x.size()) * static_cast<double>(lz::itemsize(x.dtype()));
}

Job on_library_route(Job job, const lz::Options& options) {
  return [written = std::move(job), options] {
    struct Restore {
      lz::Options outer = lz::options();
      ~Restore() { lz::set_options(outer); }
    } const restore;
    lz::set_options(options);
    return written();
  };
}

}  // namespace bench
