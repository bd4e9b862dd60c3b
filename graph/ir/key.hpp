// An operation as a run of 64-bit words, which are equal exactly when the operations are. The plan
// cache's key is made of these. They are derived from the kind's fields, so none can be left out.
#pragma once

#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "graph/base/fields.hpp"
#include "graph/ir/operation.hpp"

namespace lazuli::graph {

/// The room that `write_key` needs.
inline constexpr std::size_t most_key_words = 1 + max_rank + sizeof(Kind) / 8;

/// Copies a value's bytes, without the padding between its fields, which may hold anything.
template <class T>
void write_bytes(const T& value, std::byte*& out) {
  if constexpr (std::has_unique_object_representations_v<T>) {
    std::memcpy(out, &value, sizeof value);
    out += sizeof value;
  } else {
    static_assert(std::is_aggregate_v<T>, "floats and pointers to data belong in Values");
    std::apply([&](const auto&... field) { (write_bytes(field, out), ...); }, fields_of(value));
  }
}

/// Writes the dtype and the shape alone, which is all that matters of an evaluated array. Both
/// this and `write_key` give the end of what they wrote, and leave the first word's top half free.
inline std::uint64_t* write_type_key(const Operation& operation, std::uint64_t* out) {
  const std::size_t rank = operation.shape.size();
  out[0] = code(operation.dtype) | rank << 8;
  // Copying every axis and keeping some is quicker than copying some.
  std::memcpy(out + 1, operation.shape.begin(), sizeof(PerAxis));
  return out + 1 + rank;
}

/// A chain of tests, since `std::visit` would call through a table and this is the hot path.
template <std::size_t I = 0>
[[gnu::always_inline]] inline std::uint64_t* write_fields(const Kind& kind, std::uint64_t* out) {
  if constexpr (I + 1 < std::variant_size_v<Kind>) {
    if (kind.index() != I) return write_fields<I + 1>(kind, out);
  }
  using K = std::variant_alternative_t<I, Kind>;
  constexpr std::size_t words = std::is_empty_v<K> ? 0 : (sizeof(K) + 7) / 8;
  const K& fields = std::get<I>(kind);
  for (std::size_t i = 0; i != words; ++i) out[i] = 0;
  auto* bytes = reinterpret_cast<std::byte*>(out);
  write_bytes(fields, bytes);
  return out + words;
}

[[gnu::always_inline]] inline std::uint64_t* write_key(const Operation& operation,
                                                       std::uint64_t* out) {
  const std::uint64_t what = operation.kind.index() << 16 | std::uint64_t{operation.flags} << 24;
  std::uint64_t* const fields = write_type_key(operation, out);
  out[0] |= what;
  return write_fields(operation.kind, fields);
}

bool operator==(const Operation& a, const Operation& b);

inline std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
}

/// Its top bits are the best mixed.
inline std::uint64_t hash_of(std::span<const std::uint64_t> words) {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words) hash = mixed(hash, word);
  return hash;
}

/// Value numbering: finds the first of several equal values. Allocates nothing once it has grown.
class ValueTable {
 public:
  /// Empties the table, and makes room for `count` values.
  void reset(std::size_t count);
  /// The id of the first value that had this operation, these inputs and, if the operation has any,
  /// these `Values`. That is `id` itself where there was none.
  int first_equal(int id, const Operation& operation, std::span<const int> inputs,
                  const Values& values);

 private:
  struct Slot {
    int id = none;
    std::size_t begin = 0, size = 0;  // in `words_`
  };
  std::vector<Slot> slots_;
  std::vector<std::uint64_t> words_;
};

}  // namespace lazuli::graph
