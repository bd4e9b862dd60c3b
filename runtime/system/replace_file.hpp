// Saving a file, so that a reader sees the old one or the new one, and never a part of either.
#pragma once

#include <filesystem>
#include <string_view>

namespace lazuli::runtime {

/// Throws a `std::system_error`, or a `FileError` whose message is the cause alone.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace lazuli::runtime
