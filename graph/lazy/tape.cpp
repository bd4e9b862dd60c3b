#include "graph/lazy/tape.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace lazuli::graph {
namespace {

/// A value this small is stored on its second computation, whatever it was computed from.
constexpr std::size_t trifling_bytes = 4 << 20;
/// Chains this long come from loops.
constexpr int long_chain = 32;
constexpr int long_view_chain = 4;

bool is_held(const Tape::Entry& entry) {
  return entry.node->references.load(std::memory_order_acquire) > entry.readers;
}

/// Whether to store a value that was not asked for, but that the program can still read.
bool is_worth_keeping(const Node& node, Occasion occasion) {
  const Kind kind = node.operation.kind;
  if (kind == Kind::reduce || kind == Kind::gemm || kind == Kind::solver) return true;
  if (!node.computed && occasion != Occasion::forced) return false;
  if (node.pinned_bytes == 0 && node.depth == 1) return false;
  const bool is_small = byte_count(node.operation) <= std::max(node.pinned_bytes, trifling_bytes);
  const bool is_carried = node.carried.load(std::memory_order_relaxed);
  if (kind == Kind::view) return is_small && is_carried && node.depth >= long_view_chain;
  return is_small || is_carried || node.depth >= long_chain;
}

std::uint8_t leaf_marks(const Tape::Entry& entry) {
  const std::shared_ptr<Memory>& memory = entry.node->memory;
  const bool is_spent =
      !is_held(entry) && !entry.is_needed_later && !memory->borrowed && memory.use_count() == 1;
  const bool is_aligned = std::bit_cast<std::uintptr_t>(memory->data) % 16 == 0;
  return static_cast<std::uint8_t>((is_spent ? donor : 0) | (is_aligned ? aligned : 0));
}

}  // namespace

void Tape::record(std::span<Node* const> roots, Occasion occasion) {
  entries_.clear();
  const auto forget_positions = [this] {
    for (const Entry& entry : entries_) entry.node->position = -1;
  };
  try {
    for (Node* root : roots) {
      if (root->is_evaluated()) continue;
      flatten(root);
      entries_[root->position].marks |=
          occasion == Occasion::external ? external | requested : requested;
    }
  } catch (...) {
    forget_positions();
    throw;
  }
  forget_positions();
  mark(occasion);
  write_key();
}

void Tape::flatten(Node* root) {
  if (root->position >= 0) return;
  pending_.clear();
  for (Node* node = root;;) {
    Node* unvisited = nullptr;
    for (Node* input : node->inputs) {
      if (input == nullptr) break;
      if (input->position >= 0) continue;
      if (input->inputs[0] != nullptr) {
        unvisited = input;
        break;
      }
      append(input);
    }
    if (unvisited != nullptr) {
      pending_.push_back(std::exchange(node, unvisited));
      continue;
    }
    append(node);
    if (pending_.empty()) return;
    node = pending_.back();
    pending_.pop_back();
  }
}

inline void Tape::append(Node* node) {
  Entry& entry = entries_.emplace_back();
  entry.node = node;
  entry.is_leaf = node->is_evaluated();
  for (int i = 0; i < max_inputs && node->inputs[i] != nullptr; ++i) {
    entry.inputs[i] = node->inputs[i]->position;
    ++entries_[entry.inputs[i]].readers;
  }
  node->position = static_cast<std::int32_t>(&entry - entries_.data());
}

void Tape::mark(Occasion occasion) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->is_leaf) {
      entry->marks = leaf_marks(*entry);
      continue;
    }
    if (entry->marks != 0) continue;
    const bool held = is_held(*entry);
    entry->is_wanted |= held;
    if (entry->is_wanted && is_worth_keeping(*entry->node, occasion)) {
      entry->marks = kept;
      continue;
    }
    if (!held && !entry->is_needed_later) continue;
    const std::int64_t count = element_count(entry->node->operation.shape);
    for (const std::int32_t position : entry->inputs) {
      if (position < 0) break;
      Entry& input = entries_[position];
      const Operation& source = input.node->operation;
      input.is_needed_later = true;
      input.is_wanted |=
          entry->is_wanted && (source.kind == Kind::solver || element_count(source.shape) == count);
    }
  }
}

void Tape::write_key() {
  constexpr std::size_t most_words = 4 + 2 * max_rank;
  if (key_.size() < entries_.size() * most_words) key_.resize(entries_.size() * most_words);
  std::uint64_t* word = key_.data();
  // Copying every axis and keeping some is quicker than copying some.
  const auto write_axes = [&word](const std::int64_t* numbers, std::size_t count) {
    std::memcpy(word, numbers, sizeof(PerAxis));
    word += count;
  };
  for (const Entry& entry : entries_) {
    const Operation& operation = entry.node->operation;
    const std::size_t rank = operation.shape.size();
    const std::uint64_t what =
        entry.is_leaf ? 0
                      : std::uint64_t{std::bit_cast<std::uint32_t>(std::array{
                            code(operation.kind), operation.op, operation.flags, operation.axes})};
    *word++ = what << 32 | (entry.is_leaf ? 0 : std::uint64_t{operation.arity} << 24) | rank << 16 |
              std::uint64_t{code(operation.dtype)} << 8 | entry.marks;
    *word++ = std::bit_cast<std::uint64_t>(std::array{entry.inputs[0], entry.inputs[1]});
    write_axes(operation.shape.begin(), rank);
    if (entry.is_leaf) continue;
    if (operation.kind == Kind::map) {
      if (operation.arity > 2) *word++ = static_cast<std::uint64_t>(entry.inputs[2]);
    } else if (operation.is(ViewOp::strided) || operation.kind == Kind::update) {
      *word++ = std::bit_cast<std::uint64_t>(operation.source);
      write_axes(operation.steps.data(), rank);
    } else if (operation.kind == Kind::fft || operation.kind == Kind::solver) {
      write_axes(operation.steps.data(), 3);
    }
  }
  key_length_ = static_cast<std::size_t>(word - key_.data());
}

std::size_t Tape::orphaned_bytes() const {
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) {
    if (entry.is_leaf && !is_held(entry)) bytes += entry.node->memory->bytes;
  }
  return bytes;
}

}  // namespace lazuli::graph
