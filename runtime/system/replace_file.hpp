// Saving a file, so that a reader sees the old one or the new one, and never a part of either.
#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "runtime/system/descriptor.hpp"

namespace lazuli::runtime {

/// Throws a `std::system_error`, or a `FileError` whose message is the cause alone.
void replace_file(const std::filesystem::path& path, std::string_view contents);
/// The same, with contents that `write` puts into a new file, whose name it is told.
void replace_file(
    const std::filesystem::path& path,
    const std::function<void(const Descriptor&, const std::filesystem::path&)>& write);

/// Throws if the process may not write so large a file, which would otherwise end it with a signal.
void check_file_size(std::size_t bytes);

}  // namespace lazuli::runtime
