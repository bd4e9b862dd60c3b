// The share of a sweep that this process takes.
#pragma once

#include <cstdlib>
#include <sstream>

#include "tests/support/test.hpp"

namespace lazuli::test {

/// LAZULI_SWEEP_PART=2/16 takes the third of every 16 lengths. Threads share locks in NVRTC and
/// cuFFT, so separate processes get through the sweep much sooner.
struct Part {
  unsigned index = 0, count = 1;
};

inline Part chosen_part() {
  Part part;
  if (const char* words = std::getenv("LAZULI_SWEEP_PART")) {
    char slash = 0;
    std::istringstream(words) >> part.index >> slash >> part.count;
    REQUIRE(part.index < part.count);
  }
  return part;
}

}  // namespace lazuli::test
