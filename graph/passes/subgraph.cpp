#include "graph/passes/subgraph.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/lazy/primitives.hpp"
#include "graph/lazy/seam.hpp"
#include "graph/ops/loops.hpp"

namespace lazuli::graph {
namespace {

using detail::Access;

bool has_several_results(const Operation& operation) {
  return operation.is<kind::Loop>() || operation.is<kind::Solver>();
}

class Extractor {
 public:
  /// With no parameters, it takes in all that is lazy.
  explicit Extractor(const Arrays& parameters) : parameters_(parameters) {
    for (const Array& x : parameters) {
      if (!x.is_evaluated()) oldest_ = std::min(oldest_, node_of(x)->made_at);
      visits_[node_of(x)].is_inside = !x.is_evaluated();
    }
  }

  Subgraph run(const Arrays& results, Arrays* originals) {
    for (const Array& x : results) visit(node_of(x));
    for (const Array& x : parameters_) add_buffer(node_of(x));
    for (Node* node : order_) {
      for (Node* input : visits_[node].inputs) capture(input);
    }
    for (const Array& x : results) capture(node_of(x));
    for (Node* node : order_) add(node);
    for (const Array& x : results) {
      auto& outputs = made_.program.outputs;
      outputs.push_back({static_cast<int>(outputs.size()), visits_[node_of(x)].term});
    }
    if (originals != nullptr) list(*originals);
    return std::move(made_);
  }

 private:
  struct Visit {
    std::vector<Node*> inputs;
    std::shared_ptr<Subgraph> body;
    bool is_inside = false;
    TermId term = none;
  };

  /// With parameters no lock is held, so only open nodes are looked into: nothing can evaluate
  /// them.
  bool may_be_inside(const Node& node) const {
    return parameters_.empty() ? !node.is_evaluated() : node.is_open() && node.made_at > oldest_;
  }

  void open(Node* node) {
    Visit& visit = visits_[node];
    if (!may_be_inside(*node)) return;
    visit.inputs.assign(node->inputs.begin(), node->inputs.end());
    if (!node->operation.is<kind::Loop>()) return;
    const auto states = static_cast<std::size_t>(node->operation.as<kind::Loop>().states);
    Arrays placeholders, next;
    for (std::size_t i = states; i < visit.inputs.size(); ++i)
      (i <= 2 * states ? placeholders : next).push_back(Access::share(visit.inputs[i]));
    visit.body = std::make_shared<Subgraph>(extract(placeholders, next));
    visit.inputs.resize(states);
    for (const Array& x : visit.body->captured) visit.inputs.push_back(node_of(x));
    visit.body->captured.clear();
  }

  void visit(Node* root) {
    if (visits_.contains(root)) return;
    open(root);
    for (std::vector<std::pair<Node*, std::size_t>> path{{root, 0}}; !path.empty();) {
      auto& [node, next] = path.back();
      Visit& own = visits_[node];
      if (next < own.inputs.size()) {
        Node* const input = own.inputs[next++];
        if (visits_.contains(input)) continue;
        open(input);
        path.emplace_back(input, 0);
        continue;
      }
      const auto is_inside = [this](Node* input) { return visits_[input].is_inside; };
      own.is_inside =
          parameters_.empty() ? may_be_inside(*node) : std::ranges::any_of(own.inputs, is_inside);
      if (own.is_inside) order_.push_back(node);
      path.pop_back();
    }
  }

  void add_buffer(Node* node) {
    Program& program = made_.program;
    visits_[node].term = program.size();
    program.terms.push_back(
        {.operation = {kind::Buffer{}, node->operation.dtype, node->operation.shape}});
  }

  void capture(Node* node) {
    if (visits_[node].is_inside || visits_[node].term != none) return;
    add_buffer(node);
    made_.captured.push_back(Access::share(node));
  }

  void add(Node* node) {
    Program& program = made_.program;
    Visit& visit = visits_[node];
    Term term{.operation = node->operation, .values = node->values};
    for (Node* input : visit.inputs) term.inputs.push_back(visits_[input].term);
    if (term.operation.is<kind::Result>() &&
        has_several_results(program[term.inputs[0]].operation)) {
      visit.term = term.inputs[0] + static_cast<int>(term.operation.as<kind::Result>().index);
      return;
    }
    visit.term = program.size();
    if (!has_several_results(term.operation)) return program.terms.push_back(std::move(term));
    if (visit.body) term.body = {visit.body, &visit.body->program};
    for (int i = 0; i < result_count(term); ++i) {
      const ResultType type = result_type(term, i);
      term.operation.dtype = type.dtype;
      term.operation.shape = type.shape;
      term.values[1] = i;
      program.terms.push_back(term);
    }
  }

  static ResultType result_type(const Term& term, int i) {
    if (term.body == nullptr) return term.operation.as<kind::Solver>().results().at(i);
    const auto& loop = term.operation.as<kind::Loop>();
    const Shape& shape = term.body->shape(i);
    return {term.body->dtype(i), i < loop.stacked ? spliced(shape, 0, 0, {loop.height}) : shape};
  }

  void list(Arrays& originals) const {
    originals.resize(made_.program.terms.size());
    for (const auto& [node, visit] : visits_) {
      const bool is_block = visit.is_inside && has_several_results(node->operation) &&
                            result_count(made_.program[visit.term]) > 1;
      if (visit.term != none && !is_block) originals[visit.term] = Access::share(node);
    }
  }

  const Arrays& parameters_;
  std::uint64_t oldest_ = UINT64_MAX;
  std::unordered_map<Node*, Visit> visits_;
  std::vector<Node*> order_;  // of those inside, each after its inputs
  Subgraph made_;
};

Arrays remake_loop(const Term& term, const Arrays& inputs, Device device) {
  const auto& loop = term.operation.as<kind::Loop>();
  const auto captured = inputs.begin() + loop.states;
  const auto step = [&](const Array& turn, Arrays state) {
    state.push_back(turn);
    state.insert(state.end(), captured, inputs.end());
    Next next{replay(*term.body, std::move(state), device)};
    if (loop.may_stop) next.goes_on = next.state.back();
    next.state.resize(static_cast<std::size_t>(loop.states));
    return next;
  };
  return make_loop("a loop", term.values[0], {inputs.begin(), captured}, step,
                   {static_cast<std::size_t>(loop.stacked), loop.is_reversed});
}

}  // namespace

Arrays Subgraph::inputs(Arrays parameters) const {
  parameters.insert(parameters.end(), captured.begin(), captured.end());
  return parameters;
}

Subgraph extract(const Arrays& parameters, const Arrays& results) {
  if (!parameters.empty()) return Extractor(parameters).run(results, nullptr);
  Subgraph all{{}, results};
  for (const Array& x : results) {
    all.program.outputs.push_back({all.program.size(), all.program.size()});
    all.program.terms.push_back({.operation = {kind::Buffer{}, x.dtype(), x.shape()}});
  }
  return all;
}

Subgraph extract_lazy(const Arrays& results, Arrays* originals) {
  const Arrays no_parameters;
  const seam::LockedTape locked = seam::lock_tape(results[0].device());
  return Extractor(no_parameters).run(results, originals);
}

int result_index(const Term& term) {
  return has_several_results(term.operation) ? static_cast<int>(term.values[1]) : 0;
}

int result_count(const Term& term) {
  if (const auto* solver = std::get_if<kind::Solver>(&term.operation.kind))
    return static_cast<int>(solver->results().size());
  return term.body ? static_cast<int>(term.operation.as<kind::Loop>().states) : 1;
}

Arrays inputs_of(const Term& term, const Arrays& values) {
  Arrays inputs;
  for (const TermId input : term.inputs) inputs.push_back(values[input]);
  return inputs;
}

Array remake_as(const Term& term, const Shape& shape, const Arrays& inputs, Device device) {
  Array x = std::visit(
      [&](const auto& kind) {
        return make_node_of_all(kind, term.operation.dtype, shape, device, inputs, term.values,
                                term.operation.flags);
      },
      term.operation.kind);
  // A compiled function round it moves each of its draws on for every call.
  if (term.operation.is<kind::RandomInLoop>())
    BodyTrace::after_draw(x, DrawPlace::block, static_cast<std::uint64_t>(term.values[1]));
  return x;
}

Arrays remake(const Term& term, const Arrays& inputs, Device device) {
  if (term.body) return remake_loop(term, inputs, device);
  if (term.operation.is<kind::Solver>())
    return make_results(term.operation.as<kind::Solver>(), {inputs.data()});
  return {remake_as(term, term.operation.shape, inputs, device)};
}

Arrays replay(const Program& program, Arrays inputs, Device device) {
  Arrays values = std::move(inputs);
  while (std::ssize(values) < program.size()) {
    const Term& term = program.terms[values.size()];
    for (Array& x : remake(term, inputs_of(term, values), device)) values.push_back(std::move(x));
  }
  Arrays results;
  for (const Output& output : program.outputs) results.push_back(values[output.term]);
  return results;
}

}  // namespace lazuli::graph
