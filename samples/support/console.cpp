#include "samples/support/console.hpp"

#include <cmath>
#include <iostream>
#include <sstream>
#include <stdexcept>

namespace sample {

void check_that(const std::string& what, bool holds) {
  if (!holds) throw std::runtime_error("check failed: " + what);
  std::cout << "ok: " << what << '\n';
}

void check_near(const std::string& what, double value, double expected, double tolerance) {
  std::ostringstream line;
  line << what << " is " << value << " (expected " << expected << " within " << tolerance << ")";
  check_that(line.str(), std::abs(value - expected) <= tolerance);
}

void check_below(const std::string& what, double value, double limit) {
  std::ostringstream line;
  line << what << " is " << value << " (limit " << limit << ")";
  check_that(line.str(), value <= limit);
}

void check_refused(const std::string& what, const std::function<lazuli::Array()>& write) {
  try {
    static_cast<void>(write());
  } catch (const lazuli::ArgumentError& error) {
    return check_that(what + " is refused with \"" + error.what() + '"', true);
  }
  check_that(what + " is refused", false);
}

void Progress::reached(std::int64_t done) {
  const double seconds = since_report_.milliseconds() / 1000;
  if (seconds < 1) return;
  std::cout << "  " << done << " of " << total_;
  // The first stretch includes compiling, so it says nothing of the pace.
  if (reported_ > 0) {
    const double pace = seconds / static_cast<double>(done - reported_);
    std::cout << ", about " << std::ceil(pace * static_cast<double>(total_ - done)) << " s left";
  }
  std::cout << std::endl;
  reported_ = done;
  since_report_ = {};
}

}  // namespace sample
