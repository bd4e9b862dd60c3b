// The unevaluated graph beneath some arrays, flattened, with the key under which its plan is
// cached.
//
// The key holds ops, wiring, types, shapes, steps and marks; never pointers or `Values`. Recording
// needs the device's evaluation lock, and allocates nothing once the tape has grown to size.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/lazy/node.hpp"

namespace lazuli::graph {

enum Mark : std::uint8_t {
  requested = 1,
  kept = 2,      ///< not asked for, but an array still holds it and it is worth storing
  external = 4,  ///< requested into the caller's memory
  donor = 8,     ///< a leaf that nothing will read once this tape has run
  aligned = 16,  ///< a leaf on a 16-byte boundary
};

enum class Occasion : std::uint8_t {
  asked,     ///< by the program
  forced,    ///< by the limits on growth
  external,  ///< by `eval_into`
};

class Tape {
 public:
  struct Entry {
    Node* node = nullptr;
    std::array<std::int32_t, max_inputs> inputs{-1, -1, -1};
    std::int32_t readers = 0;
    std::uint8_t marks = 0;
    bool is_leaf = false;
    /// The program can still read this value, or the same elements through lazy work.
    bool is_wanted = false;
    /// Some value that stays lazy is computed from this one.
    bool is_needed_later = false;
  };

  /// Roots that are already evaluated are passed over.
  void record(std::span<Node* const> roots, Occasion occasion);

  /// Each after its inputs.
  const std::vector<Entry>& entries() const { return entries_; }
  std::span<const std::uint64_t> key() const { return {key_.data(), key_length_}; }

  /// The evaluated memory that only this tape's nodes keep alive.
  std::size_t orphaned_bytes() const;

 private:
  void flatten(Node* root);
  void append(Node* node);
  void mark(Occasion occasion);
  void write_key();

  std::vector<Entry> entries_;
  std::vector<std::uint64_t> key_;
  std::size_t key_length_ = 0;
  std::vector<Node*> pending_;
};

}  // namespace lazuli::graph
