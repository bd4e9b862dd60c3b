// Compiled kernels on disk, shared by the user's processes.
//
// The entries are code that will be run, so a folder or file that anyone else could have written is
// not used. An entry holds its whole key and a checksum, and appears by rename. The cache only
// saves time: every failure is a miss, which LAZULI_LOG explains.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/system/descriptor.hpp"

namespace lazuli::runtime {

class DiskCache {
 public:
  /// LAZULI_CACHE_DIR, else `lazuli` in the XDG cache folder; unset where there is no home.
  static std::optional<std::string> folder();

  /// Opens the folder, and makes it if need be.
  DiskCache();

  /// Why the cache is not used; empty if it is.
  const std::string& problem() const { return problem_; }

  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view binary) const;

 private:
  std::string open_folder();
  void trim() const;

  std::uint64_t capacity_;
  Descriptor folder_;
  std::string problem_;
};

}  // namespace lazuli::runtime
