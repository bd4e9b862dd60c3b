// A library from mocks/, which a child process loads in place of the real one.
#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "graph/base/environment.hpp"
#include "runtime/cpu/compiler.hpp"
#include "tests/support/paths.hpp"

namespace lazuli::test {

class MockLibrary {
 public:
  /// Compiles `definitions` and then mocks/`source`, as one library with all of `names`.
  MockLibrary(const std::string& source, const std::string& definitions,
              const std::vector<std::string>& names) {
    std::ifstream file(source_dir() / "tests/toolkit/mocks" / source);
    const std::string text(std::istreambuf_iterator<char>(file), {});
    std::ofstream(folder_ / "mock.so") << runtime::cpu::c_compiler().compile(definitions + text);
    for (const std::string& name : names)
      std::filesystem::create_symlink("mock.so", folder_ / name);
  }

  /// Keeps the machine's own library of that name from loading.
  void hide(const std::string& name) const { std::ofstream(folder_ / name) << "no library"; }

  /// The setting that a child needs.
  std::string search_path() const {
    return "LD_LIBRARY_PATH=" + folder_.path().string() + ":" +
           graph::environment("LD_LIBRARY_PATH").value_or(folder_.path());
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace lazuli::test
