#include "graph/plan/stencils.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace lazuli::graph {
namespace {

/// Whether an index is a constant, or one variable moved by constants and border rules.
bool is_shifted_variable(const IndexTable& indices, IndexId id) {
  const IndexExpr& expr = indices[id];
  if (expr.form == IndexExpr::Form::bound) return is_shifted_variable(indices, expr.subject);
  if (expr.form != IndexExpr::Form::sum) return expr.form == IndexExpr::Form::variable;
  return expr.parts.empty() || (expr.parts.size() == 1 && expr.parts[0].second == 1 &&
                                is_shifted_variable(indices, expr.parts[0].first));
}

}  // namespace

bool is_stencil(const Space& space, std::span<const Read> reads) {
  const std::int64_t results = space.extent(space.outer());
  if (!space.rows().empty() || 2 * results < tuning::fewest_stencil_elements) return false;
  int places = 0;
  for (const Read& read : reads) {
    // A boundary condition reads only a row or a column, and the interior never needs it.
    if (space.extent(space.indices.variables(read.position)) * tuning::most_components < results)
      continue;
    ++places;
    IndexId earlier = 0;
    for (const IndexId index : read.position) {
      const VariableSet own = space.indices[index].variables;
      const bool is_transposed = own != 0 && own <= space.indices[earlier].variables;
      if (!is_shifted_variable(space.indices, index) || is_transposed) return false;
      if (own != 0) earlier = index;
    }
  }
  return places > 0 && places <= tuning::most_stencil_places;
}

InnerStencil inner_stencil(const RoutedProgram& program, TermId id) {
  InnerStencil inner;
  // Whether each term is read through a view. Readers come first, so that is known in its turn.
  std::map<TermId, bool, std::greater<>> pending{{id, false}};
  while (!pending.empty() && inner.weight <= tuning::most_weight) {
    const auto [current, is_shifted] = *pending.begin();
    pending.erase(pending.begin());
    const RoutedTerm& term = program[current];
    const bool is_view = term.operation.is_view();
    const bool is_inline = is_view || (term.operation.fusion() == Fusion::pointwise && !is_shifted);
    if (term.size() * tuning::cached_reuse < program[id].size()) continue;
    if (current != id && (term.is_stored() || !is_inline)) {
      // No thread shares a draw, whose kernel takes another form.
      inner.instructions += term.is_stored() || !term.inputs.empty() ? 0 : 2 * term.arithmetic;
      inner.weight += 1;
      continue;
    }
    inner.terms.push_back(current);
    inner.instructions += term.operation.cost().instructions;
    inner.weight += term.operation.cost().weight + (is_view ? 1 : 0);
    for (const TermId input : term.inputs) pending[input] |= is_view;
  }
  return inner;
}

InnerStencil unshared_work(const RoutedProgram& program, TermId id, std::span<const int> readers) {
  InnerStencil work{{id}};
  for (std::size_t i = 0; i < work.terms.size() && work.weight <= tuning::most_weight; ++i) {
    const RoutedTerm& term = program[work.terms[i]];
    work.instructions += term.operation.cost().instructions;
    work.weight += term.operation.cost().weight;
    for (const TermId input : term.inputs) {
      const RoutedTerm& own = program[input];
      if (own.size() == 1) continue;
      if (own.operation.is<kind::Map>() && !own.is_stored() && readers[input] == 1) {
        work.terms.push_back(input);
      } else {
        work.instructions += tuning::memory_cost;
        work.weight += tuning::access_weight;
      }
    }
  }
  return work;
}

}  // namespace lazuli::graph
