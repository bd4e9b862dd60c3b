// From an executable to a report.
#pragma once

#include "lazuli/inspect.hpp"
#include "runtime/exec/executable.hpp"

namespace lazuli::runtime {

/// Adds one step for each action. `already_run` counts the operations that came before, unasked.
void add_steps(Report& report, const Executable& executable, bool is_gpu, std::int32_t already_run);

}  // namespace lazuli::runtime
