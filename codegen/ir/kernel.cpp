#include "codegen/ir/kernel.hpp"

#include <algorithm>
#include <bit>

#include "graph/base/check.hpp"

namespace lazuli::codegen {

AxisSet Value::phase_row() const {
  if (is<Reduce>()) return as<Reduce>().row;
  if (is<Scan>()) return as<Scan>().row;
  if (is<Sorting>()) return as<Sorting>().row;
  if (is<Elimination>()) return as<Elimination>().row;
  if (is<History>()) return as<History>().row;
  return is<Transform>() ? as<Transform>().row : 0;
}

int Value::pointer() const {
  if (is<Load>()) return as<Load>().pointer;
  if (is<Neighbour>()) return as<Neighbour>().pointer;
  return is<Draw>() ? as<Draw>().pointer : none;
}

ValueIds Value::state() const {
  const bool is_seeded = is<Scan>() && as<Scan>().is_seeded;
  return {operands.begin(), operands.begin() + std::ssize(operands) / (is_seeded ? 2 : 1)};
}

std::int64_t Kernel::extent_of(AxisSet set) const {
  std::int64_t product = 1;
  for (; set != 0; set &= set - 1) product *= extent(std::countr_zero(set));
  return product;
}

AxisSet Kernel::axes_with(Axis::Role role) const {
  AxisSet set = 0;
  for (AxisId axis = 0; axis < std::ssize(axes); ++axis) {
    if (axes[axis].role == role) set |= set_of(axis);
  }
  return set;
}

AxisId Kernel::add_axis(Axis axis) {
  LAZULI_CHECK(axes.size() < 8 * sizeof(AxisSet), "a kernel has too many axes");
  axes.push_back(std::move(axis));
  return static_cast<AxisId>(axes.size()) - 1;
}

AxisId Kernel::split(const Split& how) {
  const std::int64_t parts = ceil_div(extent_of(how.whole), how.period) * how.parts_in_period();
  return add_axis({"part", Axis::Role::part, parts, how});
}

ValueId Kernel::add(Instruction what, DType type, ValueIds operands) {
  Value value{std::move(what), type, std::move(operands)};
  if (value.is<Coordinate>()) value.axes = set_of(value.as<Coordinate>().axis);
  for (const ValueId operand : value.operands) value.axes |= values[operand].axes;
  if (value.is_phase()) {
    const AxisSet outer = axes_with(Axis::Role::outer);
    value.axes = value.is<Scan>() ? outer | value.phase_row() : outer & ~value.phase_row();
  }
  values.push_back(std::move(value));
  return static_cast<ValueId>(values.size()) - 1;
}

ValueId Kernel::coordinate(AxisId axis) {
  const auto found =
      std::ranges::find_if(values, [&](const Value& value) { return value.is_coordinate(axis); });
  if (found != values.end()) return static_cast<ValueId>(found - values.begin());
  return add(Coordinate{axis}, index_type);
}

ValueId Kernel::divide(ValueId index, const Division& division) {
  const auto found = std::ranges::find_if(values, [&](const Value& value) {
    const auto* other = std::get_if<Division>(&value.what);
    return other != nullptr && value.operands[0] == index && other->divisor == division.divisor &&
           other->gives_remainder == division.gives_remainder;
  });
  if (found != values.end()) return static_cast<ValueId>(found - values.begin());
  return add(division, index_type, {index});
}

ValueId Kernel::affine(const ValueIds& operands, const Affine& sum) {
  if (operands.size() == 1 && sum.factors[0] == 1 && sum.offset.is_zero()) return operands[0];
  return add(sum, index_type, operands);
}

int Kernel::add_work_array(DType type, std::int64_t count) {
  pointers.push_back({.type = type, .offset = work_bytes(), .count = count});
  return static_cast<int>(pointers.size()) - 1;
}

std::size_t Kernel::work_bytes() const {
  std::size_t bytes = 0;
  for (const Pointer& array : pointers) {
    if (array.buffer == none)
      bytes += graph::round_up(static_cast<std::size_t>(array.count) * itemsize(array.type));
  }
  return bytes;
}

ValueIds Kernel::apply(const graph::Formulas& formulas, const ValueIds& inputs) {
  return graph::translate(
      formulas, inputs, [this](DType type, double value) { return add(Literal{value}, type); },
      [this](const graph::Formula& x, const ValueIds& operands) {
        return add(Map{std::get<graph::Formula::Apply>(x.node()).op}, x.type(), operands);
      });
}

graph::Formulas Kernel::as_inputs(const ValueIds& ids) const {
  std::vector<DType> types;
  for (const ValueId id : ids) types.push_back(values[id].type);
  return graph::formula_inputs(types);
}

ValueIds Kernel::fields_of(ValueId phase) {
  ValueIds fields;
  for (const ValueId operand : values[phase].state())
    fields.push_back(add(Field{static_cast<int>(fields.size())}, values[operand].type, {phase}));
  return fields;
}

// The planner bounds a kernel's size, and so the depth of this and every other walk over one.
ValueIds Kernel::needs(std::span<const ValueId> roots,
                       const std::function<bool(ValueId)>& is_known) const {
  ValueIds order;
  std::vector<bool> seen(values.size());
  const auto visit = [&](const auto& self, ValueId id) -> void {
    if (seen[id] || (is_known && is_known(id))) return;
    seen[id] = true;
    for (const ValueId operand : values[id].operands) self(self, operand);
    order.push_back(id);
  };
  for (const ValueId root : roots) visit(visit, root);
  return order;
}

ValueIds Kernel::live() const {
  ValueIds roots;
  for (const Store& store : stores) {
    roots.insert(roots.end(), {store.value, store.address});
    if (store.guard != none) roots.push_back(store.guard);
  }
  return needs(roots);
}

ValueIds Kernel::reductions_along(Axis::Role role) const {
  ValueIds ids = live<Reduce>();
  std::erase_if(ids, [&](ValueId id) { return (values[id].phase_row() & axes_with(role)) == 0; });
  return ids;
}

const Store* Kernel::combining_store() const {
  const auto found =
      std::ranges::find_if(stores, [](const Store& store) { return store.combiner.has_value(); });
  return found == stores.end() ? nullptr : &*found;
}

AxisId Kernel::row_in(AxisSet set) const {
  const AxisSet row = set & axes_with(Axis::Role::row);
  return row == 0 ? outer_axis : std::countr_zero(row);
}

std::vector<AxisId> Kernel::rows() const {
  AxisSet used = 0;
  for (const ValueId id : live()) used |= values[id].axes | values[id].phase_row();
  for (const Store& store : stores) used |= store.axes;
  std::vector<AxisId> found;
  for (used &= axes_with(Axis::Role::row); used != 0; used &= used - 1)
    found.push_back(std::countr_zero(used));
  std::ranges::sort(found, [this](AxisId a, AxisId b) { return extent(a) > extent(b); });
  return found;
}

AxisId Kernel::parts_of(AxisId axis) const {
  const auto found = std::ranges::find_if(
      axes, [axis](const Axis& other) { return other.split.whole == set_of(axis); });
  return found == axes.end() ? none : static_cast<AxisId>(found - axes.begin());
}

}  // namespace lazuli::codegen
