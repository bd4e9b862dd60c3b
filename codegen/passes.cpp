#include "codegen/passes.hpp"

#include <algorithm>

namespace lazuli::codegen {
namespace {

bool contains(std::span<const ValueId> ids, ValueId id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

std::vector<Pass> order_phases(const Kernel& kernel, bool inline_scans) {
  std::vector<ValueId> pending = kernel.live();
  std::erase_if(pending, [&](ValueId id) {
    return !kernel[id].is_phase() || (inline_scans && kernel[id].code == Code::scan);
  });
  const auto is_ready = [&](ValueId phase) {
    const std::vector<ValueId> needs =
        kernel.cone(kernel[phase].operands, [](ValueId) { return false; });
    return std::none_of(needs.begin(), needs.end(),
                        [&](ValueId id) { return contains(pending, id); });
  };

  std::vector<Pass> passes;
  while (!pending.empty()) {
    // Scans go first, so that all of a streamed row's reductions share its last pass.
    const auto scan = std::find_if(pending.begin(), pending.end(), [&](ValueId id) {
      return kernel[id].code == Code::scan && is_ready(id);
    });
    const ValueId first = scan == pending.end() ? pending.front() : *scan;
    Pass pass{.row = kernel[first].number};
    for (const ValueId id : pending) {
      const bool is_alike = kernel[id].code == kernel[first].code && kernel[id].number == pass.row;
      if (id == first || (is_alike && kernel[id].code != Code::fft && is_ready(id)))
        pass.phases.push_back(id);
    }
    std::erase_if(pending, [&](ValueId id) { return contains(pass.phases, id); });
    passes.push_back(pass);
  }
  return passes;
}

}  // namespace

std::vector<Pass> order_passes(const Kernel& kernel, bool inline_scans) {
  std::vector<Pass> passes = order_phases(kernel, inline_scans);
  std::vector<std::int64_t> rows = kernel.rows();
  rows.push_back(0);
  for (const std::int64_t row : rows) {
    std::vector<Store> stores = kernel.stores;
    std::erase_if(stores, [&](const Store& store) { return store.row != row; });
    if (stores.empty()) continue;
    const bool joins_reductions = row != 0 && !kernel.is_resident && !passes.empty() &&
                                  kernel[passes.back().phases[0]].code == Code::reduce;
    if (!joins_reductions) passes.push_back({.row = row});
    passes.back().stores = stores;
  }
  return passes;
}

Readers::Readers(const Kernel& kernel) : readers_(kernel.values.size()) {
  for (const ValueId id : kernel.live()) {
    for (const ValueId operand : kernel[id].operands) readers_[operand].push_back(id);
  }
  for (const Store& store : kernel.stores) readers_[store.value].push_back(none);
}

bool Readers::is_read_later(ValueId id, std::span<const ValueId> cone,
                            std::span<const ValueId> sinks) const {
  const auto outside = std::count_if(readers_[id].begin(), readers_[id].end(),
                                     [&](ValueId reader) { return !contains(cone, reader); });
  return outside > std::count(sinks.begin(), sinks.end(), id);
}

}  // namespace lazuli::codegen
