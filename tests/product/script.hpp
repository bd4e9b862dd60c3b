// Running the scripts in python/, which hold Lazuli's files and text against NumPy's own.
#pragma once

#include <fstream>
#include <iterator>

#include "runtime/system/process.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

inline void run_script(const char* name, const char* action, const TemporaryFolder& folder) {
  const runtime::ProcessResult result = runtime::run_process(
      {python(), source_dir() / "tests/product/python" / name, action, folder.path()});
  INFO(result.output);
  REQUIRE(result.succeeded);
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace lazuli::test
