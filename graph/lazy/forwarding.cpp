#include "graph/lazy/forwarding.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "graph/lazy/seam.hpp"
#include "graph/lazy/trace.hpp"

namespace lazuli::graph {
namespace {

bool is_lazy_update(const Node& node) {
  return node.operation.is<kind::Update>() && !node.is_evaluated();
}

/// The value of a recent update that holds all of the view, and the view's start in that.
std::optional<std::pair<Array, PerAxis>> find_assigned(const Node* update, const Slicing& view) {
  const std::span sources(view.source.data(), view.shape.size());
  const seam::LockedTape locked = seam::lock_tape(update->device);
  for (int age = 0; age < tuning::most_forwarded_age && is_lazy_update(*update); ++age) {
    Node* const value = update->inputs[1];
    PerAxis start = view.start;
    bool is_same_place = true;
    for (int axis = 0; axis < update->operation.rank(); ++axis) {
      if (!has_axis(update->operation.as<kind::Update>().region.started, axis)) continue;
      if (value->operation.shape[axis] != 1 || std::ranges::count(sources, axis) != 0) return {};
      is_same_place &= std::exchange(start[axis], 0) == update->values[axis];
    }
    if (is_same_place) return std::pair(detail::Access::share(value), start);
    update = update->inputs[0];
  }
  return {};
}

}  // namespace

Array forwarded(const Array& x, const Slicing& view) {
  // The lazy policy is about to cut a deep chain here, and the planner's traces run under the lock.
  if (!is_lazy_update(*node_of(x)) || node_of(x)->depth >= tuning::depth_limit || is_tracing())
    return strided(x, view);
  const auto assigned = find_assigned(node_of(x), view);
  if (!assigned) return strided(x, view);
  return strided(assigned->first, {view.shape, view.source, view.step, assigned->second});
}

}  // namespace lazuli::graph
