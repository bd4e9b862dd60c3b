// LAZULI_LOG: a line on standard error for each compile, plan and forced evaluation.
#pragma once

#include <cstdio>
#include <string_view>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"

namespace lazuli::graph {

inline bool is_logging() {
  static const bool enabled = environment("LAZULI_LOG").value_or("0") != "0";
  return enabled;
}

inline void log(std::string_view topic, std::string_view message) {
  // One write, so that lines from several threads do not mix.
  if (is_logging()) std::fputs(text("lazuli: ", topic, ": ", message, "\n").c_str(), stderr);
}

}  // namespace lazuli::graph
