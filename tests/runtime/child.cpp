#include "tests/runtime/child.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "tests/support/paths.hpp"

namespace lazuli::test {

runtime::ProcessResult run_child(const std::string& name, std::vector<std::string> settings) {
  const TemporaryFolder folder;
  const std::string report_path = folder / "report";
  if (std::ranges::find(settings, "LAZULI_LOG=1") == settings.end()) {
    settings.emplace_back("LAZULI_LOG=");
  }
  // Through this, compute-sanitizer would enter a child that it does not follow, and stall it.
  settings.emplace_back("NVTX_INJECTION64_PATH=");
  runtime::ProcessResult result = runtime::run_process(
      {std::filesystem::canonical("/proc/self/exe"), name, "--out", report_path}, settings);
  std::ifstream file(report_path);
  const std::string report(std::istreambuf_iterator<char>(file), {});
  // A name that matches no case must not pass.
  if (report.find("All tests passed") == std::string::npos) result.succeeded = false;
  if (!result.succeeded) result.output += "\nthe child failed:\n" + report;
  return result;
}

Verdict passes_quietly(const std::string& name, std::vector<std::string> settings) {
  return {run_child(name, std::move(settings)).output};
}

}  // namespace lazuli::test
