// Runs another program, with no shell between.
#pragma once

#include <string>
#include <vector>

namespace lazuli::runtime {

struct ProcessResult {
  bool started = false;
  /// Also true where the status is lost, as it is if the host program ignores SIGCHLD.
  bool succeeded = false;
  /// Standard output and standard error together, or why the program did not start.
  std::string output{};
};

/// Looks for `command[0]` on PATH, and waits for it. `settings`, each `NAME=value`, replace those
/// of this process's environment.
ProcessResult run_process(std::vector<std::string> command, std::vector<std::string> settings = {});

}  // namespace lazuli::runtime
