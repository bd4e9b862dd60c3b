// Where a test finds its files, and where it may write.
#pragma once

#include <filesystem>

namespace lazuli::test {

std::filesystem::path source_dir();
std::filesystem::path binary_dir();
/// An interpreter that has NumPy 2, SciPy and ml_dtypes.
std::filesystem::path python();

/// A new private folder, removed with all that it holds at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace lazuli::test
