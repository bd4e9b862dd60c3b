#include "graph/lazy/policy.hpp"

#include <algorithm>
#include <vector>

#include "graph/base/log.hpp"
#include "graph/base/options.hpp"
#include "graph/lazy/body.hpp"
#include "graph/lazy/seam.hpp"
#include "graph/lazy/tape.hpp"
#include "graph/lazy/trace.hpp"
#include "graph/lazy/watch_list.hpp"

namespace lazuli::graph {
namespace {

/// The memory that evaluating some nodes would free. `Node::pinned_bytes` is no substitute: it also
/// counts memory that the program holds anyway.
std::size_t bytes_freed_by(std::span<Node* const> roots) {
  const seam::LockedTape locked = seam::lock_tape(roots[0]->device);
  return locked.tape.orphaned_bytes(roots);
}

// Rule 1: long chains.

bool may_be_shorter(const Node& node) { return node.measured_at != evaluated_by_thread(); }

bool is_too_deep(const Node& node) {
  if (node.depth < tuning::depth_limit) return false;
  const std::size_t room =
      std::min(memory_limit(), seam::memory_bytes(node.device)) / tuning::oversized_share;
  if (byte_count(node.operation) > std::max(node.pinned_bytes, room))
    return node.depth >= tuning::oversized_depth_factor * tuning::depth_limit;
  if (node.depth >= tuning::patient_depth_factor * tuning::depth_limit) return true;
  if (!node.is_loop_carried() && node.depth < tuning::unassigned_depth_factor * tuning::depth_limit)
    return false;
  // What is left of a chain that has been cut, such as a running total, may have no cut point.
  return node.is_cut_point() || may_be_shorter(node);
}

/// Corrects the depths of a chain if most of it has been evaluated, and tells whether so. Otherwise
/// each state of a loop but the one that was cut would seem too deep in every turn.
bool correct_depths(Node* node) {
  const seam::LockedTape locked = seam::lock_tape(node->device);
  const std::vector<std::int32_t> depths = locked.tape.depths({&node, 1});
  if (!depths.empty() && depths.back() > tuning::depth_limit / 2) return false;
  for (const Tape::Entry& entry : locked.tape.entries())
    entry.node->set_depth(depths[entry.node->position], evaluated_by_thread());
  return true;
}

/// This thread's latest look that found too little to free.
struct Look {
  std::uint64_t newest_leaf = 0, good_until = 0;
};
constinit thread_local Look latest_look;

/// Whether evaluating a node would free much more memory than it takes.
bool pins_too_much(Node* node) {
  const std::size_t limit = std::max(pinned_limit(), 2 * byte_count(node->operation));
  if (node->pinned_bytes <= limit) return false;
  if (!node->is_loop_carried() && node->depth < tuning::least_loop_depth) return false;
  // A look walks the whole chain. Until more memory comes in, they grow rarer as it grows longer.
  if (node->newest_leaf == latest_look.newest_leaf && node->made_at < latest_look.good_until)
    return false;
  const seam::LockedTape locked = seam::lock_tape(node->device);
  if (locked.tape.orphaned_bytes({&node, 1}) > limit) return true;
  latest_look = {node->newest_leaf, node->made_at + locked.tape.entries().size() / 2};
  return false;
}

bool may_evaluate(const Node& node) {
  return !node.is_open() && !node.reads_file && !is_tracing() && !is_in_body();
}

// Rule 2: small results of large arrays.

// What this thread's small results have pinned since it last swept them.
constinit thread_local std::uint64_t latest_leaf = 0;
constinit thread_local std::size_t newly_pinned_bytes = 0;

bool is_small_result(const Node& node) {
  // Most nodes are maps, and no map has fewer elements than its input.
  if (node.operation.is<kind::Map>()) return false;
  const std::size_t least = tuning::least_memory_gain * byte_count(node.operation);
  const bool pins = node.pinned_bytes > tuning::least_pinned_limit && node.pinned_bytes >= least;
  // What its body reads is not among its inputs.
  if (node.operation.is<kind::Loop>()) return pins;
  return std::ranges::any_of(node.inputs, [&](const Node* input) {
    const std::size_t bytes = byte_count(input->operation);
    // In a loop, the input may yet be stored.
    return bytes >= least && (pins || (node.depth > 1 && bytes >= tuning::least_counted_bytes));
  });
}

void evaluate_if_worthwhile(std::span<Node* const> group) {
  const std::size_t freed = bytes_freed_by(group);
  std::size_t taken = 0;
  for (const Node* node : group) taken += byte_count(node->operation);
  if (freed <= std::max(tuning::least_memory_gain * taken, tuning::least_pinned_limit)) return;
  if (is_logging()) {
    log("forced", text("evaluating ", byte_size(taken), " of results, which keep ",
                       byte_size(freed), " alive"));
  }
  seam::evaluate(group);
}

/// Results of the same memory, such as `min(frame)` and `max(frame)`, are evaluated together:
/// neither frees it alone, and they share a pass over it.
void sweep_small_results(Device device) {
  const std::vector<Array> results = [device] {
    const seam::LockedTape locked = seam::lock_tape(device);
    return visit_small_results(device);
  }();
  std::vector<Node*> nodes = nodes_of(results);
  const auto by_leaf = [](const Node* a, const Node* b) { return a->newest_leaf < b->newest_leaf; };
  std::stable_sort(nodes.begin(), nodes.end(), by_leaf);
  for (auto first = nodes.begin(); first != nodes.end();) {
    const auto last = std::upper_bound(first, nodes.end(), *first, by_leaf);
    evaluate_if_worthwhile({&*first, static_cast<std::size_t>(last - first)});
    first = last;
  }
}

/// Results of different memory may share an older array, as `sum(a * b)` and `sum(a * c)` do, so
/// that no group frees it. Such arrays add up slowly. Whenever free memory has fallen by another
/// step, all the results are looked at together.
void sweep_forgotten_results(Device device) {
  static constinit thread_local std::size_t most_free = 0;
  const std::size_t free = seam::free_bytes(device), step = pinned_limit() / 2;
  most_free = std::max(most_free, free);
  if (most_free - free <= step) return;
  most_free = free;
  std::vector<Array> results;
  {
    const seam::LockedTape locked = seam::lock_tape(device);
    for (const Array& x : watched_since(device, 0)) {
      if (is_small_result(*node_of(x))) results.push_back(x);
    }
  }
  std::vector<Node*> nodes = nodes_of(results);
  if (nodes.empty() || bytes_freed_by(nodes) <= step / 2) return;
  log("forced", text("evaluating ", nodes.size(), " results, which share what they keep alive"));
  // Together they would make a program that never comes again.
  for (Node* const& node : nodes) seam::evaluate({&node, 1});
}

void count_small_result(const Node& node) {
  if (node.newest_leaf > latest_leaf) {
    latest_leaf = node.newest_leaf;
    newly_pinned_bytes += node.pinned_bytes;
  }
  limit_small_results(node.device);
}

}  // namespace

bool limit_chain(Node& node) {
  if (node.is_evaluated() || !may_evaluate(node)) return false;
  Node* const root = &node;
  const bool seems_deep = is_too_deep(node);
  const bool is_deep = seems_deep && !(may_be_shorter(node) && correct_depths(root));
  if (!is_deep && !pins_too_much(root)) return seems_deep;
  if (is_logging()) {
    log("forced", text("evaluating ", node.operation.dtype, " ", node.operation.shape, ", which ",
                       is_deep ? text("ends a chain of ", node.depth.load(), " operations")
                               : "keeps " + byte_size(node.pinned_bytes) + " alive"));
  }
  seam::evaluate({&root, 1});
  return true;
}

void limit_small_results(Device device) {
  if (newly_pinned_bytes <= pinned_limit() || is_tracing() || is_in_body()) return;
  newly_pinned_bytes = 0;
  sweep_small_results(device);
  sweep_forgotten_results(device);
}

void limit_growth(Node& node) {
  const bool may_cut =
      node.depth > tuning::depth_limit || (node.depth > 1 && node.pinned_bytes > pinned_limit());
  const bool is_small = is_small_result(node);
  const bool is_in_loop = watches_small_work && node.depth > 1;
  if ((!may_cut && !is_small && !node.is_near_large && !is_in_loop) || node.is_open() ||
      node.reads_file || is_tracing() || (is_in_body() && !BodyTrace::is_innermost_watched()))
    return;
  for (Node* input : node.inputs) {
    if (may_cut && limit_chain(*input)) estimate_growth(node);
  }
  if (is_small) count_small_result(node);
  // A short expression of middling arrays can hold little, and watching it would slow its launch.
  const bool can_hold_much = std::ranges::any_of(node.inputs, [&](const Node* input) {
    return byte_count(input->operation) >=
           pinned_limit() / tuning::watched_share / static_cast<std::size_t>(node.depth);
  });
  if (is_small || is_in_loop || (node.is_near_large && can_hold_much)) watch(node, is_small);
}

// Rule 3: held values.

bool is_worth_keeping(const Node& node, std::size_t costly_bytes, Trigger trigger) {
  if (node.is_open()) return false;
  if (node.operation.reuse() == Reuse::kept) return true;
  // Most held values are temporaries that are never read again, so the first time stores nothing.
  if (!node.computed && trigger != Trigger::policy) return false;
  if (node.pinned_bytes == 0 && node.depth == 1) return false;  // a scalar, a range or a draw
  const std::size_t bytes = byte_count(node.operation);
  // A value that is larger than the costly work beneath it leaves that to be stored instead.
  if (node.computed && bytes <= costly_bytes && bytes <= seam::free_bytes(node.device) / 2)
    return true;
  const bool is_small = bytes <= std::max(node.pinned_bytes, tuning::small_value_bytes);
  if (node.operation.is_view())
    return is_small && node.is_loop_carried() && node.depth >= tuning::long_view_chain;
  return is_small || node.is_loop_carried() || node.depth >= tuning::long_chain;
}

bool stands_for_input(const Node& reader, const Node& input) {
  return reader.operation.is<kind::Result>() ||
         element_count(input.operation.shape) == element_count(reader.operation.shape);
}

}  // namespace lazuli::graph
