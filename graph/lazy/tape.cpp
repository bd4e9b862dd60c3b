#include "graph/lazy/tape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/base/dtypes.hpp"
#include "graph/base/dump.hpp"
#include "graph/lazy/shifts.hpp"

namespace lazuli::graph {
namespace {

/// Whether an array, or a node that is not on the tape, refers to an entry.
bool is_held(const Tape::Entry& entry) {
  return entry.node->references.load(std::memory_order_acquire) > entry.readers;
}

bool is_costly(const Operation& operation) { return operation.reuse() >= Reuse::costly; }

std::uint8_t leaf_marks(const Tape::Entry& entry, bool held) {
  const std::shared_ptr<Memory>& memory = entry.node->memory;
  const bool is_last_use =
      !held && !entry.is_needed_later && !memory->borrowed && memory.use_count() == 1;
  const bool is_aligned = std::bit_cast<std::uintptr_t>(memory->data) % 16 == 0;
  return static_cast<std::uint8_t>((is_last_use ? donatable : 0) | (is_aligned ? aligned : 0));
}

}  // namespace

std::uint64_t Tape::first_recording() {
  static constinit std::atomic<std::uint64_t> tapes = 0;
  return tapes++ << 48;
}

// The key is the number of entries, the entries, the marks from last to first, the repeats and the
// constants.
void Tape::record(std::span<Node* const> roots, Trigger trigger) {
  flatten(roots, trigger == Trigger::eval_into ? external | requested : requested);
  *key_.data() = entries_.size();
  mark(trigger);
  repeats_.clear();
  if (costly_.size() > 1) {
    std::ranges::sort(costly_);
    if (std::ranges::adjacent_find(costly_) != costly_.end()) find_repeats();
  }
  if (!constants_.empty()) keep_small_shifts();
  if (has_product_) add_zeros();
  write_constants();
}

inline std::uint64_t* Tape::key_end(std::size_t words) {
  if (key_.size() < key_length_ + words) [[unlikely]]
    key_.resize(2 * (key_length_ + words));
  return key_.data() + key_length_;
}

[[gnu::always_inline]] inline void Tape::append(Node* node) {
  const Operation& operation = node->operation;
  const std::span<Node*> inputs = node->inputs;
  const bool is_leaf = node->is_evaluated();
  std::uint64_t* const first = key_end(most_key_words + inputs.size());
  std::uint64_t* word = is_leaf ? write_type_key(operation, first) : write_key(operation, first);
  const bool is_costly_work = !is_leaf && is_costly(operation);
  *first |= inputs.size() << 32;
  std::size_t costly_bytes = 0;
  std::uint64_t outline = is_leaf ? entries_.size() : *first;
  for (const Node* input : inputs) {
    *word++ = static_cast<std::uint64_t>(input->position);
    Entry& source = entries_[input->position];
    ++source.readers;
    costly_bytes = std::max(costly_bytes, source.costly_bytes);
    outline = mixed(outline, source.outline);
  }
  if (is_costly_work) {
    costly_.push_back(mixed(outline, hash_of({first, word - inputs.size()})));
    has_product_ |= operation.is<kind::Gemm>();
  }
  key_length_ += static_cast<std::size_t>(word - first);
  node->position = static_cast<std::int32_t>(entries_.size());
  if (!is_leaf && has_starts(operation)) constants_.push_back(node->position);
  Entry& entry = entries_.emplace_back();
  entry.node = node;
  entry.is_leaf = is_leaf;
  entry.outline = outline;
  entry.costly_bytes = is_costly_work ? byte_count(operation) : costly_bytes;
  node->recording = recording_;
}

// Depth first, with a stack of its own, since a chain may be deeper than the thread's stack.
void Tape::flatten(std::span<Node* const> roots, std::uint8_t root_marks) {
  entries_.clear();
  path_.clear();
  constants_.clear();
  key_length_ = 1;
  key_end(0);
  costly_.clear();
  has_product_ = false;
  const std::uint64_t recording = ++recording_;
  for (Node* const root : roots) {
    if (root->is_evaluated()) continue;
    for (Node* node = root; node->recording != recording;) {
      Node* deeper = nullptr;
      for (Node* input : node->inputs) {
        if (input->recording == recording) continue;
        if (!input->inputs.empty()) {
          deeper = input;
          break;
        }
        append(input);
      }
      if (deeper != nullptr) {
        path_.push_back(std::exchange(node, deeper));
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
  large_values_kept_ = {};
  std::uint64_t* const first = key_end(entries_.size());
  std::uint64_t* word = first;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const Node& node = *entry->node;
    const bool held = is_held(*entry);
    if (!held && !entry->is_needed_later && !entry->is_leaf && entry->marks == 0) continue;
    entry->is_wanted |= held;
    if (entry->is_leaf) {
      entry->marks = leaf_marks(*entry, held);
    } else if (entry->marks == 0 && entry->is_wanted &&
               is_worth_keeping(node, entry->costly_bytes, trigger)) {
      entry->marks = kept;
      if (is_large(node) || byte_count(node.operation) >= tuning::least_counted_bytes) {
        ++large_values_kept_.count;
        large_values_kept_.bytes += byte_count(node.operation);
      }
    }
    if (entry->marks != 0) {
      *word++ = static_cast<std::uint64_t>(node.position) << 8 | entry->marks;
    } else {
      for (const Node* source : node.inputs) {
        Entry& input = entries_[source->position];
        input.is_needed_later = true;
        input.is_wanted |= entry->is_wanted && (stands_for_input(node, *source) ||
                                                (node.computed && input.costly_bytes != 0));
      }
    }
  }
  key_length_ += static_cast<std::size_t>(word - first);
}

// Only costly repeats go into the key. Otherwise `a * x + b * x` would need a new plan, and a new
// kernel, on the day that a and b happen to be equal.
void Tape::find_repeats() {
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
    // The top bit tells a repeat from a mark.
    *key_end(1) = std::uint64_t{1} << 63 | static_cast<std::uint64_t>(id) << 32 | first_equal_[id];
    ++key_length_;
  }
}

void Tape::keep_small_shifts() {
  int small = 0, components = 0;
  bool has_update = false;
  std::erase_if(constants_, [&](int id) {
    const Shift shift = shift_of(*entries_[id].node);
    small += shift == Shift::small ? 1 : 0;
    components += shift == Shift::component ? 1 : 0;
    has_update |= shift == Shift::edge && entries_[id].node->operation.is<kind::Update>();
    return shift == Shift::other;
  });
  if (small < 2 && !(components >= 2 && has_update)) constants_.clear();
}

/// A product's epilogue depends on which scalars are zero: see graph/kinds/epilogue.cpp.
void Tape::add_zeros() {
  for (const Entry& entry : entries_) {
    const Operation& operation = entry.node->operation;
    if (entry.is_leaf || !operation.is<kind::Scalar>() || !is_float(operation.dtype)) continue;
    const auto bits = static_cast<std::uint64_t>(entry.node->values[0]);
    const std::uint64_t without_sign = bits << (65 - 8 * itemsize(operation.dtype));
    if (without_sign == 0) constants_.push_back(entry.node->position);
  }
}

inline void Tape::write_constants() {
  for (const int id : constants_) {
    std::uint64_t* word = key_end(1 + max_rank);
    *word++ = std::uint64_t{1} << 62 | static_cast<std::uint64_t>(id);
    std::ranges::copy(entries_[id].node->values, word);
    key_length_ += 1 + max_rank;
  }
}

Program Tape::program() const {
  Program program;
  program.terms.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    const Operation& operation = entry.node->operation;
    Term term{.operation = operation, .origin = program.size(), .marks = entry.marks};
    term.made_at = entry.node->made_at;
    if (entry.is_leaf) term.operation = {kind::Buffer{}, operation.dtype, operation.shape};
    for (const Node* input : entry.node->inputs) term.inputs.push_back(input->position);
    if (term.is_output()) program.outputs.push_back({term.origin, term.origin});
    program.terms.push_back(std::move(term));
  }
  for (const int id : constants_) {
    program[id].origin = none;
    program[id].values = entries_[id].node->values;
  }
  for (const Repeat& repeat : repeats_) program[repeat.entry].same_as = repeat.first;
  return checked("tape", std::move(program));
}

std::vector<std::int32_t> Tape::depths(std::span<Node* const> roots) {
  flatten(roots, requested);
  std::vector<std::int32_t> depths(entries_.size());
  for (const Entry& entry : entries_) {
    std::int32_t& own = depths[entry.node->position];
    own = entry.is_leaf ? 0 : 1;
    for (const Node* input : entry.node->inputs) own = std::max(own, depths[input->position] + 1);
  }
  return depths;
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
