// What the samples say as they run: checks, times and progress.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include "lazuli/array.hpp"

namespace sample {

/// Prints the check, and throws unless `value` is within `tolerance` of `expected`.
void check_near(const std::string& what, double value, double expected, double tolerance);
/// Prints the check, and throws unless `value` is at most `limit`. NaN fails.
void check_below(const std::string& what, double value, double limit);
void check_that(const std::string& what, bool holds);
/// Prints the `ArgumentError` that `write` throws, and throws if there is none.
void check_refused(const std::string& what, const std::function<lazuli::Array()>& write);

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Says how far a loop has come, about once a second, and nothing on a short run.
class Progress {
 public:
  explicit Progress(std::int64_t total) : total_(total) {}
  void reached(std::int64_t done);

 private:
  std::int64_t total_, reported_ = 0;
  Stopwatch since_report_;
};

}  // namespace sample
