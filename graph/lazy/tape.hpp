// The tape: the unevaluated graph beneath some arrays as a list, with the key of its plan.
//
// Every evaluation records one, so this is the hot path. Recording allocates nothing once the tape
// has grown to size, and on a cache hit the tape is never turned into a `Program`.
//
// The key holds each entry's operation, inputs and marks, and which costly entries repeat earlier
// ones. It holds no pointers, so `x * 2` and `y * 3` share a plan. Of `Values` it holds only a
// stencil's shifts, the components that slices pick, and which scalars beside a product are 0.
//
// Every function here needs the device's evaluation lock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/ir/key.hpp"
#include "graph/ir/program.hpp"
#include "graph/lazy/policy.hpp"

namespace lazuli::graph {

class Tape {
 public:
  struct Entry {
    Node* node = nullptr;
    std::int32_t readers = 0;  ///< on this tape
    std::uint8_t marks = 0;
    /// The size of the largest costly value from which it is computed with cheap work alone.
    std::size_t costly_bytes = 0;
    /// A rough hash of the work beneath it, which is the same for equal values.
    std::uint64_t outline = 0;
    bool is_leaf = false;  ///< was evaluated already
    /// The program holds this value, or one that stands for it.
    bool is_wanted = false;
    /// Some value that stays lazy is computed from this one.
    bool is_needed_later = false;
  };

  /// Roots that are already evaluated are passed over.
  void record(std::span<Node* const> roots, Trigger trigger);

  /// Each after its inputs.
  const std::vector<Entry>& entries() const { return entries_; }
  bool has(const Node& node) const { return node.recording == recording_; }
  struct Kept {
    int count = 0;
    std::size_t bytes = 0;
  };
  /// The large values that it stores only because they are held.
  Kept large_values_kept() const { return large_values_kept_; }
  std::span<const std::uint64_t> key() const { return {key_.data(), key_length_}; }
  /// A term for each entry. The lock must not have been released since `record`.
  Program program() const;

  /// The evaluated memory that only the lazy work beneath `roots` keeps alive. Overwrites the tape.
  std::size_t orphaned_bytes(std::span<Node* const> roots);
  /// Overwrites the tape, and gives the longest chain of lazy work beneath each entry.
  std::vector<std::int32_t> depths(std::span<Node* const> roots);

 private:
  struct Repeat {
    int entry, first;
  };

  void flatten(std::span<Node* const> roots, std::uint8_t root_marks);
  void append(Node* node);
  void mark(Trigger trigger);
  void find_repeats();
  void keep_small_shifts();
  void add_zeros();
  void write_constants();
  /// Where the key ends, with room after it for `words` more.
  std::uint64_t* key_end(std::size_t words);

  static std::uint64_t first_recording();
  std::uint64_t recording_ = first_recording();  // no other tape uses these numbers
  std::vector<Entry> entries_;
  std::vector<Repeat> repeats_;
  // The entries whose `Values` are in the key. While the tape is flattened, all that have starts.
  std::vector<int> constants_;
  bool has_product_ = false;
  Kept large_values_kept_;
  std::vector<std::uint64_t> key_;
  std::size_t key_length_ = 0;
  // The outline of each costly entry. If they all differ, there is no need to search for repeats.
  std::vector<std::uint64_t> costly_;

  // Working space, kept for its capacity.
  std::vector<Node*> path_;
  ValueTable values_;
  std::vector<int> first_equal_, inputs_;
};

}  // namespace lazuli::graph
