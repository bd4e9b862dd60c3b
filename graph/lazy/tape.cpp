#include "graph/lazy/tape.hpp"

#include <bit>
#include <utility>

#include "graph/base/dump.hpp"

namespace lazuli::graph {
namespace {

/// Whether an array, or a node that is not on the tape, refers to an entry.
bool is_held(const Tape::Entry& entry) {
  return entry.node->references.load(std::memory_order_acquire) > entry.readers;
}

bool is_costly(const Operation& operation) {
  return operation.reuse() == Reuse::costly || operation.reuse() == Reuse::kept;
}

std::uint8_t leaf_marks(const Tape::Entry& entry) {
  const std::shared_ptr<Memory>& memory = entry.node->memory;
  const bool is_last_use =
      !is_held(entry) && !entry.is_needed_later && !memory->borrowed && memory.use_count() == 1;
  const bool is_aligned = std::bit_cast<std::uintptr_t>(memory->data) % 16 == 0;
  return static_cast<std::uint8_t>((is_last_use ? donatable : 0) | (is_aligned ? aligned : 0));
}

}  // namespace

void Tape::record(std::span<Node* const> roots, Trigger trigger) {
  flatten(roots, trigger == Trigger::eval_into ? external | requested : requested);
  mark(trigger);
  repeats_.clear();
  if (write_entries()) write_repeats();
}

// A node's position may be left over from an earlier tape, so it counts only if the entry agrees.
inline bool Tape::contains(const Node* node) const {
  return node->position < entries_.size() && entries_[node->position].node == node;
}

inline void Tape::append(Node* node) {
  for (const Node* input : node->inputs) ++entries_[input->position].readers;
  edges_ += node->inputs.size();
  node->position = static_cast<std::uint32_t>(entries_.size());
  Entry& entry = entries_.emplace_back();
  entry.node = node;
  entry.is_leaf = node->is_evaluated();
}

// Depth first, with a stack of its own, since a chain may be deeper than the thread's stack.
void Tape::flatten(std::span<Node* const> roots, std::uint8_t root_marks) {
  entries_.clear();
  edges_ = 0;
  path_.clear();
  for (Node* const root : roots) {
    if (root->is_evaluated()) continue;
    for (Node* node = contains(root) ? nullptr : root; node != nullptr;) {
      Node* deeper = nullptr;
      for (Node* input : node->inputs) {
        if (contains(input)) continue;
        if (!input->inputs.empty()) {
          deeper = input;
          break;
        }
        append(input);
      }
      if (deeper != nullptr) {
        path_.push_back(node);
        node = deeper;
        continue;
      }
      append(node);
      if (path_.empty()) break;
      node = path_.back();
      path_.pop_back();
    }
    entries_[root->position].marks = root_marks;
  }
}

// Readers come first, since what the program can still reach passes from them to their inputs.
void Tape::mark(Trigger trigger) {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (entry->is_leaf) {
      entry->marks = leaf_marks(*entry);
      continue;
    }
    if (entry->marks != 0) continue;
    const bool held = is_held(*entry);
    entry->is_wanted |= held;
    if (entry->is_wanted && is_worth_keeping(*entry->node, trigger)) {
      entry->marks = kept;
      continue;
    }
    if (!held && !entry->is_needed_later) continue;
    for (const Node* node : entry->node->inputs) {
      Entry& input = entries_[node->position];
      input.is_needed_later = true;
      input.is_wanted |= entry->is_wanted && stands_for_input(*entry->node, *node);
    }
  }
}

bool Tape::write_entries() {
  // An entry may add a word as a repeat.
  const std::size_t most_words = 1 + entries_.size() * (most_key_words + 1) + edges_;
  if (key_.size() < most_words) key_.resize(most_words);
  std::uint64_t* word = key_.data();
  *word++ = entries_.size();
  // The costly operations so far, each as one of 64 bits. A false alarm only costs time.
  std::uint64_t seen = 0;
  bool may_repeat = false;
  for (const Entry& entry : entries_) {
    const Node& node = *entry.node;
    std::uint64_t* const first = word;
    word = entry.is_leaf ? write_type_key(node.operation, word) : write_key(node.operation, word);
    if (!entry.is_leaf && is_costly(node.operation)) {
      const std::uint64_t bit = std::uint64_t{1} << (hash_of({first, word}) >> 58);
      may_repeat |= (seen & bit) != 0;
      seen |= bit;
    }
    *first |= std::uint64_t{entry.marks} << 32 | node.inputs.size() << 40;
    for (const Node* input : node.inputs) *word++ = input->position;
  }
  key_length_ = static_cast<std::size_t>(word - key_.data());
  return may_repeat;
}

// Only costly repeats go into the key. Otherwise `a * x + b * x` would need a new plan, and a new
// kernel, on the day that a and b happen to be equal.
void Tape::write_repeats() {
  values_.reset(entries_.size());
  first_equal_.clear();
  for (int id = 0; id < std::ssize(entries_); ++id) {
    const Node& node = *entries_[id].node;
    first_equal_.push_back(id);
    if (entries_[id].is_leaf || (entries_[id].marks & external) != 0 ||
        node.operation.reuse() == Reuse::never)
      continue;
    inputs_.clear();
    for (const Node* input : node.inputs) inputs_.push_back(first_equal_[input->position]);
    first_equal_[id] = values_.first_equal(id, node.operation, inputs_, node.values);
    if (first_equal_[id] == id || !is_costly(node.operation)) continue;
    repeats_.push_back({id, first_equal_[id]});
    key_[key_length_++] = std::bit_cast<std::uint64_t>(repeats_.back());
  }
}

Program Tape::program() const {
  Program program;
  program.terms.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const Operation& operation = entry.node->operation;
    Term term{.operation = operation, .origin = program.size(), .marks = entry.marks};
    if (entry.is_leaf) term.operation = {kind::Buffer{}, operation.dtype, operation.shape};
    for (const Node* input : entry.node->inputs)
      term.inputs.push_back(static_cast<TermId>(input->position));
    if (term.is_output()) program.outputs.push_back({term.origin, term.origin});
    program.terms.push_back(std::move(term));
  }
  for (const Repeat& repeat : repeats_) program[repeat.entry].same_as = repeat.first;
  return checked("tape", std::move(program));
}

std::size_t Tape::orphaned_bytes(std::span<Node* const> roots) {
  flatten(roots, requested);
  std::size_t bytes = 0;
  for (const Entry& entry : entries_) {
    if (entry.is_leaf && !is_held(entry)) bytes += entry.node->memory->bytes;
  }
  return bytes;
}

}  // namespace lazuli::graph
