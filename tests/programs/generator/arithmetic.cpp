// The terms that compute.
#include "graph/base/text.hpp"
#include "graph/ops/promotion.hpp"
#include "lazuli/lazuli.hpp"
#include "tests/programs/generator/terms.hpp"

namespace lazuli::test {

using graph::text;

const std::string_view term_helpers = R"(
def whole(x):
    if x.dtype.kind == 'c':
        return join(whole(x.real), whole(x.imag), x.dtype)
    x = x.astype(np.promote_types(x.dtype, 'float32'))
    return np.where(abs(x) < 50, np.floor(x), 1)
def flattened(x, axes):
    moved = np.moveaxis(x, axes, range(len(axes)))
    return moved.reshape(np.prod(moved.shape[:len(axes)], dtype=int), *moved.shape[len(axes):])
def position(find, x, axes, keepdims):
    found = find(flattened(x, axes), 0)
    return np.expand_dims(found, axes) if keepdims else found
def indices(x, extent):
    return whole(x.real).astype('int32') * 7 % (2 * extent) - extent
def put(x, at, values, axis, ufunc):
    index, x = list(np.indices(x.shape)), x.copy()
    index[axis] = at
    if ufunc:
        ufunc.at(x, tuple(index), values)
    else:
        x[tuple(i.ravel() for i in index)] = values.ravel()
    return x
def recur(a, b, axis):
    a, y = np.moveaxis(a, axis, 0), np.moveaxis(b, axis, 0).copy()
    for i in range(1, len(y)):
        y[i] += a[i] * y[i - 1]
    return np.moveaxis(y, 0, axis)
def windows(x, size, hop, axis):
    every = np.lib.stride_tricks.sliding_window_view(x, size, axis)
    return every[(slice(None),) * axis + (slice(None, None, hop),)]
)";

Array whole(const Array& x) {
  if (is_complex(x.dtype())) return make_complex(whole(real(x)), whole(imag(x)));
  const Array y = x.astype(graph::promote(x.dtype(), float32));
  return where(abs(y) < 50, floor(y), 1);
}

namespace {

Term whole_term(const Term& x) { return {whole(x.value), text("whole(", x.python, ")")}; }

/// A term whose sums are exact in any order.
Term summable(const Term& x) { return graph::is_inexact(x.value.dtype()) ? whole_term(x) : x; }

Term real_term(const Term& x) {
  return is_complex(x.value.dtype()) ? Term{real(x.value), x.python + ".real"} : x;
}

Term numeric(const Term& x) { return x.value.dtype() == boolean ? converted(x, int8) : x; }

Term arithmetic(Dice& dice, const Term& a, const Term& b) {
  const Array& x = a.value;
  const Array& y = b.value;
  const auto infix = [&](std::string_view op) { return text("(", a.python, op, b.python, ")"); };
  switch (dice.below(3)) {
    case 0:
      return {x + y, infix(" + ")};
    case 1:
      return {x - y, infix(" - ")};
    default:
      if (!is_complex(x.dtype()) && !is_complex(y.dtype())) return {x * y, infix(" * ")};
      return {whole(x) * whole(y), text("(whole(", a.python, ") * whole(", b.python, "))")};
  }
}

Term ordering(Dice& dice, const Term& a, const Term& b) {
  const Array& x = a.value;
  const Array& y = b.value;
  const auto call = [&](std::string_view f) { return text(f, "(", a.python, ", ", b.python, ")"); };
  switch (dice.below(4)) {
    case 0:
      return {maximum(x, y), call("np.maximum")};
    case 1:
      return {x < y, call("np.less")};
    case 2:
      return {where(x > 0, y, x), call("(lambda x, y: np.where(x > 0, y, x))")};
    default:
      return {x / (abs(y) + 0.5), call("(lambda x, y: x / (abs(y) + 0.5))")};
  }
}

Term transformed(Dice& dice, const Term& x, int axis) {
  // Both round trips give whole numbers back, to well within a half.
  const Term row = whole_term(real_term(x));
  const std::int64_t n = row.value.shape(axis);
  const Array doubled = dice.one_in(2)
                            ? real(ifft(fft(row.value, {.axis = axis}) * 2, {.axis = axis}))
                            : irfft(rfft(row.value, {.axis = axis}) * 2, {.n = n, .axis = axis});
  return {round(doubled), text("(", row.python, " * 2)")};
}

/// Along an axis that is not empty.
Term ordered(Dice& dice, const Term& x, int axis) {
  const std::string order = text("np.argsort(", x.python, ", ", axis, ", kind='stable')");
  switch (dice.below(4)) {
    case 0:
      return {sort(x.value, {.axis = axis}), text("np.sort(", x.python, ", ", axis, ")")};
    case 1:
      return {argsort(x.value, {.axis = axis}), order};
    case 2: {
      const std::int64_t k = dice.between(1, std::min<std::int64_t>(x.value.shape(axis), 9));
      return {top_k(x.value, k, {.axis = axis, .largest = false}).indices,
              text(order, ".take(range(", k, "), ", axis, ")")};
    }
    default:
      return {median(whole(real(x.value)), axis, {.keepdims = true}),
              text("np.median(whole(", x.python, ".real), ", axis, ", keepdims=True)")};
  }
}

}  // namespace

DType random_type(Dice& dice) {
  return dice.pick({boolean, int8, uint16, int32, int32, int64, float16, float32, float32, float32,
                    float32, float64, complex64});
}

Term converted(const Term& x, DType dtype) {
  // NumPy leaves a float that is out of an integer's range undefined.
  if (graph::is_integer(dtype) && graph::is_inexact(x.value.dtype())) {
    const Term safe = whole_term(real_term(x));
    return converted({safe.value.astype(int32), safe.python + ".astype('int32')"}, dtype);
  }
  return {x.value.astype(dtype), text(x.python, ".astype('", dtype, "')")};
}

Term unary(Dice& dice, const Term& x) {
  const Term n = numeric(x);
  const std::int64_t number = dice.between(1, 9);
  switch (dice.below(6)) {
    case 0:
      return {-n.value, text("(-", n.python, ")")};
    case 1:
      return {x.value + number, text("(", x.python, " + ", number, ")")};
    case 2:
      return {number - n.value * 0.5, text("(", number, " - ", n.python, " * 0.5)")};
    case 3:
      return {round(10 * sin(whole(real(x.value)))),
              text("np.round(10 * np.sin(whole(", x.python, ".real)))")};
    default:
      return converted(x, random_type(dice));
  }
}

Term binary(Dice& dice, const Term& a, const Term& b) {
  return dice.one_in(3) ? ordering(dice, real_term(a), real_term(b))
                        : arithmetic(dice, numeric(a), b);
}

Term reduced(Dice& dice, const Term& x) {
  std::vector<int> chosen;
  bool is_empty = false;
  for (int axis = 0; axis < x.value.ndim(); ++axis) {
    if (!dice.one_in(2) && (axis + 1 < x.value.ndim() || !chosen.empty())) continue;
    chosen.push_back(axis);
    is_empty |= x.value.shape(axis) == 0;
  }
  const Axes axes = chosen;
  const ReduceOptions options{.keepdims = !dice.one_in(3)};
  const auto call = [&](std::string_view start, const Term& operand) {
    return text(start, operand.python, ", ", axes,
                ", keepdims=", options.keepdims ? "True)" : "False)");
  };
  const Term ordered = real_term(x);
  switch (dice.below(is_empty ? 3 : 7)) {
    case 0:
      return {any(x.value, axes, options), call("np.any(", x)};
    case 1:
    case 2:
      return {sum(summable(x).value, axes, options), call("np.sum(", summable(x))};
    case 3:
      return {min(ordered.value, axes, options), call("np.min(", ordered)};
    case 4:
      return {max(ordered.value, axes, options), call("np.max(", ordered)};
    case 5:
      return {argmin(ordered.value, axes, options), call("position(np.argmin, ", ordered)};
    default:
      return {argmax(ordered.value, axes, options), call("position(np.argmax, ", ordered)};
  }
}

Term along_rows(Dice& dice, const Term& x) {
  if (x.value.ndim() == 0) return x;
  const int axis = dice.below(x.value.ndim());
  if (x.value.shape(axis) > 0 && dice.one_in(4)) return transformed(dice, x, axis);
  if (x.value.ndim() >= 2 && x.value.shape(-1) < 2000 && x.value.shape(-2) < 300 &&
      dice.one_in(4)) {
    const Term m = whole_term(x);
    return {matmul(m.value, swapaxes(m.value, -1, -2)),
            text("(", m.python, " @ ", m.python, ".mT)")};
  }
  if (x.value.shape(axis) > 0 && dice.one_in(2)) return ordered(dice, x, axis);
  if (graph::is_integer(x.value.dtype()) && dice.one_in(4)) {
    return {cumprod(x.value | 1, axis), text("np.cumprod(", x.python, " | 1, ", axis, ")")};
  }
  if (graph::is_integer(x.value.dtype()) && dice.one_in(2)) {
    return {linear_recurrence(x.value | 1, x.value, axis),
            text("recur(", x.python, " | 1, ", x.python, ", ", axis, ")")};
  }
  const Term terms = summable(x);
  return {cumsum(terms.value, axis), text("np.cumsum(", terms.python, ", ", axis, ")")};
}

}  // namespace lazuli::test
