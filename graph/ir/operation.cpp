#include "graph/ir/operation.hpp"

#include "graph/base/fields.hpp"

namespace lazuli::graph {
namespace {

/// Prints a kind's fields. A field of a new enumeration does not compile until it is named here.
struct FieldPrinter {
  int rank;
  std::string out{};

  void add(std::string_view word) { out += text(out.empty() ? "" : ", ", word); }

  void operator()(Op op) { add(info(op).name); }
  void operator()(Combiner combiner) { add(info(combiner).name); }
  void operator()(FftOp op) { add(name_of(op)); }
  void operator()(FftRole role) {
    if (role != FftRole::whole) add(name_of(role));
  }
  void operator()(RandomOp op) { add(name_of(op)); }
  void operator()(SolveOp op) { add(name_of(op)); }
  void operator()(SortOp op) { add(name_of(op)); }
  void operator()(ScatterOp op) { add(name_of(op)); }
  void operator()(SolverOp op) { add(name_of(op)); }
  void operator()(Border border) { add(name_of(border)); }
  void operator()(DType dtype) { add(text(dtype)); }
  void operator()(int axis) { add(text("axis ", axis)); }  // counts and sizes are 64 bits wide
  void operator()(std::integral auto number) { add(text(number)); }

  void operator()(AxisMask axes) {
    std::string list;
    for (int axis = 0; axis < max_rank; ++axis) list += has_axis(axes, axis) ? text(' ', axis) : "";
    if (axes != 0) add("axes" + list);
  }
  void operator()(const FftBatching& batching) {
    if (batching.batch_size != 0) {
      add(text("batch ", batching.batch_size));
    } else if (batching.is_capped()) {
      add("scratch " + byte_size(batching.scratch_bytes));
    }
  }
  template <class Number>
  void operator()(const std::array<Number, max_rank>& per_axis) {
    add(text(Shape(std::vector<std::int64_t>(per_axis.begin(), per_axis.begin() + rank))));
  }
  template <class Struct>
  requires std::is_class_v<Struct>
  void operator()(const Struct& nested) {
    std::apply([&](const auto&... field) { ((*this)(field), ...); }, fields_of(nested));
  }
};

}  // namespace

std::string Operation::name() const {
  return std::visit([](const IsKind auto& what) { return what.name(); }, kind);
}

bool Operation::has_values() const {
  return std::visit([](const IsKind auto& what) { return what.has_values(); }, kind);
}

bool Operation::updates_base() const {
  return fusion() == Fusion::combining_store &&
         ask<bool>(*this, [](const HasStore auto& what) { return what.updates_base; });
}

Cost Operation::cost() const {
  return ask<Cost>(*this, [](const HasCost auto& what) { return what.cost(); });
}

Phase Operation::phase() const {
  return ask<Phase>(*this, [](const HasPhase auto& what) { return what.phase(); });
}

std::string to_string(const Operation& operation) {
  FieldPrinter printer{operation.rank()};
  std::visit(printer, operation.kind);
  return printer.out.empty() ? text(operation.tag()) : text(operation.tag(), '[', printer.out, ']');
}

}  // namespace lazuli::graph
