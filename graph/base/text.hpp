// Text for messages, reports and generated source, unaffected by the program's locale.
#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include "lazuli/errors.hpp"
#include "lazuli/shape.hpp"

namespace lazuli::graph {

void append(std::string& out, std::string_view text);
void append(std::string& out, double number);
void append(std::string& out, DType dtype);
void append(std::string& out, const Shape& shape);
void append(std::string& out, const Axes& axes);
template <std::integral I>
void append(std::string& out, I number) {
  if constexpr (std::same_as<I, char>) {
    out += number;
  } else {
    out += std::to_string(number);
  }
}

/// The parts, one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string out;
  (append(out, parts), ...);
  return out;
}

/// Throws an `ArgumentError` that reads "operation: parts".
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(std::string_view operation,
                                                   const Parts&... parts) {
  throw ArgumentError(text(operation, ": ", parts...));
}

/// A size such as "512 B" or "1.5 MiB".
std::string byte_size(std::size_t bytes);

}  // namespace lazuli::graph
