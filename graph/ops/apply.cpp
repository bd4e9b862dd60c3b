#include "graph/ops/apply.hpp"

#include <algorithm>
#include <functional>

#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"

namespace lazuli::graph {
namespace {

DType computed_type(std::string_view operation, const OpInfo& row, DType common) {
  DType dtype = common;
  if (row.rule == TypeRule::numeric && common == boolean) dtype = int8;
  if (row.rule == TypeRule::quotient && !is_inexact(common)) dtype = float64;
  if (row.rule == TypeRule::inexact) dtype = inexact_type(common);
  if (row.rule == TypeRule::pair) dtype = widened(inexact_type(common));
  if (row.form(dtype).empty()) refuse(operation, "is not defined for ", common);
  return dtype;
}

/// `x` as `dtype`: its own array where that will do, or else a new one that `holder` keeps.
const Array* input(std::string_view operation, const Operand& x, DType dtype, Device device,
                   Array& holder) {
  if (x.is_array() && type_of(x.array()) == dtype) return &x.array();
  holder = converted(operation, x, dtype, device);
  return &holder;
}

bool is_integer_array(const Operand& x) { return x.is_array() && is_integer(type_of(x.array())); }

/// What a comparison gives where its first operand is known to be the lesser, or the greater.
bool outcome(Op op, bool first_is_less) {
  if (op == Op::equal || op == Op::not_equal) return op == Op::not_equal;
  return (op == Op::less || op == Op::less_equal) == first_is_less;
}

/// No type holds both a signed integer and a uint64, so negative values are settled apart.
Array compare_signed_with_uint64(Op op, const Operand& a, const Operand& b) {
  const bool first_is_signed = is_signed(type_of(a.array()));
  const Array as_unsigned = apply_as(op, uint64, a, b);
  const Array& with_sign = first_is_signed ? a.array() : b.array();
  return outcome(op, first_is_signed) ? as_unsigned | (with_sign < 0)
                                      : as_unsigned & (with_sign >= 0);
}

/// The order in which NumPy's `same_kind` casts may go.
int kind_rank(DType t) {
  if (is_inexact(t)) return is_float(t) ? 3 : 4;
  if (is_integer(t)) return is_unsigned(t) ? 1 : 2;
  return 0;
}

/// Whether an operand needs no promoting, broadcasting or refusing beside an inexact array.
bool is_alike(const Operand& x, const Node& model) {
  if (!x.is_array()) return x.scalar().dtype() <= float64;
  const Node& node = *node_of(x.array());
  // `==` on shapes would call memcmp, on all eight extents.
  return node.operation.dtype == model.operation.dtype && node.device == model.device &&
         std::ranges::equal(node.operation.shape, model.operation.shape, std::equal_to());
}

}  // namespace

void Frame::include(std::string_view operation, const Operand& x) {
  if (!x.is_array()) return;
  const Node& node = *node_of(x.array());
  if (node.device != device) refuse_devices(operation, device, node.device);
  if (node.operation.shape != shape) {
    shape = broadcast_shapes(operation, shape, node.operation.shape);
  }
}

Frame frame_of(std::string_view operation, const Operand& a, const Operand& b) {
  if (!a.is_array() && !b.is_array()) return {Shape{}, default_device()};
  const Array& first = a.is_array() ? a.array() : b.array();
  Frame frame{shape_of(first), device_of(first)};
  if (a.is_array()) frame.include(operation, b);
  return frame;
}

DType operand_type(std::string_view operation, Op op, const Operand& a, const Operand& b) {
  const OpInfo& row = info(op);
  DType common = result_type(a, b);
  // int16 with uint16 is int32, yet float32 holds both.
  if ((row.rule == TypeRule::inexact || row.rule == TypeRule::pair) && is_integer_array(a) &&
      is_integer_array(b)) {
    common = promote(inexact_type(type_of(a.array())), inexact_type(type_of(b.array())));
  }
  return computed_type(operation, row, common);
}

Array apply(Op op, const Array& x) {
  const OpInfo& row = info(op);
  const DType dtype = computed_type(row.name, row, type_of(x));
  if (row.form(dtype) == "$0") return cast(x, dtype);
  if (dtype == type_of(x)) return map(op, given_type(row, dtype), shape_of(x), {&x});
  const Array promoted = cast(x, dtype);
  return map(op, given_type(row, dtype), shape_of(x), {&promoted});
}

Array apply(Op op, const Operand& a, const Operand& b) {
  return apply_as(op, operand_type(info(op).name, op, a, b), a, b);
}

Array arithmetic(Op op, Operand&& a, Operand&& b) {
  if (!a.is_array() && !b.is_array()) return apply(op, a, b);
  const Node& model = *node_of(a.is_array() ? a.array() : b.array());
  const DType dtype = model.operation.dtype;
  const bool is_empty = model.is_evaluated() && model.memory == nullptr;
  if (!is_inexact(dtype) || is_empty || !is_alike(a.is_array() ? b : a, model))
    return apply(op, a, b);

  Array number;
  if (!a.is_array() || !b.is_array())
    number = constant(a.is_array() ? b.scalar() : a.scalar(), dtype, model.device);
  auto* node = new Node(kind::Map{op}, dtype, model.operation.shape, model.device, 2);
  const auto take = [&number](Operand& x) {
    return x.is_array() ? detail::Access::take(std::move(x))
                        : detail::Access::take(std::move(number));
  };
  node->inputs[0] = take(a);
  node->inputs[1] = take(b);
  return finish(node);
}

Array apply_as(Op op, DType dtype, const Operand& a, const Operand& b) {
  const OpInfo& row = info(op);
  const Frame frame = frame_of(row.name, a, b);
  Array first;
  Array second;
  return map(op, given_type(row, dtype), frame.shape,
             {input(row.name, a, dtype, frame.device, first),
              input(row.name, b, dtype, frame.device, second)});
}

Array compare(Op op, const Operand& a, const Operand& b) {
  DType dtype = result_type(a, b);
  if (is_integer_array(a) && is_integer_array(b) && !is_integer(dtype)) {
    return compare_signed_with_uint64(op, a, b);
  }
  for (const Operand* side : {&a, &b}) {
    // A `float` must not round the integers that it is compared with.
    if (is_integer_array(*side)) dtype = promote(dtype, type_of(side->array()));
    if (side->is_array() || fits(side->scalar(), dtype)) continue;
    const bool is_least = side->scalar().value().real() < 0;
    const Frame frame = frame_of(info(op).name, a, b);
    return filled(frame.shape, outcome(op, is_least == (side == &a)), boolean, frame.device);
  }
  return apply_as(op, dtype, a, b);
}

Array apply_in_place(Op op, const Array& target, const Operand& other) {
  const std::string_view operation = info(op).name;
  const Operand own = target;
  const DType dtype = operand_type(operation, op, own, other);
  if (kind_rank(dtype) > kind_rank(type_of(target))) {
    refuse(operation, "cannot store a result of type ", dtype, " in an array of type ",
           type_of(target), ": use astype, or write x = x op y");
  }
  if (other.is_array()) check_broadcasts_to(operation, shape_of(other.array()), shape_of(target));
  return cast(apply_as(op, dtype, own, other), type_of(target));
}

}  // namespace lazuli::graph
