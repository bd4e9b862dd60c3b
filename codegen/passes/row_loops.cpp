#include "codegen/passes/row_loops.hpp"

#include <algorithm>

#include "graph/base/text.hpp"

namespace lazuli::codegen {
namespace {

bool contains(std::span<const ValueId> ids, ValueId id) {
  return std::ranges::find(ids, id) != ids.end();
}

std::vector<RowLoop> order_phases(const Kernel& kernel, bool inline_scans) {
  ValueIds pending = kernel.live();
  std::erase_if(pending, [&](ValueId id) {
    return !kernel[id].is_phase() || (inline_scans && kernel[id].is<Scan>());
  });
  const auto is_ready = [&](ValueId phase) {
    return std::ranges::none_of(kernel.needs(kernel[phase].operands),
                                [&](ValueId id) { return contains(pending, id); });
  };

  std::vector<RowLoop> loops;
  while (!pending.empty()) {
    // Scans go first, so that all of a streamed row's reductions share its last loop.
    const auto scan = std::ranges::find_if(
        pending, [&](ValueId id) { return kernel[id].is<Scan>() && is_ready(id); });
    const ValueId first = scan == pending.end() ? pending.front() : *scan;
    RowLoop loop{.row = kernel.row_in(kernel[first].phase_row())};
    for (const ValueId id : pending) {
      const bool is_alike = kernel[id].what.index() == kernel[first].what.index() &&
                            kernel[id].phase_row() == kernel[first].phase_row();
      if (id == first || (is_alike && !kernel[id].needs_whole_row() && is_ready(id)))
        loop.phases.push_back(id);
    }
    std::erase_if(pending, [&](ValueId id) { return contains(loop.phases, id); });
    loops.push_back(loop);
  }
  return loops;
}

}  // namespace

std::vector<RowLoop> order_row_loops(const Kernel& kernel, bool inline_scans) {
  std::vector<RowLoop> loops = order_phases(kernel, inline_scans);
  std::vector<AxisId> rows = kernel.rows();
  rows.push_back(outer_axis);
  for (const AxisId row : rows) {
    std::vector<Store> stores = kernel.stores;
    std::erase_if(stores, [&](const Store& store) { return kernel.row_in(store.axes) != row; });
    if (stores.empty()) continue;
    // A row that is not resident is read once, so its stores go with its reductions.
    const bool joins_reductions = row != outer_axis && !kernel.is_resident && !loops.empty() &&
                                  kernel[loops.back().phases[0]].is<Reduce>();
    if (!joins_reductions) loops.push_back({.row = row});
    loops.back().stores = stores;
  }
  return loops;
}

std::string describe(const Kernel& kernel, const std::vector<RowLoop>& loops) {
  std::string all;
  for (const RowLoop& loop : loops) {
    std::string work;
    for (const ValueId id : loop.phases) work += graph::text(", ", name_of(kernel[id]));
    if (!loop.stores.empty()) work += ", store";
    all += graph::text(all.empty() ? "" : "; ", work.substr(2));
  }
  return all;
}

Readers::Readers(const Kernel& kernel) : readers_(kernel.values.size()) {
  for (const ValueId id : kernel.live()) {
    for (const ValueId operand : kernel[id].operands) readers_[operand].push_back(id);
  }
  for (const Store& store : kernel.stores) readers_[store.value].push_back(none);
}

bool Readers::is_read_later(ValueId id, std::span<const ValueId> computed,
                            std::span<const ValueId> results) const {
  const auto outside = std::ranges::count_if(
      readers_[id], [&](ValueId reader) { return !contains(computed, reader); });
  return outside > std::ranges::count(results, id);
}

}  // namespace lazuli::codegen
