// What a term would cost to compute where it is read, and which rows fit on chip.
#pragma once

#include <cstdint>

#include "graph/ir/program.hpp"

namespace lazuli::graph {

/// Sets `arithmetic`, `loads` and `row_hint`, from inputs that are in `program`.
void estimate(RoutedTerm& term, const RoutedProgram& program, const Target& target);

/// Whether a term is made from much smaller arrays alone, as windows and all pairs are.
bool reads_only_reused(const RoutedProgram& program, TermId id);

/// Whether a term is a reduction with work enough for tiles, and reads each input many times.
bool runs_in_tiles(const RoutedProgram& program, TermId id, const Target& target);

/// The longest row that can stay on chip between phases. A strided row must share a block with
/// enough of its neighbours to fill a memory sector.
std::int64_t longest_resident_row(const Target& target, DType dtype, bool is_contiguous);

/// That length, for the rows of one phase.
std::int64_t longest_resident_row(const Target& target, const Term& phase,
                                  const RoutedProgram& program);

/// Whether a term is a view, such as of overlapping windows, that is larger than what it shows.
bool repeats_elements(const RoutedProgram& program, TermId id);

}  // namespace lazuli::graph
