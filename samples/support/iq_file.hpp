// Reading a radio recording a block at a time: SigMF, or raw pairs of I and Q.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "lazuli/array.hpp"

namespace sample {

struct IqSource {
  double rate = 0;  ///< samples a second
  std::int64_t size = 0;
  /// As complex64. The range of an integer type becomes -1 to 1.
  std::function<lazuli::Array(std::int64_t first, std::int64_t count)> read;
  /// The files that make up the recording.
  std::vector<std::filesystem::path> files{};
};

/// `format` is a SigMF type such as cu8 or ci16_le. It and `rate` override what the metadata or the
/// file's extension says, unless they are empty and 0.
IqSource open_iq(const std::filesystem::path& path, std::string format, double rate);

}  // namespace sample
