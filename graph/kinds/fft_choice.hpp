// Whether a transform is computed in kernels, or by the library.
#pragma once

#include <string_view>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/kinds/fft_lengths.hpp"

namespace lazuli::graph {

struct FftChoice {
  std::string_view obstacle{};  ///< why it is a library call; empty where it is fused
  bool is_expanded = false;     ///< fused, but only after graph/passes/expand_transforms.hpp
};

/// For the transform `id`. `readers` has those of each term.
FftChoice choose_fft(const Program& program, const std::vector<std::vector<TermId>>& readers,
                     TermId id, const Target& target, int scratch_halvings);

/// The axes of a transform, in the order in which kernels take them. An inverse reverses the
/// forward order, so that in `ifft2(fft2(x) * h)` the middle two have the same rows, and share a
/// kernel.
std::vector<FftRow> rows_of_fft(const Program& program, TermId id);
bool all_fit_block(const Program& program, TermId id, const Target& target);

/// Whether one strided library call covers it, with no transposes: the batch axes all come last.
bool is_interleaved(const kind::Fft& fft, const Shape& shape);

}  // namespace lazuli::graph
