#include "graph/gradient/activity.hpp"

#include <algorithm>
#include <functional>

#include "graph/passes/subgraph.hpp"

namespace lazuli::graph {
namespace {

bool passes_gradient(const Operation& operation) {
  const auto* map = std::get_if<kind::Map>(&operation.kind);
  return is_inexact(operation.dtype) && (map == nullptr || map->op != Op::stop_gradient);
}

bool has_mark(const Marks& marks) { return std::ranges::count(marks, true) > 0; }

Marks marked_in_both(Marks first, const Marks& second) {
  std::transform(first.begin(), first.end(), second.begin(), first.begin(), std::logical_and());
  return first;
}

Marks varying_terms(const Program& program, Marks marks);
Marks wanted_terms(const Program& program, const Marks& outputs);

Marks varying_states(const Term& loop, Marks inputs) {
  const int states = result_count(loop);
  inputs.insert(inputs.begin() + states, false);  // the turn
  for (Marks before; before != inputs;) {
    const Marks terms = varying_terms(*loop.body, before = inputs);
    for (const Output& next : loop.body->outputs)
      inputs[next.entry] = inputs[next.entry] || terms[next.term];
  }
  inputs.resize(static_cast<std::size_t>(states));
  return inputs;
}

/// Of a loop's inputs, which start with its states.
Marks wanted_inputs(const Term& loop, Marks states) {
  Marks terms;
  for (Marks before; before != states;) {
    terms = wanted_terms(*loop.body, before = states);
    for (std::size_t i = 0; i < states.size(); ++i) states[i] = states[i] || terms[i];
  }
  for (std::size_t i = states.size(); i < loop.inputs.size(); ++i) states.push_back(terms[i + 1]);
  return states;
}

Marks varying_terms(const Program& program, Marks marks) {
  while (std::ssize(marks) < program.size()) {
    const Term& term = program.terms[marks.size()];
    const auto varies = [&](TermId input) { return marks[input]; };
    const bool depends = std::ranges::any_of(term.inputs, varies);
    const Marks states = depends && is_counted_loop(term)
                             ? varying_states(term, marks_of_inputs(term, marks))
                             : Marks{};
    for (int i = 0, count = result_count(term); i < count; ++i) {
      marks.push_back((states.empty() ? depends : states[i]) &&
                      passes_gradient(program.terms[marks.size()].operation));
    }
  }
  return marks;
}

Marks wanted_terms(const Program& program, const Marks& outputs) {
  Marks marks(program.terms.size());
  for (const Output& output : program.outputs)
    marks[output.term] = marks[output.term] || outputs[output.entry];
  for (TermId id = program.size(); id-- > 0;) {
    const Term& term = program[id];
    marks[id] = marks[id] && passes_gradient(term.operation);
    if (result_index(term) != 0) continue;
    const Marks results(marks.begin() + id, marks.begin() + id + result_count(term));
    if (!has_mark(results)) continue;
    const Marks inputs = is_counted_loop(term) ? wanted_inputs(term, results) : Marks{};
    for (std::size_t i = 0; i < term.inputs.size(); ++i)
      marks[term.inputs[i]] = marks[term.inputs[i]] || inputs.empty() || inputs[i];
  }
  return marks;
}

}  // namespace

bool is_counted_loop(const Term& term) {
  return term.body && !term.operation.as<kind::Loop>().may_stop;
}

Marks marks_of_inputs(const Term& term, const Marks& marks) {
  Marks own;
  for (const TermId input : term.inputs) own.push_back(marks[input]);
  return own;
}

Marks active_terms(const Program& program, const Marks& varying_inputs,
                   const Marks& wanted_outputs) {
  Marks varying = varying_terms(program, varying_inputs);
  // Elsewhere, what no result depends on gets no cotangent, and so costs nothing.
  if (std::ranges::none_of(program.terms, is_counted_loop)) return varying;
  return marked_in_both(std::move(varying), wanted_terms(program, wanted_outputs));
}

Marks active_states(const Term& loop, const Marks& varying_inputs, const Marks& wanted_results) {
  return marked_in_both(varying_states(loop, varying_inputs), wanted_inputs(loop, wanted_results));
}

}  // namespace lazuli::graph
