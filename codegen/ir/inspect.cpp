// A kernel as text, for dumps, and the check of its invariants.
#include <bit>
#include <map>

#include "codegen/ir/kernel.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen {
namespace {

using graph::text;

class KernelListing {
 public:
  explicit KernelListing(const Kernel& kernel) : kernel_(kernel) {}

  std::string run() {
    std::string out = "axes:";
    for (const Axis& axis : kernel_.axes) out += text(out.size() > 5 ? ", " : " ", describe(axis));
    out += '\n';
    for (const ValueId id : kernel_.live()) {
      names_.try_emplace(id, text("%", names_.size()));
      out += text(names_[id], " = ", describe(kernel_[id]), '\n');
    }
    for (const Store& store : kernel_.stores) {
      out += text("p", store.pointer, "[", names_[store.address], "] ",
                  store.combiner ? info(*store.combiner).name : "",
                  store.scatter ? name_of(*store.scatter) : "", "= ", names_[store.value],
                  store.guard == none ? "" : " if " + names_[store.guard], '\n');
    }
    return out;
  }

 private:
  std::string axis_names(AxisSet set) const {
    std::string names;
    for (; set != 0; set &= set - 1)
      names += text(names.empty() ? "" : " ", kernel_.axes[std::countr_zero(set)].name);
    return names;
  }

  std::string describe(const Axis& axis) const {
    if (axis.role == Axis::Role::part)
      return text(axis.extent, " parts of ", axis_names(axis.split.whole), " by ", axis.split.span);
    return text(axis.role == Axis::Role::outer ? "outer " : "row ", axis.name, " ", axis.extent);
  }

  std::string describe(const Affine& sum, const ValueIds& operands) {
    std::string out;
    const auto add = [&out](const std::string& part, std::int64_t factor) {
      out += text(out.empty() ? "" : " + ", part, factor == 1 ? "" : text(" * ", factor));
    };
    for (std::size_t i = 0; i < operands.size(); ++i) add(names_[operands[i]], sum.factors[i]);
    for (const graph::Offset::Part& part : sum.offset.parts) add("start", part.factor);
    if (out.empty() || sum.offset.constant != 0) add(text(sum.offset.constant), 1);
    return out;
  }

  std::string describe(const Value& value) {
    if (value.is<Coordinate>()) return axis_names(value.axes);
    if (value.is<Affine>()) return describe(value.as<Affine>(), value.operands);
    if (value.is<Literal>()) return text(value.as<Literal>().value);
    std::string operands;
    for (const ValueId id : value.operands)
      operands += text(operands.empty() ? "" : ", ", names_[id]);
    if (const auto* division = std::get_if<Division>(&value.what))
      return text(operands, division->gives_remainder ? " % " : " / ", division->divisor);
    std::string out(name_of(value));
    if (const auto* neighbour = std::get_if<Neighbour>(&value.what))
      out += text(" (", neighbour->shift[0], ", ", neighbour->shift[1], ") of");
    if (value.pointer() != none) return text(out, " p", value.pointer(), "[", operands, "]");
    if (value.is<Field>()) out += text(" ", value.as<Field>().position);
    if (value.is<Scan>()) out += text(" ", info(value.combiner()).name);
    if (value.is_phase()) out += " over " + axis_names(value.phase_row());
    return operands.empty() ? out : text(out, " (", operands, ")");
  }

  const Kernel& kernel_;
  std::map<ValueId, std::string> names_;
};

void verify_value(const Kernel& kernel, const Value& value) {
  const auto operand = [&](std::size_t i) -> const Value& { return kernel[value.operands.at(i)]; };
  const std::string_view name = name_of(value);
  LAZULI_CHECK(!value.is_index() || value.type == kernel.index_type, "an index is ", value.type);
  LAZULI_CHECK(value.pointer() < std::ssize(kernel.pointers), name, " has no pointer");
  if (value.is<Load, Draw, Division, Bound>())
    LAZULI_CHECK(operand(0).is_index(), name, " at a value that is no index");
  if (value.is<Affine>())
    LAZULI_CHECK(value.as<Affine>().factors.size() == value.operands.size(), "a factor is missing");
  for (const ValueId id : value.operands) {
    LAZULI_CHECK((!kernel[id].is<Reduce, Scan>() || value.is<Field>()), name,
                 " reads a whole state");
    LAZULI_CHECK(!kernel[id].needs_whole_row() || value.is<Bin>(), name,
                 " reads a whole transform");
  }
  if (!value.is_phase()) return;
  const AxisSet rows = kernel.axes_with(Axis::Role::row);
  const bool is_across = value.is<Reduce>() && (value.phase_row() & rows) == 0;
  LAZULI_CHECK(value.phase_row() != 0 && ((value.phase_row() & ~rows) == 0 || is_across), name,
               " has no row");
  LAZULI_CHECK((operand(0).axes & rows & ~value.phase_row()) == 0, name, " reads another row");
  LAZULI_CHECK(!value.is<Reduce>() || info(value.combiner()).commutes, name, " cannot reduce");
}

}  // namespace

std::string_view name_of(const Value& value) {
  using Name = std::string_view;
  return match(
      value.what, [](const Coordinate&) { return Name("index"); },
      [](const Affine&) { return Name("index"); }, [](const Division&) { return Name("index"); },
      [](const Bound&) { return Name("bound"); }, [](const DataIndex&) { return Name("index"); },
      [](const Scalar&) { return Name("scalar"); }, [](const Literal&) { return Name("literal"); },
      [](const Load&) { return Name("load"); }, [](const Draw&) { return Name("draw"); },
      [](const Map& map) { return info(map.op).name; }, [](const Call&) { return Name("call"); },
      [](const Reduce& reduce) { return info(reduce.combiner).name; },
      [](const Scan&) { return Name("scan"); }, [](const Field&) { return Name("field"); },
      [](const Elimination& how) { return graph::name_of(how.op); },
      [](const History&) { return Name("history"); }, [](const Lag&) { return Name("lag"); },
      [](const Sorting& how) { return graph::name_of(how.op); },
      [](const Masked&) { return Name("masked"); }, [](const Transform&) { return Name("fft"); },
      [](const Neighbour&) { return Name("neighbour"); }, [](const Bin&) { return Name("bin"); });
}

std::string to_string(const Kernel& kernel) { return KernelListing(kernel).run(); }

void verify(const Kernel& kernel) {
  LAZULI_CHECK(!kernel.stores.empty(), "a kernel stores nothing");
  for (const ValueId id : kernel.live()) verify_value(kernel, kernel[id]);
  const AxisSet parts = kernel.axes_with(Axis::Role::part);
  for (const Store& store : kernel.stores) {
    const Value& value = kernel[store.value];
    const Value& address = kernel[store.address];
    const DType type = kernel.pointers.at(store.pointer).type;
    LAZULI_CHECK(value.type == type && address.is_index(), "a store of ", value.type, " to ", type);
    LAZULI_CHECK(((value.axes | address.axes) & ~(store.axes | parts)) == 0, "the store to p",
                 store.pointer, " lacks an axis of its operands");
    LAZULI_CHECK(!store.combiner || info(*store.combiner).commutes, "a store needs an order");
    LAZULI_CHECK(store.guard == none || !kernel.live<Transform>().empty(),
                 "a store has a guard, in a kernel whose form would ignore it");
  }
}

}  // namespace lazuli::codegen
