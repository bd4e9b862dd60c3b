#include "graph/partition/cut.hpp"

namespace lazuli::graph {

Arrays Cut::aligned_inputs() const {
  Arrays inputs;
  for (int i = 0; i < std::ssize(term.inputs); ++i) {
    const int axis = broadcast_axis(input_shape(i), term.operation.shape, part.axis);
    const bool varies = axis >= 0 && input_shape(i)[axis] == term.operation.shape[part.axis];
    inputs.push_back(varies ? take(i, {axis, part.begin, part.end}) : whole(i));
  }
  return inputs;
}

std::optional<Array> Cut::beside(AxisMask axes) const {
  if (has_axis(axes, part.axis)) return {};
  return made(aligned_inputs());
}

std::optional<Array> aligned_piece(const Cut& cut) { return cut.beside(0); }

std::optional<Array> cut_piece(const Cut& cut) {
  return std::visit(
      [&](const auto& kind) -> std::optional<Array> {
        if constexpr (requires { kind.piece(cut); }) {
          return kind.piece(cut);
        } else {
          return {};
        }
      },
      cut.term.operation.kind);
}

}  // namespace lazuli::graph
