// LAZULI_LOG: a line on standard error for each compile, plan and forced evaluation.
#pragma once

#include <string_view>

namespace lazuli::graph {

bool is_logging();
void log(std::string_view topic, std::string_view message);

}  // namespace lazuli::graph
