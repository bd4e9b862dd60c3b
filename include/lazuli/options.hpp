// Settings for the whole process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "lazuli/dtype.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// An operation keeps the options in force when it was written; `memory_limit` applies at once.
struct Options {
  Named _{};
  bool fuse = true;         ///< false: one kernel an op, for comparison
  bool fuse_fft = true;     ///< false: every transform is a library call
  bool fuse_random = true;  ///< false: every draw's words come from cuRAND
  bool allow_tf32 = false;  ///< lets float32 products round their operands to 11 bits
  /// `batch_size` for transforms that name none.
  std::optional<std::int64_t> fft_batch_size{};
  /// What sizes a sub-batch where no batch size is set.
  std::size_t fft_scratch_bytes = 256 << 20;
  /// Bytes for each device; past it, `OutOfMemory`.
  std::optional<std::size_t> memory_limit{};
};

Options options();
void set_options(const Options& options);

}  // namespace lazuli
#pragma GCC visibility pop
