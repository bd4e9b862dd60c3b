// When a program should run in two halves, for the sake of memory. Each function gives the terms to
// evaluate first, or none if halves would not help.
#pragma once

#include <vector>

#include "runtime/exec/executable.hpp"

namespace lazuli::runtime {

/// For a plan that holds too many temporaries at once. That of `total += matmul(a, b)` may, since
/// one kernel adds many of the products.
std::vector<graph::TermId> half_that_saves_memory(const graph::Program& program,
                                                  const Executable& executable,
                                                  std::size_t free_bytes);

/// For a plan that has run out of memory. A long program may then fit in two parts, even if neither
/// is much smaller.
std::vector<graph::TermId> half_as_last_resort(const graph::Program& program,
                                               const Executable& executable);

}  // namespace lazuli::runtime
