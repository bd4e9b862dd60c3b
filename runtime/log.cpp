#include "runtime/log.hpp"

#include <cstdio>

#include "graph/text.hpp"
#include "runtime/environment.hpp"

namespace lazuli::runtime {

bool is_logging() {
  static const bool enabled = environment("LAZULI_LOG").value_or("0") != "0";
  return enabled;
}

void log(std::string_view topic, std::string_view message) {
  if (!is_logging()) return;
  // One write, so that lines from several threads do not mix.
  std::fputs(graph::text("lazuli: ", topic, ": ", message, "\n").c_str(), stderr);
}

}  // namespace lazuli::runtime
