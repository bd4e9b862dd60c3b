#include "graph/base/check.hpp"

namespace lazuli::graph {

void fail_check(std::string_view file, int line, std::string_view condition,
                std::string_view details) {
  throw Error(text("a fault in Lazuli, which is worth reporting: ", details, " (", condition,
                   " at ", file, ":", line, ")"));
}

}  // namespace lazuli::graph
