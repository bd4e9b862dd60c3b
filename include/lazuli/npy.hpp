// NumPy's .npy files.
#pragma once

#include <filesystem>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Loads any numeric .npy file onto the default device.
Array load_npy(const std::filesystem::path& path);
/// Evaluates, waits, and replaces the file atomically.
void save_npy(const std::filesystem::path& path, const Array& x);

}  // namespace lazuli
#pragma GCC visibility pop
