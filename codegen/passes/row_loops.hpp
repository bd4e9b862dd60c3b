// The order in which a kernel goes over its rows. A phase must finish before anything can read its
// result, so softmax takes three loops: one for the maximum, one for the sum, and one to store.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// One walk along a row. With `outer_axis` it is no loop, and stores values that a row has one of.
struct RowLoop {
  AxisId row = outer_axis;
  ValueIds phases{};  ///< all reductions, all scans, or one phase that needs a whole row
  std::vector<Store> stores{};
};

/// Phases that are ready together share a loop. Stores come after every load that they could
/// overwrite. With `inline_scans`, a scan gets no loop: it is computed in each one that reads it.
std::vector<RowLoop> order_row_loops(const Kernel& kernel, bool inline_scans);

/// Such as "max; sum; store".
std::string describe(const Kernel& kernel, const std::vector<RowLoop>& loops);

/// Tells which values a loop must keep for a later one.
class Readers {
 public:
  explicit Readers(const Kernel& kernel);

  /// Whether a value has a reader besides those in `computed` and the loop's own `results`.
  bool is_read_later(ValueId id, std::span<const ValueId> computed,
                     std::span<const ValueId> results) const;

 private:
  std::vector<ValueIds> readers_;  // `none` stands for a store
};

}  // namespace lazuli::codegen
