#include "graph/kinds/windowed.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "graph/passes/route.hpp"

namespace lazuli::graph {
namespace {

/// The views and maps that lead down from an operand to memory. At a map it follows the first input
/// that is not broadcast.
std::vector<TermId> path_down(const RoutedProgram& program, TermId id) {
  std::vector<TermId> path;
  while (std::ssize(path) < tuning::route_search_steps && !program[id].is_stored()) {
    const RoutedTerm& term = program[id];
    const auto next = std::ranges::find_if(term.inputs, [&](TermId input) {
      return term.operation.is_view() ||
             (term.operation.is<kind::Map>() && program[input].size() == term.size());
    });
    if (next == term.inputs.end()) break;
    path.push_back(std::exchange(id, *next));
  }
  return path;
}

/// For two axes that walk along the same axis of the input: their pairs, over the places they
/// reach.
double overlap_of_axes(const kind::Strided& view, const Shape& shape, int first, int second) {
  const auto reach = [&](int axis) { return std::abs(view.steps[axis]) * (shape[axis] - 1); };
  const auto spacing = std::max<std::int64_t>(std::gcd(view.steps[first], view.steps[second]), 1);
  const std::int64_t places = (reach(first) + reach(second)) / spacing + 1;
  return static_cast<double>(shape[first] * shape[second]) / static_cast<double>(places);
}

/// Whether a term is a little work on windows of an array in memory. A padding does not count as
/// little, since outside a tile it is tested at each tap.
bool is_plain_filter(const RoutedProgram& program, TermId id) {
  bool has_windows = false;
  for (const TermId part : path_down(program, id)) {
    const Operation& operation = program[part].operation;
    if (operation.is<kind::Extend>() || (has_windows && !operation.is_view())) return false;
    has_windows |= window_axes(program[part]) > 0;
    if (has_windows && program[program[part].inputs[0]].is_stored())
      return program[id].arithmetic <= tuning::cheap_lookup;
  }
  return false;
}

/// Whether all that reads the current term is a reduction over its windows, with work for tiles.
bool is_only_filtered(const Router& router) {
  bool has_windows = false;
  TermId id = router.id();
  for (int steps = 0; steps < tuning::route_search_steps; ++steps) {
    const Term& term = router.written[id];
    if (term.is_output() || router.readers(id).size() != 1) return false;
    has_windows |= window_axes(term) > 0;
    id = router.readers(id)[0];
    const Operation& reader = router.written[id].operation;
    if (!reader.is_view() && !reader.is<kind::Map>()) {
      return has_windows && reader.is<kind::Reduce>() &&
             term.size() >= tuning::tiled_terms_per_processor * router.target.processors;
    }
  }
  return false;
}

}  // namespace

int window_axes(const Term& term) {
  const auto* view = std::get_if<kind::Strided>(&term.operation.kind);
  int count = 0;
  for (int axis = 0; view != nullptr && axis < term.operation.rank(); ++axis) {
    const auto* const own = view->source.begin() + axis;
    count += *own != no_axis && std::find(view->source.begin(), own, *own) != own ? 1 : 0;
  }
  return count;
}

bool is_first_of_two_filters(const Router& router) {
  return is_plain_filter(router.routed(), router.input(0)) && is_only_filtered(router);
}

double window_overlap(const RoutedProgram& program, TermId operand) {
  double overlap = 1;
  for (const TermId id : path_down(program, operand)) {
    const auto* strided = std::get_if<kind::Strided>(&program[id].operation.kind);
    for (int i = 0; strided != nullptr && i < program[id].operation.rank(); ++i) {
      for (int j = 0; j < i; ++j) {
        if (strided->source[i] != no_axis && strided->source[i] == strided->source[j])
          overlap *= overlap_of_axes(*strided, program.shape(id), i, j);
      }
    }
  }
  return overlap;
}

Shape axes_before_reshape(const RoutedProgram& program, TermId operand, std::int64_t extent) {
  for (const TermId id : path_down(program, operand)) {
    if (!program[id].operation.is<kind::Reshape>()) continue;
    const Shape &after = program.shape(id), &before = program.shape(program[id].inputs[0]);
    const PerAxis strides_after = dense_strides(after), strides_before = dense_strides(before);
    for (int axis = 0; axis < std::ssize(after); ++axis) {
      if (after[axis] != extent) continue;
      Shape axes;
      for (int part = 0; part < std::ssize(before); ++part) {
        const std::int64_t step = strides_before[part] / strides_after[axis];
        if (before[part] > 1 && step >= 1 && step < extent) axes.push_back(before[part]);
      }
      if (axes.size() > 1 && element_count(axes) == extent) return axes;
    }
  }
  return {extent};
}

}  // namespace lazuli::graph
