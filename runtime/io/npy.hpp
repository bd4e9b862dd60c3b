// An array to and from the bytes of a .npy file, wherever they are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "lazuli/array.hpp"

namespace lazuli::runtime::npy {

struct Source {
  /// Gives the number of bytes that it read, which is under `bytes` only at the end.
  std::function<std::size_t(char* to, std::size_t bytes)> read;
  /// The bytes to come. A pipe has no size.
  std::optional<std::uint64_t> size{};
  /// Whether the size is only a claim, as in an archive, and so no ground for taking memory.
  bool size_is_claimed = false;
};

/// Throws a `FileError` whose message is the cause alone.
Array read_array(Source source);
/// Evaluates and waits.
std::string file_contents(const Array& x);

}  // namespace lazuli::runtime::npy
