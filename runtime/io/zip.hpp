// Zip archives, by libzip, which is loaded on first use. A failure is a `FileError` whose message
// is the cause alone.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace lazuli::runtime::zip {

struct Entry {
  std::string name;
  /// As the archive declares it.
  std::uint64_t size;
  /// Gives the number of bytes read. The checksum is tested when a read finds nothing left.
  std::function<std::size_t(char* to, std::size_t bytes)> read;
};

void for_each_entry(const std::filesystem::path& path,
                    const std::function<void(const Entry&)>& visit);

/// The bytes of an archive of `files`, which are contents by name.
std::string pack(const std::map<std::string, std::string>& files, bool compress);

}  // namespace lazuli::runtime::zip
