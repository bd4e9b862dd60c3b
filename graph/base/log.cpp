#include "graph/base/log.hpp"

#include <cstdio>

#include "graph/base/environment.hpp"
#include "graph/base/text.hpp"

namespace lazuli::graph {

bool is_logging() {
  static const bool enabled = environment("LAZULI_LOG").value_or("0") != "0";
  return enabled;
}

void log(std::string_view topic, std::string_view message) {
  if (!is_logging()) return;
  // One write, so that lines from several threads do not mix.
  std::fputs(text("lazuli: ", topic, ": ", message, "\n").c_str(), stderr);
}

}  // namespace lazuli::graph
