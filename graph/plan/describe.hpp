// A plan in the user's words, for `explain` and for profilers.
#pragma once

#include <string>

#include "graph/plan/plan.hpp"

namespace lazuli::graph {

/// Such as "multiply", "rfft" or "sum".
std::string name_of(const Operation& operation);
/// Such as "multiply, fft, abs2 -> float32 (64, 1024)".
std::string summary(const Plan& plan, const Task& task);
/// Why a task's results are stored.
std::string reasons(const Plan& plan, const Task& task);

}  // namespace lazuli::graph
