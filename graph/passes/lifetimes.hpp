// Which values are alive at each moment of a program, whose terms are taken in order. Where few
// are, it can be cut in two at little cost.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// The terms in the order in which the user's code made them. A tape has them depth first, which
/// can leave all of one chain of a loop until after all of another.
std::vector<TermId> written_order(const Program& program);
/// The terms in order, but with the work that only finishes small results at the end. A loss's
/// partial sums can then come from a kernel of its gradient, which has the same values in
/// registers.
std::vector<TermId> small_results_last(const RoutedProgram& program);

/// The terms by their times. Those with equal times stay in order.
template <class Time>
std::vector<TermId> in_order_of(const std::vector<Time>& times) {
  std::vector<TermId> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](TermId id) { return times[id]; });
  return order;
}

template <class AnyProgram>
requires requires { &AnyProgram::terms; }
AnyProgram reordered(const AnyProgram& program, const std::vector<TermId>& order) {
  AnyProgram result;
  std::vector<TermId> moved(order.size());
  for (const TermId id : order) {
    moved[id] = result.size();
    auto& term = result.terms.emplace_back(program[id]);
    term.same_as = none;
    for (TermId& input : term.inputs) input = moved[input];
  }
  for (const Output& output : program.outputs)
    result.outputs.push_back({output.entry, moved[output.term]});
  return result;
}

class Lifetimes {
 public:
  /// `is_value` says which terms could be stored. The others, such as views, keep their inputs
  /// alive.
  template <class AnyTerm>
  Lifetimes(const TermList<AnyTerm>& program, const std::vector<bool>& is_value)
      : last_read(program.terms.size(), none), bytes_(program.terms.size()) {
    for (TermId id = program.size(); id-- > 0;) {
      const TermId read = is_value[id]              ? id
                          : program[id].is_output() ? program.size()
                                                    : last_read[id];
      for (const TermId input : program[id].inputs)
        last_read[input] = std::max(last_read[input], read);
      if (is_value[id]) bytes_[id] = byte_count(program[id].operation);
    }
  }

  /// Leaves a value out of what follows.
  void ignore(TermId id) { bytes_[id] = 0; }
  bool is_alive_after(TermId value, TermId moment) const {
    return bytes_[value] != 0 && value <= moment && moment < last_read[value];
  }
  /// For each term, the bytes that are alive once it has been computed.
  std::vector<std::size_t> widths() const;

  std::vector<TermId> last_read;

 private:
  std::vector<std::size_t> bytes_;
};

/// The state of a program about half way through. It has no terms if the program cannot be cut.
struct Halfway {
  std::vector<TermId> terms;  ///< with the outputs of the first half
  std::size_t bytes = 0;      ///< of those that the second half reads
};
Halfway halfway_state(const Program& program);

}  // namespace lazuli::graph
