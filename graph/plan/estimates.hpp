// What a term would cost to compute where it is read, and which rows fit a kernel.
#pragma once

#include <cstdint>

#include "graph/ir/program.hpp"
#include "graph/target.hpp"

namespace lazuli::graph {

/// What one element of memory traffic costs, in instructions.
inline constexpr int memory_cost = 12;

/// Sets `arithmetic`, `loads` and `lead`, from inputs that are in `program`.
void estimate(Term& term, const Program& program, const Target& target);

/// The product of the extents of some axes.
std::int64_t extent_of(const Shape& shape, AxisMask axes);

/// Whether no axis outside `axes` comes after one in it, unit axes aside.
bool are_trailing(const Shape& shape, AxisMask axes);

/// The longest row that can stay on chip between phases. A strided row must share a block with
/// enough of its neighbours to fill a memory sector.
std::int64_t longest_resident_row(const Target& target, DType dtype, bool is_contiguous);

/// That length, for the rows of a reduction, scan or transform.
std::int64_t longest_resident_row(const Target& target, const Term& phase, const Program& program);

}  // namespace lazuli::graph
