#include "graph/tape.hpp"

#include <algorithm>
#include <bit>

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
  pending_.assign(1, root);
  while (!pending_.empty()) {
    Node* node = pending_.back();
    const auto unvisited = std::find_if(node->inputs.begin(), node->inputs.end(), [](Node* input) {
      return input != nullptr && input->position < 0;
    });
    if (unvisited != node->inputs.end()) {
      pending_.push_back(*unvisited);
    } else {
      append(node);
      pending_.pop_back();
    }
  }
}

void Tape::append(Node* node) {
  Entry entry{node, {-1, -1, -1}, 0, 0, node->is_evaluated(), false, false};
  for (int i = 0; i < max_inputs && node->inputs[i] != nullptr; ++i) {
    entry.inputs[i] = node->inputs[i]->position;
    ++entries_[entry.inputs[i]].readers;
  }
  entries_.push_back(entry);
  node->position = static_cast<std::int32_t>(entries_.size()) - 1;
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
  static const Operation leaf_operation;
  key_.clear();
  for (const Entry& entry : entries_) {
    const Operation& operation = entry.node->operation;
    const Operation& what = entry.is_leaf ? leaf_operation : operation;
    const auto rank = static_cast<std::uint8_t>(operation.rank());
    std::array<std::uint64_t, most_words> words;  // NOLINT: only what is written is read
    std::uint64_t* word = words.data();
    *word++ = std::bit_cast<std::uint64_t>(std::array{code(what.kind), what.op,
                                                      code(operation.dtype), what.flags, what.arity,
                                                      what.axes, rank, entry.marks});
    if (what.arity > 0)
      *word++ = std::bit_cast<std::uint64_t>(std::array{entry.inputs[0], entry.inputs[1]});
    if (what.arity > 2) *word++ = static_cast<std::uint64_t>(entry.inputs[2]);
    word = std::copy(operation.shape.begin(), operation.shape.end(), word);
    if (what.is(ViewOp::strided)) *word++ = std::bit_cast<std::uint64_t>(what.source);
    if (what.is(ViewOp::strided) || what.kind == Kind::update) {
      word = std::copy_n(what.steps.begin(), rank, word);
    } else if (what.kind == Kind::fft || what.kind == Kind::solver) {
      word = std::copy_n(what.steps.begin(), 3, word);
    }
    key_.insert(key_.end(), words.data(), word);
  }
}

std::size_t Tape::orphaned_bytes() const {
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) {
    if (entry.is_leaf && !is_held(entry)) bytes += entry.node->memory->bytes;
  }
  return bytes;
}

}  // namespace lazuli::graph
