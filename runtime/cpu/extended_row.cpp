#include "runtime/cpu/extended_row.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "graph/kinds/border.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::Border;
using graph::Stretch;

template <std::size_t Width>
void copy_stretch(void* to, const void* row, const Stretch& stretch) {
  using Element = std::array<std::byte, Width>;
  const Element* const from = static_cast<const Element*>(row) + stretch.start;
  auto* const out = static_cast<Element*>(to);
  if (stretch.step == 1) {
    std::copy_n(from, stretch.length, out);
  } else if (stretch.step == 0) {
    std::fill_n(out, stretch.length, Element(*from));
  } else {
    std::reverse_copy(from + 1 - stretch.length, from + 1, out);
  }
}

}  // namespace

const void* fetch(int rule, int width, void* spare, const void* row, long long extent,
                  long long first, long long count) {
  constexpr std::array copies = {copy_stretch<1>, copy_stretch<2>, copy_stretch<4>, copy_stretch<8>,
                                 copy_stretch<16>};
  const auto copy = copies.at(std::countr_zero(static_cast<unsigned>(width)));
  for (std::int64_t done = 0; done < count;) {
    Stretch stretch = stretch_at(static_cast<Border>(rule), first + done, extent);
    stretch.length = std::min<std::int64_t>(stretch.length, count - done);
    if (stretch.length == count && stretch.step == 1)
      return static_cast<const std::byte*>(row) + stretch.start * width;
    copy(static_cast<std::byte*>(spare) + done * width, row, stretch);
    done += stretch.length;
  }
  return spare;
}

}  // namespace lazuli::runtime::cpu
