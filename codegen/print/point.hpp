// Prints a kernel's values at one point, for the forms that give each axis a coordinate of its own.
#pragma once

#include <map>

#include "codegen/print/value_printer.hpp"

namespace lazuli::codegen {

/// An expression for each axis.
using Place = std::map<AxisId, Expr>;

/// An axis that a place leaves out is at 0.
inline Expr along(const Place& place, AxisId axis) {
  return place.contains(axis) ? place.at(axis) : 0;
}

struct Point {
  const Kernel& kernel;
  ValuePrinter& printer;
  Block& out;
  Place coordinates;
  std::map<ValueId, Expr> known{};

  /// Prints all that a value needs and that is not known yet.
  Expr value(ValueId id);
  /// Makes the fields of a reduction known.
  void know_state(ValueId phase, const Exprs& state);
  void run_stores();
};

}  // namespace lazuli::codegen
