// A kernel's history (graph/plan/history.hpp), as a ring of rows in shared memory. A block takes a
// span of neighbouring rows, `across` at a time. It starts `depth - 1` rows early to fill the ring,
// and stores nothing for those.
#pragma once

#include <functional>

#include "codegen/cuda/rows.hpp"

namespace lazuli::codegen::cuda {

/// The bytes of one row of a kernel's history, and how many rows a result reads. Without a history,
/// there are no bytes.
struct HistorySize {
  std::size_t row_bytes = 0;
  int depth = 1;

  explicit HistorySize(const Kernel& kernel);
  std::size_t ring_bytes(int across) const { return (across + depth - 1) * row_bytes; }
};

/// The rows of one block, where the device runs `blocks_at_once`.
std::int64_t history_span(const Kernel& kernel, int across, std::int64_t blocks_at_once);

/// Prints the loop over a block's rows. `print_other` prints each `RowLoop` but the history's.
Grid print_rows_with_history(RowBuilder& builder, std::int64_t span,
                             const std::function<void(const RowLoop&)>& print_other);

}  // namespace lazuli::codegen::cuda
