#include "graph/passes/lifetimes.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "graph/passes/loops.hpp"

namespace lazuli::graph {

std::vector<TermId> written_order(const Program& program) {
  std::vector<std::uint64_t> times;
  for (const Term& term : program.terms) {
    std::uint64_t time = term.made_at;
    for (const TermId input : term.inputs) time = std::max(time, times[input]);
    times.push_back(time);
  }
  return in_order_of(times);
}

std::vector<TermId> small_results_last(const RoutedProgram& program) {
  std::int64_t largest = 0;
  for (const RoutedTerm& term : program.terms) largest = std::max(largest, term.size());
  const auto is_small = [&](TermId id) {
    return program[id].size() * tuning::cached_reuse <= largest;
  };
  std::vector<bool> stays(program.terms.size());
  for (TermId id = program.size(); id-- > 0;) {
    const std::vector<TermId>& inputs = program[id].inputs;
    if (!stays[id] && is_small(id) && std::ranges::all_of(inputs, is_small) &&
        program[id].operation.fusion() < Fusion::combining_store)
      continue;
    stays[id] = true;
    for (const TermId input : inputs) stays[input] = true;
  }
  std::vector<TermId> order(program.terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.end(),
                        [&](TermId id) { return static_cast<bool>(stays[id]); });
  return order;
}

std::vector<std::size_t> Lifetimes::widths() const {
  std::vector<std::size_t> freed(bytes_.size() + 1), widths;
  std::size_t alive = 0;
  for (std::size_t id = 0; id < bytes_.size(); ++id) {
    if (last_read[id] != none) {
      alive += bytes_[id];
      freed[last_read[id]] += bytes_[id];
    }
    widths.push_back(alive -= freed[id]);
  }
  return widths;
}

Halfway halfway_state(const Program& program) {
  const std::vector<TermId> order = written_order(program);
  const Program written = reordered(program, order);
  std::vector<bool> is_value = open_terms(written);
  std::vector<TermId> values;
  for (TermId id = 0; id < written.size(); ++id) {
    const Term& term = written[id];
    is_value[id] = !is_value[id] && !term.inputs.empty() &&
                   (term.is_output() || !term.operation.is_view()) && !term.has(external);
    if (is_value[id]) values.push_back(id);
  }
  const auto count = static_cast<int>(values.size());
  if (count < 2) return {};

  // The narrowest in the middle half, and of those the nearest to the middle.
  const Lifetimes lifetimes(written, is_value);
  const std::vector<std::size_t> widths = lifetimes.widths();
  std::tuple<std::size_t, int, TermId> best{SIZE_MAX, 0, none};
  for (int done = std::max(1, count / 4); done <= count - std::max(1, count / 4); ++done)
    best = std::min(best, {widths[values[done - 1]], std::abs(2 * done - count), values[done - 1]});
  const TermId moment = std::get<2>(best);
  Halfway state{{}, widths[moment]};
  for (const TermId id : values) {
    if (lifetimes.is_alive_after(id, moment) || (id <= moment && written[id].is_output()))
      state.terms.push_back(order[id]);
  }
  return state;
}

}  // namespace lazuli::graph
