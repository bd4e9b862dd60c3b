#include "graph/lazy/trace.hpp"

#include <algorithm>

namespace lazuli::graph {
namespace {

constinit thread_local int open_traces = 0;

}  // namespace

bool is_tracing() { return open_traces > 0; }

// Nothing runs on the device, so any will do. The first is the CPU, which is always there.
Trace::Trace() : device_(detail::Access::device(0)) { ++open_traces; }

Trace::~Trace() { --open_traces; }

Array Trace::placeholder(TermId term, const Operation& operation) {
  const Array& x = held_.emplace_back(
      finish(new Node(kind::Buffer{}, operation.dtype, operation.shape, default_device())));
  terms_[node_of(x)] = term;
  return x;
}

TermId Trace::term_of(const Array& x, const std::function<TermId(Term)>& add) {
  held_.push_back(x);
  const auto has_term = [this](const Node* node) { return terms_.contains(node); };
  for (std::vector<const Node*> path{node_of(x)}; !has_term(path[0]);) {
    const Node& node = *path.back();
    LAZULI_CHECK(!node.is_evaluated(), "a traced value reads an evaluated array");
    const auto next = std::find_if_not(node.inputs.begin(), node.inputs.end(), has_term);
    if (next != node.inputs.end()) {
      path.push_back(*next);
      continue;
    }
    Term term{.operation = node.operation, .values = node.values};
    for (const Node* input : node.inputs) term.inputs.push_back(terms_[input]);
    terms_[&node] = add(std::move(term));
    if (path.size() > 1) path.pop_back();
  }
  return terms_[node_of(x)];
}

}  // namespace lazuli::graph
