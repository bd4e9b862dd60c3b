#include "graph/lazy/irregular.hpp"

#include <algorithm>
#include <set>

namespace lazuli::graph {
namespace {

/// Past this many loops or stretches, all are forgotten.
constexpr std::size_t most_remembered = 1024;

bool ends_statement(const Tape::Entry& entry) {
  const Node& node = *entry.node;
  return !entry.is_leaf && !node.inputs.empty() && !node.is_open() &&
         (entry.marks & external) == 0 && node.is_loop_carried() &&
         byte_count(node.operation) <= std::max(node.pinned_bytes, tuning::small_value_bytes);
}

/// A hash of each different statement.
std::vector<std::uint64_t> statements_of(const Tape& tape) {
  std::set<std::uint64_t> statements;
  std::vector<std::uint64_t> as_operand, words;
  for (const Tape::Entry& entry : tape.entries()) {
    words.resize(most_key_words);
    words.resize(
        static_cast<std::size_t>(write_key(entry.node->operation, words.data()) - words.data()));
    for (const Node* input : entry.node->inputs) words.push_back(as_operand[input->position]);
    if (ends_statement(entry)) statements.insert(hash_of(words));
    as_operand.push_back(entry.is_leaf || ends_statement(entry) ? 0 : hash_of(words));
  }
  return {statements.begin(), statements.end()};
}

}  // namespace

bool IrregularLoops::should_step_short(const Tape& tape) {
  if (plans_of_statement_.size() >= most_remembered) plans_of_statement_.clear();
  if (sightings_of_key_.size() == most_remembered) sightings_of_key_.clear();
  bool are_all_known = true;
  for (const std::uint64_t statement : statements_of(tape)) {
    int& plans = plans_of_statement_[statement];
    are_all_known = are_all_known && plans == tuning::plans_for_statement;
    plans = std::min(plans + 1, tuning::plans_for_statement);
  }
  return are_all_known && ++sightings_of_key_[hash_of(tape.key())] < tuning::sightings_before_plan;
}

bool IrregularLoops::should_step(const Tape& tape, Trigger trigger) {
  const std::ptrdiff_t count = std::ranges::count_if(tape.entries(), ends_statement);
  if (count < tuning::least_loop_depth)
    return count > 1 && trigger == Trigger::policy && should_step_short(tape);
  const std::vector<std::uint64_t> statements = statements_of(tape);
  if (2 * std::ssize(statements) > count) return false;

  if (plans_of_loop_.size() == most_remembered) plans_of_loop_.clear();
  if (stepped_keys_.size() == most_remembered) stepped_keys_.clear();
  if (int& plans = plans_of_loop_[hash_of(statements)]; plans < tuning::plans_for_loop) {
    ++plans;
    return false;
  }
  return stepped_keys_.insert(hash_of(tape.key())).second;
}

std::vector<int> steps_of(const Tape& tape) {
  std::vector<int> steps;
  for (const Tape::Entry& entry : tape.entries()) {
    const bool is_result = !entry.is_leaf && entry.marks != 0 && (entry.marks & external) == 0;
    if (is_result || ends_statement(entry)) steps.push_back(entry.node->position);
  }
  std::ranges::sort(steps, {}, [&](int id) { return tape.entries()[id].node->made_at; });
  return steps;
}

}  // namespace lazuli::graph
