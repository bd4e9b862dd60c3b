#include "graph/plan/operands.hpp"

#include <algorithm>
#include <functional>

#include "graph/base/dtypes.hpp"
#include "graph/plan/reads.hpp"

namespace lazuli::graph {
namespace {

/// An operand as strided memory, once `term` is stored.
struct Layout {
  TermId term;
  PerAxis strides{};
  Offset offset{};
  bool is_conjugated = false;
};

std::optional<Layout> layout_at(IndexTable& indices, const RoutedProgram& program, TermId term,
                                const Position& position, const Position& axes) {
  const IndexExpr address = indices.as_sum(indices.offset(position, program.shape(term)));
  Layout layout{.term = term, .offset = {.constant = address.number}};
  for (const auto& [id, factor] : address.parts) {
    const IndexExpr& part = indices[id];
    if (part.form == IndexExpr::Form::start) {
      layout.offset.parts.push_back({part.subject, part.axis, factor});
    } else if (part.form == IndexExpr::Form::variable) {
      layout.strides[std::find(axes.begin(), axes.end(), id) - axes.begin()] = factor;
    } else {
      return {};
    }
  }
  return layout;
}

/// Looks down through views and conjugates for the deepest term that the call could read in place
/// of `operand`. If there is none, the operand itself will be stored, densely.
Layout deepest_layout(const RoutedProgram& program, TermId operand,
                      const std::function<bool(const Layout&)>& is_usable) {
  Space space(program.shape(operand), 0);
  const Position axes = space.walks(program.shape(operand)).front();
  Position position = axes;
  Layout best{operand, dense_strides(program.shape(operand))};
  bool is_conjugated = false;
  for (TermId id = operand;;) {
    const Operation& operation = program[id].operation;
    const bool is_conj = operation.is<kind::Map>() && operation.as<kind::Map>().op == Op::conj;
    const bool is_view = operation.is<kind::Strided>() || operation.is<kind::Reshape>();
    if (program[id].is_stored() || !(is_view || is_conj)) return best;
    is_conjugated ^= is_conj && is_complex(operation.dtype);
    position = input_positions(space.indices, program, id, position)[0];
    id = program[id].inputs[0];

    // Storing much more than the call reads would cost more than the copy.
    if (!program[id].is_stored() && program[id].size() > 2 * program[operand].size()) continue;
    std::optional<Layout> layout = layout_at(space.indices, program, id, position, axes);
    if (!layout) continue;
    layout->is_conjugated = is_conjugated;
    if (is_usable(*layout)) best = *layout;
  }
}

/// The one stride that steps through the first `count` axes, if there is one.
std::optional<std::int64_t> joint_stride(const Layout& layout, const Shape& shape, int count) {
  std::optional<std::int64_t> stride;
  std::int64_t inner = 1;
  for (int axis = count - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (!stride) stride = layout.strides[axis];
    if (layout.strides[axis] != *stride * inner) return {};
    inner *= shape[axis];
  }
  return stride.value_or(0);
}

std::optional<GemmOperand> as_matrix(const Layout& layout, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  const std::optional<std::int64_t> batch_stride = joint_stride(layout, shape, rank - 2);
  if (!batch_stride || *batch_stride < 0) return {};
  // The pitch of stored rows that lie along axis `along`.
  const auto pitch = [&](int along, int across) -> std::optional<std::int64_t> {
    if (shape[along] > 1 && layout.strides[along] != 1) return {};
    if (shape[across] == 1) return shape[along];
    return layout.strides[across] >= shape[along] ? std::optional(layout.strides[across])
                                                  : std::nullopt;
  };
  using Read = GemmOperand::Read;
  if (const auto plain = pitch(rank - 1, rank - 2); plain && !layout.is_conjugated) {
    return GemmOperand{Read::plain, *plain, *batch_stride};
  }
  if (const auto turned = pitch(rank - 2, rank - 1)) {
    return GemmOperand{layout.is_conjugated ? Read::adjoint : Read::transposed, *turned,
                       *batch_stride};
  }
  return {};
}

}  // namespace

void Operands::read_densely(int first) {
  for (const TermId input : std::span(term_.inputs).subspan(first)) {
    const Shape& whole = program_.shape(input);
    const Layout layout = deepest_layout(program_, input, [&](const Layout& candidate) {
      return !candidate.is_conjugated &&
             joint_stride(candidate, whole, static_cast<int>(whole.size())) == 1;
    });
    loads.push_back({layout.term, {}, layout.offset});
  }
}

GemmOperand Operands::read_matrix(int input) {
  const Layout layout = deepest_layout(program_, term_.inputs[input], [&](const Layout& candidate) {
    return as_matrix(candidate, shape(input)).has_value();
  });
  loads.push_back({layout.term, {}, layout.offset});
  return as_matrix(layout, shape(input)).value();
}

}  // namespace lazuli::graph
