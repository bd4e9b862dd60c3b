#include "graph/ir/key.hpp"

#include <algorithm>

namespace lazuli::graph {

bool operator==(const Operation& a, const Operation& b) {
  std::array<std::uint64_t, most_key_words> first, second;
  return std::equal(first.data(), write_key(a, first.data()), second.data(),
                    write_key(b, second.data()));
}

void ValueTable::reset(std::size_t count) {
  slots_.assign(std::bit_ceil(2 * count + 1), {});
  words_.clear();
}

int ValueTable::first_equal(int id, const Operation& operation, std::span<const int> inputs,
                            const Values& values) {
  const std::size_t begin = words_.size();
  std::array<std::uint64_t, most_key_words> key;
  words_.insert(words_.end(), key.data(), write_key(operation, key.data()));
  words_.insert(words_.end(), inputs.begin(), inputs.end());
  if (operation.has_values()) words_.insert(words_.end(), values.begin(), values.end());

  const std::span<const std::uint64_t> all = words_;
  const auto own = all.subspan(begin);
  for (std::size_t probe = hash_of(own) >> 32;; ++probe) {
    Slot& slot = slots_[probe & (slots_.size() - 1)];
    if (slot.id == none) slot = {id, begin, own.size()};
    if (std::ranges::equal(own, all.subspan(slot.begin, slot.size))) return slot.id;
  }
}

}  // namespace lazuli::graph
