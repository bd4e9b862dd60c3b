// NumPy's .npy and .npz files.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Loads any numeric .npy file onto the default device.
Array load_npy(const std::filesystem::path& path);
/// Evaluates, waits, and replaces the file atomically.
void save_npy(const std::filesystem::path& path, const Array& x);

// The same for archives of arrays by name. These need libzip when they run.
std::map<std::string, Array> load_npz(const std::filesystem::path& path);
void save_npz(const std::filesystem::path& path, const std::map<std::string, Array>& arrays);
void save_npz_compressed(const std::filesystem::path& path,
                         const std::map<std::string, Array>& arrays);

}  // namespace lazuli
#pragma GCC visibility pop
