#include "tests/support/paths.hpp"

#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>

namespace lazuli::test {

std::filesystem::path source_dir() { return LAZULI_SOURCE_DIR; }
std::filesystem::path binary_dir() { return LAZULI_BINARY_DIR; }
std::filesystem::path python() {
  // Tests may be run on another machine than the one that built them.
  return std::filesystem::exists(LAZULI_PYTHON) ? LAZULI_PYTHON : "python3";
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "lazuli-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace lazuli::test
