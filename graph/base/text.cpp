#include "graph/base/text.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "graph/base/dtypes.hpp"

namespace lazuli::graph {
namespace {

template <class Range>
void append_tuple(std::string& out, const Range& numbers) {
  std::string_view separator;
  out += '(';
  for (const auto number : numbers) {
    out += text(separator, number);
    separator = ", ";
  }
  out += numbers.size() == 1 ? ",)" : ")";
}

}  // namespace

void append(std::string& out, std::string_view text) { out += text; }

void append(std::string& out, double number) {
  std::array<char, 32> digits{};
  out.append(digits.data(),
             std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
}

void append(std::string& out, DType dtype) { out += name(dtype); }

void append(std::string& out, const Shape& shape) { append_tuple(out, shape); }

void append(std::string& out, const Axes& axes) { append_tuple(out, axes); }

std::string byte_size(std::size_t bytes) {
  constexpr std::array units = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; bytes >= 1024; bytes /= 1024, ++unit) amount /= 1024;
  return text(std::round(amount * 10) / 10, " ", units[unit]);
}

}  // namespace lazuli::graph
