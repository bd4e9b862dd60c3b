#include "codegen/print/point.hpp"

namespace lazuli::codegen {

Expr Point::value(ValueId id) {
  const Value& own = kernel[id];
  if (own.is<Coordinate>()) return coordinates.at(own.as<Coordinate>().axis);
  if (own.is<Scalar, Literal>()) return printer.expression(id, {});
  if (known.contains(id)) return known[id];
  Exprs operands;
  for (const ValueId operand : own.operands) operands.push_back(value(operand));
  return known[id] = out.let(printer.type(id), printer.new_name(name_of(own)),
                             printer.expression(id, operands));
}

void Point::know_state(ValueId phase, const Exprs& state) {
  for (const ValueId id : kernel.live<Field>()) {
    if (kernel[id].operands[0] == phase) known[id] = state[kernel[id].as<Field>().position];
  }
}

// All the values come first, since a store may overwrite what another is computed from.
void Point::run_stores() {
  Block stores;
  for (const Store& store : kernel.stores) {
    const Expr stored =
        out.let(printer.type(store.value), printer.new_name("stored"), value(store.value));
    const Expr memory = printer.pointer(store.pointer) + value(store.address);
    stores.run(Expr("lz_store").of(1)(memory, address_of(stored)));
  }
  out.splice(stores);
}

}  // namespace lazuli::codegen
