// Tests of whole processes. A child is this program again, running one case tagged [.child].
#pragma once

#include <string>
#include <vector>

#include "runtime/system/process.hpp"
#include "tests/support/compare.hpp"

namespace lazuli::test {

/// `settings` are `NAME=value`. The output is the child's own, with Catch2's report added only if
/// it failed. Any thread may call this.
runtime::ProcessResult run_child(const std::string& name, std::vector<std::string> settings = {});

/// Whether the child passed, and printed nothing.
Verdict passes_quietly(const std::string& name, std::vector<std::string> settings = {});

}  // namespace lazuli::test
