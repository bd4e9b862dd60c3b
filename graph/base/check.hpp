// Checks of Lazuli's own invariants. They run in every build, since a wrong value is worse than an
// exception. A user's mistake is not one of these: see `refuse` in text.hpp.
#pragma once

#include <string_view>

#include "graph/base/text.hpp"

namespace lazuli::graph {

/// Throws an `Error` that asks for a bug report.
[[noreturn, gnu::cold, gnu::noinline]] inline void fail_check(std::string_view file, int line,
                                                              std::string_view condition,
                                                              std::string_view details) {
  throw Error(text("a fault in Lazuli, which is worth reporting: ", details, " (", condition,
                   " at ", file, ":", line, ")"));
}

}  // namespace lazuli::graph

/// `LAZULI_CHECK(input < id, "term ", id, " reads a later one")`. The details are put together, by
/// `text`, only on failure.
#define LAZULI_CHECK(condition, ...)                                              \
  ((condition) ? void()                                                           \
               : ::lazuli::graph::fail_check(__FILE_NAME__, __LINE__, #condition, \
                                             ::lazuli::graph::text(__VA_ARGS__)))

/// For the end of a function whose `switch` returns in every case.
#define LAZULI_UNREACHABLE() ::lazuli::graph::fail_check(__FILE_NAME__, __LINE__, "unreachable", "")
