#include "graph/plan/segments.hpp"

#include <algorithm>

#include "graph/passes/lifetimes.hpp"

namespace lazuli::graph {

void cut_into_segments(RoutedProgram& program) {
  std::vector<bool> is_value;
  std::vector<int> weight_through;
  int weight = 0;
  for (const RoutedTerm& term : program.terms) {
    is_value.push_back(!term.inputs.empty() && (term.is_stored() || !term.operation.is_view()));
    const bool is_long_draw = term.operation.is<kind::Random>() && term.size() >= tuning::long_draw;
    const int factor = is_long_draw ? 2 : 1;
    weight += term.is_stored() ? tuning::access_weight : factor * term.operation.cost().weight;
    weight_through.push_back(weight);
  }
  // What lives through a whole segment, such as a mask, is left to be stored or recomputed by its
  // cost.
  Lifetimes lifetimes(program, is_value);
  for (TermId id = 0; id < program.size(); ++id) {
    const TermId last = std::clamp(lifetimes.last_read[id], id, program.size() - 1);
    if (weight_through[last] - weight_through[id] > tuning::segment_weight) lifetimes.ignore(id);
  }
  const std::vector<std::size_t> widths = lifetimes.widths();

  for (int done = 0; weight - done > tuning::segment_weight;) {
    const auto after = [&](int more) {
      return static_cast<TermId>(std::ranges::upper_bound(weight_through, done + more) -
                                 weight_through.begin());
    };
    TermId last = after(tuning::segment_weight / 2);
    for (TermId id = last; id < after(tuning::segment_weight); ++id) {
      if (is_value[id] && (widths[id] <= widths[last] || !is_value[last])) last = id;
    }
    for (TermId id = last;
         id >= 0 && weight_through[last] - weight_through[id] <= tuning::segment_weight; --id) {
      if (lifetimes.is_alive_after(id, last)) program.store(id, Reason::end_of_segment);
    }
    program[last].ends_segment = true;
    done = weight_through[last];
  }
}

}  // namespace lazuli::graph
