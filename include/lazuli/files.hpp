// Arrays that stay in their files. Work on them runs a piece at a time, within
// `Options::memory_limit`, so they may be far larger than memory.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

// A file's contents must not change while an array reads it. `save_npy` onto it is safe.
Array open_npy(const std::filesystem::path& path);
/// Little-endian elements from byte `offset` to the end, along one axis.
Array open_raw(const std::filesystem::path& path, DType dtype, std::int64_t offset = 0);

/// Reports on this thread's work in pieces, until the end of the scope.
class ProgressScope {
 public:
  /// `report` gets the share of an evaluation that is done, up to 1, after each piece. If it
  /// throws, the evaluation ends with that exception.
  [[nodiscard]] explicit ProgressScope(std::function<void(double)> report);
  ProgressScope(const ProgressScope&) = delete;
  ProgressScope& operator=(const ProgressScope&) = delete;
  ~ProgressScope();

 private:
  std::function<void(double)> outer_;
};

}  // namespace lazuli
#pragma GCC visibility pop
