// The order in which a kernel goes over its rows.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/kernel.hpp"

namespace lazuli::codegen {

/// One walk along a row, or over the per-row values where `row` is 0.
struct Pass {
  std::int64_t row = 0;
  std::vector<ValueId> phases{};  ///< of one kind
  std::vector<Store> stores{};
};

/// Phases that are ready together share a pass. Stores come after every load that they could
/// overwrite. With `inline_scans`, a scan gets no pass: it is computed in each pass that reads it.
std::vector<Pass> order_passes(const Kernel& kernel, bool inline_scans);

/// Which values a pass must keep for a later one.
class Readers {
 public:
  explicit Readers(const Kernel& kernel);

  /// Whether anything outside `cone`, which is being computed for `sinks`, reads a value.
  bool is_read_later(ValueId id, std::span<const ValueId> cone,
                     std::span<const ValueId> sinks) const;

 private:
  std::vector<std::vector<ValueId>> readers_;  // `none` stands for a store
};

}  // namespace lazuli::codegen
