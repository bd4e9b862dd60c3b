// An array to and from the bytes of a .npy file, wherever they are kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "lazuli/array.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/pieces/box.hpp"
#include "runtime/system/descriptor.hpp"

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
/// Writes `x` where it lies in the file of a larger array, or of itself. Throws
/// `std::system_error`.
void write_box(const Descriptor& file, const Array& x, const Box& box, bool with_header);

/// Reads up to the first element.
Header read_header(Source source);

}  // namespace lazuli::runtime::npy
