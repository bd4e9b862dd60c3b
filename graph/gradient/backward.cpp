#include "graph/gradient/backward.hpp"

#include <algorithm>

#include "graph/gradient/loop_gradient.hpp"

namespace lazuli::graph {

Backward::Backward(const Program& program, Arrays inputs, const Marks& varying, const Marks& seeded,
                   Device device)
    : program_(program),
      input_count_(static_cast<TermId>(inputs.size())),
      values_(std::move(inputs)),
      is_active_(active_terms(program, varying, seeded)) {
  for (TermId id = input_count_; id < program.size(); id += result_count(program[id])) {
    const Term& term = program[id];
    const auto first = is_active_.begin() + id, last = first + result_count(term);
    if (is_counted_loop(term) && std::find(first, last, true) != last) {
      loops_[id] = std::make_shared<LoopGradient>(term, inputs_of(term, values_),
                                                  marks_of_inputs(term, is_active_),
                                                  Marks(first, last), device);
    }
    for (const Array& x : loops_.contains(id) ? loops_[id]->results()
                                              : remake(term, inputs_of(term, values_), device))
      values_.push_back(x);
  }
}

Arrays Backward::results() const {
  Arrays all;
  for (const Output& output : program_.outputs) all.push_back(values_[output.term]);
  return all;
}

Cotangents Backward::run(const Cotangents& seeds, const Collector& collect) {
  cotangents_.assign(values_.size(), {});
  for (const Output& output : program_.outputs) {
    if (const auto& seed = seeds[output.entry]; seed && is_active_[output.term])
      add(output.term, *seed);
  }
  for (TermId id = program_.size(); id-- > input_count_;) {
    if (result_index(program_[id]) == 0) pull_back(id, collect);
  }
  cotangents_.resize(static_cast<std::size_t>(input_count_));
  return std::move(cotangents_);
}

void Backward::add(TermId id, const Array& part) {
  const DType dtype = program_.dtype(id);
  const Array own =
      cast(summed_to(is_complex(dtype) ? part : real(part), program_.shape(id)), dtype);
  std::optional<Array>& total = cotangents_[id];
  total.emplace(total ? *total + own : own);
}

void Backward::pull_back(TermId id, const Collector& collect) {
  const std::optional<Term> joined = joined_windows(program_, id);
  const Term& term = joined ? *joined : program_[id];
  const auto is_taken = [&](TermId input, const Array& part) {
    return collect && input < input_count_ && collect(input, term, part);
  };
  const int count = result_count(term);
  const Cotangents own(cotangents_.begin() + id, cotangents_.begin() + id + count);
  if (std::ranges::none_of(own, [](const auto& x) { return x.has_value(); })) return;
  const bool is_gather = term.operation.is<kind::Gather>();
  if (is_gather && is_taken(term.inputs[0], own[0].value())) return;

  const Pullback at{term,
                    inputs_of(term, values_),
                    {values_.begin() + id, values_.begin() + id + count},
                    own,
                    marks_of_inputs(term, is_active_),
                    [&](int input, const Array& part) {
                      if (is_gather || !is_taken(term.inputs[input], part))
                        add(term.inputs[input], part);
                    }};
  if (loops_.contains(id)) return loops_[id]->pull_back(at);
  std::visit(
      [&](const auto& kind) {
        if constexpr (requires { kind.pull_back(at); }) {
          kind.pull_back(at);
        } else {
          refuse_gradient(term.body ? "while_loop" : kind.name());
        }
      },
      term.operation.kind);
}

}  // namespace lazuli::graph
