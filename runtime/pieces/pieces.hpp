// Evaluating work that reads files, or that does not fit, a piece at a time.
//
// A value that is small, or that was asked for, is held whole. If it comes from large ones, a pass
// computes it by pieces, each of which reads what it needs of the files. `x - mean(x)` takes two
// passes, since every piece of the second needs the whole mean. Passes that do not depend on each
// other, as for `min(x)` and `max(x)`, share their reading.
#pragma once

#include <functional>
#include <span>

#include "graph/lazy/node.hpp"

namespace lazuli::runtime {

/// Gives the nodes their values. Without `reads_files`, it returns false if no pass would help.
bool evaluate_in_pieces(std::span<graph::Node* const> roots, bool reads_files);

/// Whether this thread is evaluating a piece, which is not to be cut again.
bool is_in_pieces();

/// Hands `take` evaluated pieces that make up `x`, each once the next has been started. An array
/// that fits in memory, and reads no large file, is evaluated as usual and is one piece.
void for_each_piece(const Array& x,
                    const std::function<void(const graph::Part&, const Array&)>& take);

}  // namespace lazuli::runtime
