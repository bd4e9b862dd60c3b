#include "graph/plan/estimates.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace lazuli::graph {
namespace {

/// The reader's own axis that runs along one of its input's, or `none`.
int followed_axis(const Operation& reader, const Shape& input, int axis) {
  if (axis == none) return none;
  const auto follow = [&]<IsKind K>(const K& kind) {
    if constexpr (FollowsAxes<K>) {
      return kind.follow_axis(reader.shape, input, axis);
    } else {
      return none;  // `IsKind` lets off only kinds whose rows no kernel goes on with
    }
  };
  return std::visit(follow, reader.kind);
}

/// Finds a transform's row among the axes of a reshape. It ran along the axes `row` of the input.
void spread_by_reshape(const Shape& shape, const Shape& input, AxisMask row, RowHint& hint) {
  const PerAxis strides = dense_strides(shape), input_strides = dense_strides(input);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    MergedAxis merged{axis};
    const std::int64_t low = strides[axis], high = low * shape[axis];
    for (int part = 0; part < std::ssize(input); ++part) {
      const std::int64_t part_low = input_strides[part], part_high = part_low * input[part];
      if (has_axis(row, part) && part_low <= low && high <= part_high) {
        hint.spread |= axis_bit(axis);
      } else if (low <= part_low && part_high <= high) {
        if (has_axis(row, part)) merged.row = static_cast<int>(merged.factors.size());
        merged.factors.push_back(input[part]);
      }
    }
    if (merged.row != none && element_count(merged.factors) == shape[axis])
      hint.merged.push_back(merged);
  }
}

/// A merged axis lasts through elementwise work, and through views that step along it by 1.
MergedAxis inherited_merged_axis(const Term& reader, const Shape& input, MergedAxis merged) {
  const Operation& operation = reader.operation;
  const int from = std::exchange(merged.axis, followed_axis(operation, input, merged.axis));
  if (merged.axis == none) return {};
  if (operation.is<kind::Map>() || operation.is<kind::Reshape>()) return merged;
  const auto* view = std::get_if<kind::Strided>(&operation.kind);
  if (view == nullptr || view->steps[merged.axis] != 1) return {};
  if (!has_axis(view->started, from)) return merged;
  if (reader.origin == none) {
    merged.skipped += reader.values[from];
  } else {
    merged.starts.push_back({reader.origin, from, input[from]});
  }
  return merged;
}

/// An input's hint, with its axes counted among the reader's.
RowHint inherited_hint(const Term& reader, const RoutedTerm& input) {
  const Shape& shape = input.operation.shape;
  const Operation& operation = reader.operation;
  const RowHint& earlier = input.row_hint;
  RowHint hint{earlier.count, earlier.elements, followed_axis(operation, shape, earlier.axis),
               earlier.is_contiguous};
  for (const MergedAxis& axis : earlier.merged) {
    const MergedAxis merged = inherited_merged_axis(reader, shape, axis);
    if (merged.axis != none) hint.merged.push_back(merged);
  }
  if (earlier.spread == 0) return hint;
  if (operation.is<kind::Reshape>()) {
    spread_by_reshape(operation.shape, shape, earlier.spread, hint);
    return hint;
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int own = has_axis(earlier.spread, axis) ? followed_axis(operation, shape, axis) : none;
    if (own != none) hint.spread |= axis_bit(own);
  }
  // A slice may drop whole rows, as when an image is cropped after its inverse transform.
  if (hint.axis != none && operation.is<kind::Strided>())
    hint.count = std::min(hint.count, reader.size() / operation.shape[hint.axis]);
  return hint;
}

RowHint hint_of_phase(const Term& term, const RoutedProgram& program, const Target& target) {
  const Phase phase = term.operation.phase();
  const Shape& input = program.shape(term.inputs[0]);
  const std::int64_t length = extent_of(input, phase.axes);
  if (length > longest_resident_row(target, term, program)) return {};
  return {.count = element_count(input) / length,
          .elements = std::max(element_count(input), term.size()),
          .axis = phase.row == Phase::Row::reduced ? none : std::countr_zero(phase.axes),
          .is_contiguous = are_trailing(input, phase.axes),
          .spread = term.operation.is<kind::Fft>() ? phase.axes : AxisMask{}};
}

}  // namespace

void estimate(RoutedTerm& term, const RoutedProgram& program, const Target& target) {
  const Operation& operation = term.operation;
  if (term.is_phase()) {
    // A phase whose rows do not fit will be stored, and then costs its readers only a load.
    term.row_hint = hint_of_phase(term, program, target);
    term.arithmetic = term.row_hint.count != 0 ? operation.cost().instructions : 0;
    term.loads = 1;
    return;
  }
  if (!term.is_stored() && operation.fusion() != Fusion::decomposed)
    term.arithmetic = operation.cost().instructions;
  for (std::size_t i = 0; i < term.inputs.size(); ++i) {
    const RoutedTerm& input = program[term.inputs[i]];
    if (i > 0 && term.inputs[i] == term.inputs[0]) continue;  // `x * x` computes x once
    // A much smaller input stays in cache, and gets a kernel of its own if it is costly.
    const bool is_streamed = input.size() * tuning::broadcast_ratio > term.size();
    if (input.is_stored()) {
      term.loads += is_streamed ? 1 : 0;
      continue;
    }
    if (is_streamed) {
      term.arithmetic = std::min(term.arithmetic + input.arithmetic, tuning::highest_estimate);
      term.loads = std::min(term.loads + input.loads, tuning::highest_estimate);
    }
    const RowHint hint = inherited_hint(term, input);
    if (std::tuple(hint.elements, hint.axis != none) >
        std::tuple(term.row_hint.elements, term.row_hint.axis != none)) {
      term.row_hint = hint;
    }
  }
}

bool repeats_elements(const RoutedProgram& program, TermId id) {
  TermId source = id;
  while (program[source].operation.is_view()) source = program[source].inputs[0];
  return program[id].size() > program[source].size();
}

bool reads_only_reused(const RoutedProgram& program, TermId id) {
  std::vector<TermId> pending{id};
  bool reads_any = false;
  for (int steps = 0; !pending.empty(); ++steps) {
    const RoutedTerm& term = program[pending.back()];
    pending.pop_back();
    if (term.size() * tuning::least_reuse <= program[id].size()) {
      reads_any |= term.size() > 1;
      continue;
    }
    const bool is_inline = term.operation.is_view() || term.operation.fusion() == Fusion::pointwise;
    if (steps >= 2 * tuning::route_search_steps || term.is_stored() || !is_inline) return false;
    pending.insert(pending.end(), term.inputs.begin(), term.inputs.end());
  }
  return reads_any;
}

bool runs_in_tiles(const RoutedProgram& program, TermId id, const Target& target) {
  if (!target.gpu || !program[id].operation.is<kind::Reduce>()) return false;
  const TermId elements = program[id].inputs[0];
  return program[elements].size() >= tuning::tiled_terms_per_processor * target.processors &&
         reads_only_reused(program, elements);
}

std::int64_t longest_resident_row(const Target& target, DType dtype, bool is_contiguous) {
  constexpr std::size_t register_bytes = 4;
  const std::size_t bytes =
      is_contiguous ? std::max(itemsize(dtype), register_bytes) : gpu::sector_bytes;
  const auto length = static_cast<std::int64_t>(tuning::resident_row_bytes / bytes);
  return target.gpu || !is_contiguous ? length : tuning::cpu_row_factor * length;
}

std::int64_t longest_resident_row(const Target& target, const Term& phase,
                                  const RoutedProgram& program) {
  if (phase.operation.is<kind::Eliminate>()) return tuning::most_eliminated_elements;
  const TermId input = phase.inputs[0];
  // A phase that needs its whole row was routed here because that fits, however it is laid out.
  const bool is_contiguous = phase.operation.is_phase(Phase::Row::whole) ||
                             are_trailing(program.shape(input), phase.operation.phase().axes);
  const std::int64_t longest = longest_resident_row(target, program.dtype(input), is_contiguous);
  if (!phase.operation.is<kind::Fft>()) return longest;
  // The real row that comes from half a spectrum has twice its elements, in the same bytes.
  return std::max(longest, extent_of(phase.operation.shape, phase.operation.phase().axes));
}

}  // namespace lazuli::graph
