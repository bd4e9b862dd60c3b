// Applies an op of the table to a user's operands: checks them, promotes them, and makes the node.
//
// Every operator comes through here, so nothing is allocated but nodes.
#pragma once

#include <string_view>

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

/// The shape and device of an elementwise result.
struct Frame {
  Shape shape;
  Device device;

  /// Broadcasts with one more operand, which must be on the same device.
  void include(std::string_view operation, const Operand& x);
};
/// Two numbers go on the default device.
Frame frame_of(std::string_view operation, const Operand& a, const Operand& b);

/// The type that `op` computes in for these operands. Refuses one that it does not take.
DType operand_type(std::string_view operation, Op op, const Operand& a, const Operand& b);

Array apply(Op op, const Array& x);
Array apply(Op op, const Operand& a, const Operand& b);
/// The same, with both operands converted to `dtype`, which `op` must take.
Array apply_as(Op op, DType dtype, const Operand& a, const Operand& b);

/// `apply` for `+`, `-`, `*` and `/`, with a short way for the commonest case. Loops of small steps
/// spend their time here.
Array arithmetic(Op op, Operand&& a, Operand&& b);

/// A comparison, which is exact for integers of any two types.
Array compare(Op op, const Operand& a, const Operand& b);

/// `target op other`, which must keep the shape and the kind of type of `target`, as `+=` does.
Array apply_in_place(Op op, const Array& target, const Operand& other);

}  // namespace lazuli::graph
