// Overlap-add reads each frame from several rows of its result:
//
//   frames(Slice{1, {}}, Slice{0, 512}) + frames(Slice{0, -1}, Slice{512, {}})
//
// Frames that come from a transform cost too much to compute twice. So a block goes through the
// rows in order, computes one new frame for each, and keeps the last few on chip. That is a
// history. Any work on neighbouring rows can have one, such as the difference of successive
// spectra.
#pragma once

#include <optional>
#include <span>

#include "graph/plan/fuse.hpp"

namespace lazuli::graph {

/// Gives a kernel a history of term `id`, if that serves all of its reads. The result is the one
/// place at which the kernel then computes the term.
std::optional<Read> add_history(Task& task, const RoutedProgram& program, TermId id,
                                std::span<const Read> reads, const Target& target);

}  // namespace lazuli::graph
