#include "codegen/kernel.hpp"

#include <algorithm>
#include <set>

namespace lazuli::codegen {

ValueId Kernel::add(Value value) {
  for (const ValueId operand : value.operands) {
    value.has_outer |= values[operand].has_outer;
    value.row = std::max(value.row, values[operand].row);
  }
  if (value.is_phase()) {
    value.has_outer = true;
    value.row = value.code == Code::scan ? value.number : 0;
  }
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size()) - 1;
}

ValueId Kernel::coordinate(std::int64_t row) {
  const auto found = std::find_if(values.begin(), values.end(), [&](const Value& value) {
    return value.code == Code::coordinate && value.row == row;
  });
  if (found != values.end()) return static_cast<ValueId>(found - values.begin());
  return add({.code = Code::coordinate, .type = index_type, .row = row, .has_outer = row == 0});
}

ValueId Kernel::sum(const std::vector<ValueId>& operands, const std::vector<std::int64_t>& factors,
                    const graph::Offset& offset) {
  if (operands.size() == 1 && factors[0] == 1 && offset.is_zero()) return operands[0];
  return add({.code = Code::sum,
              .type = index_type,
              .operands = operands,
              .factors = factors,
              .offset = offset});
}

// The planner bounds a kernel's size, and so the depth of this and every other walk over one.
std::vector<ValueId> Kernel::cone(std::span<const ValueId> roots,
                                  const std::function<bool(ValueId)>& is_known) const {
  std::vector<ValueId> order;
  std::vector<bool> seen(values.size());
  const auto visit = [&](const auto& self, ValueId id) -> void {
    if (id == none || seen[id] || is_known(id)) return;
    seen[id] = true;
    for (const ValueId operand : values[id].operands) self(self, operand);
    order.push_back(id);
  };
  for (const ValueId root : roots) visit(visit, root);
  return order;
}

std::vector<ValueId> Kernel::live() const {
  std::vector<ValueId> roots;
  for (const Store& store : stores) roots.insert(roots.end(), {store.value, store.address});
  return cone(roots, [](ValueId) { return false; });
}

std::vector<ValueId> Kernel::live(Code code) const {
  std::vector<ValueId> ids = live();
  std::erase_if(ids, [&](ValueId id) { return values[id].code != code; });
  return ids;
}

std::vector<std::int64_t> Kernel::rows() const {
  std::set<std::int64_t> lengths;
  for (const ValueId id : live())
    lengths.insert(values[id].is_phase() ? values[id].number : values[id].row);
  for (const Store& store : stores) lengths.insert(store.row);
  lengths.erase(0);
  return {lengths.rbegin(), lengths.rend()};
}

std::int64_t Kernel::extent_in_launch(std::int64_t row) const {
  if (is_batched(row)) return batching.member * batching.sub_batch;
  return row == 0 ? outer : row;
}

}  // namespace lazuli::codegen
