// The terms that move elements.
#include <algorithm>
#include <numeric>

#include "graph/base/text.hpp"
#include "graph/ir/operation.hpp"
#include "lazuli/lazuli.hpp"
#include "tests/programs/generator/terms.hpp"

namespace lazuli::test {

using graph::text;

namespace {

void add_slice(Dice& dice, RandomIndex& out, std::int64_t extent) {
  const std::int64_t step = dice.pick({1, 1, 1, 1, -1, 2, 3, -2});
  const std::int64_t reach = dice.one_in(3) ? extent / 2 : std::min<std::int64_t>(extent / 2, 4);
  const std::int64_t low = dice.between(0, reach);
  const std::int64_t high = extent - dice.between(0, reach);
  const std::int64_t start = step > 0 ? low : high - 1;
  const std::int64_t stop = step > 0 ? high : low - extent - 1;
  out.index.emplace_back(Slice{start, stop, step});
  out.python += text(start, ":", stop, ":", step, ", ");
}

Term permuted(Dice& dice, const Term& x) {
  std::vector<int> order(static_cast<std::size_t>(x.value.ndim()));
  std::iota(order.begin(), order.end(), 0);
  for (int i = 1; i < x.value.ndim(); ++i) std::swap(order[i], order[dice.below(i + 1)]);
  return {transpose(x.value, order), text(x.python, ".transpose(", Axes(order), ")")};
}

/// Deals the factors of the size out to up to four axes.
Term refactored(Dice& dice, const Term& x) {
  std::vector<std::int64_t> extents(static_cast<std::size_t>(dice.between(1, 4)), 1);
  std::int64_t left = x.value.size();
  for (std::int64_t factor = 2; left > 1 && factor < 40; ++factor) {
    for (; left % factor == 0; left /= factor) extents[dice.below(std::ssize(extents))] *= factor;
  }
  extents[dice.below(std::ssize(extents))] *= left;
  return {x.value.reshape(extents), text(x.python, ".reshape(", Shape(extents), ")")};
}

/// The bytes of an integer array, as narrower integers, or with those reversed along the last axis.
Term reinterpreted(Dice& dice, const Term& x) {
  if (x.value.dtype() != int32 && x.value.dtype() != int64) return x;
  Term parts{x.value.view(uint16), text(x.python, ".copy().view('uint16')")};
  if (dice.one_in(2)) return parts;
  return {flip(parts.value, -1).view(x.value.dtype()),
          text("np.flip(", parts.python, ", -1).copy().view('", x.value.dtype(), "')")};
}

Term padded(Dice& dice, const Term& x, int axis) {
  constexpr std::array names = {"constant", "edge", "reflect", "symmetric", "wrap"};
  const int mode = x.value.size() == 0 || dice.one_in(3) ? 0 : dice.below(std::ssize(names));
  const PadWidth width{dice.between(0, 5), dice.between(0, 5)};
  return {pad(x.value, {width}, {.mode = static_cast<PadMode>(mode), .axes = axis}),
          text("np.pad(", x.python, ", [(0, 0)] * ", axis, " + [(", width.before, ", ", width.after,
               ")] + [(0, 0)] * ", x.value.ndim() - axis - 1, ", '", names[mode], "')")};
}

Term windowed(Dice& dice, const Term& x, int axis) {
  const std::int64_t extent = x.value.shape(axis);
  if (extent == 0 || x.value.ndim() >= 5) return x;
  const std::int64_t size = std::min<std::int64_t>(extent, dice.pick({2, 3, 4, 16, 33}));
  const std::int64_t hop = dice.pick<std::int64_t>({1, 2, size});
  return {sliding_window(x.value, size, hop, axis),
          text("windows(", x.python, ", ", size, ", ", hop, ", ", axis, ")")};
}

Term along_axis(Dice& dice, const Term& x) {
  const int axis = dice.below(x.value.ndim());
  const std::int64_t n = dice.between(-9, 9);
  switch (dice.below(9)) {
    case 0:
      return {flip(x.value, axis), text("np.flip(", x.python, ", ", axis, ")")};
    case 1:
    case 2:
      return {roll(x.value, n, axis), text("np.roll(", x.python, ", ", n, ", ", axis, ")")};
    case 3:
      return {repeat(x.value, 3, axis), text("np.repeat(", x.python, ", 3, ", axis, ")")};
    case 4:
      return {tile(x.value, 2), text("np.tile(", x.python, ", 2)")};
    case 5:
      if (x.value.ndim() < 2) return x;
      return {tril(x.value, n / 3), text("np.tril(", x.python, ", ", n / 3, ")")};
    case 6:
      return windowed(dice, x, axis);
    default:
      return padded(dice, x, axis);
  }
}

/// Values in `[-extent, extent)` that depend on `x`.
Term indices(const Term& x, std::int64_t extent) {
  return {whole(real(x.value)).astype(int32) * 7 % (2 * extent) - extent,
          text("indices(", x.python, ", ", extent, ")")};
}

/// `y` has the shape of `x`, and gives both the indices and the values.
Term scattered_into(Dice& dice, const Term& x, const Term& y, int axis) {
  const Term at = indices(y, x.value.shape(axis));
  const auto [combine, ufunc] = dice.pick<std::pair<Combine, const char*>>(
      {{Combine::replace, "None"}, {Combine::add, "np.add"}, {Combine::max, "np.maximum"}});
  const Term base = combine == Combine::add ? Term{whole(x.value), "whole(" + x.python + ")"} : x;
  const Term values = converted({whole(y.value), "whole(" + y.python + ")"}, base.value.dtype());
  return {put_along_axis(base.value, at.value, values.value, axis, combine),
          text("put(", base.python, ", ", at.python, ", ", values.python, ", ", axis, ", ", ufunc,
               ")")};
}

}  // namespace

Shape random_shape(Dice& dice) {
  // Equal extents let a planner mistake one axis for another.
  if (dice.one_in(3)) {
    const std::int64_t n = dice.pick({2, 3, 4, 8, 16, 17, 32, 64, 129, 256});
    return n <= 32 && dice.one_in(2) ? Shape{n, n, n} : Shape{n, n};
  }
  const std::int64_t budget = dice.pick({300, 5000, 5000, 150000});
  std::vector<std::int64_t> extents;
  std::int64_t size = 1;
  for (int rank = dice.pick({1, 1, 2, 2, 2, 2, 3, 3, 4}); rank > 0; --rank) {
    std::int64_t extent = 0;
    do {
      extent = dice.pick({1, 2, 4, 4, 8, 16, 32, 64, 128, 256, 360, 1024, 4096, 65536});
      extent = std::max<std::int64_t>(extent + dice.pick({-1, 0, 0, 1}), dice.one_in(6) ? 0 : 1);
    } while (size * extent > budget);
    size *= extent;
    extents.insert(extents.begin() + dice.between(0, std::ssize(extents)), extent);
  }
  return extents;
}

RandomIndex random_index(Dice& dice, const Shape& shape) {
  RandomIndex out;
  for (const std::int64_t extent : shape) {
    if (extent > 0 && dice.one_in(6)) {
      const std::int64_t position = dice.between(-extent, extent - 1);
      out.index.emplace_back(position);
      out.python += text(position, ", ");
    } else if (dice.one_in(3)) {
      out.index.emplace_back(Slice{});
      out.python += ":, ";
    } else {
      add_slice(dice, out, extent);
    }
  }
  out.python = text("[", out.python, "...]");
  return out;
}

Term rearranged(Dice& dice, const Term& x) {
  switch (x.value.ndim() == 0 ? 0 : dice.below(8)) {
    case 0:
      return x.value.ndim() > 0 && dice.one_in(4) ? reinterpreted(dice, x) : refactored(dice, x);
    case 1:
      return permuted(dice, x);
    case 2:
    case 3: {
      const RandomIndex index = random_index(dice, x.value.shape());
      return {x.value.slice(index.index), x.python + index.python};
    }
    default:
      return along_axis(dice, x);
  }
}

Term resized(const Term& x, const Shape& shape) {
  const std::int64_t count = graph::element_count(shape);
  const Array copies = tile(flatten(x.value), (count + x.value.size() - 1) / x.value.size());
  return {copies(Slice{0, count}).reshape(shape), text("np.resize(", x.python, ", ", shape, ")")};
}

Term combined(Dice& dice, const Term& x, const Term& other) {
  const Term y{broadcast_to(other.value, x.value.shape()),
               text("np.broadcast_to(", other.python, ", ", x.value.shape(), ")")};
  if (x.value.size() == 0 || x.value.ndim() == 0) {
    return {stack({x.value, y.value}), text("np.stack([", x.python, ", ", y.python, "])")};
  }
  const int axis = dice.below(x.value.ndim());
  const auto call = [axis](std::string_view f, const std::string& operands) {
    return text(f, "(", operands, ", ", axis, ")");
  };
  if (dice.one_in(3)) return scattered_into(dice, x, y, axis);
  switch (dice.below(x.value.ndim() < 4 ? 4 : 3)) {
    case 0:
      return {concatenate({x.value, y.value, x.value}, axis),
              call("np.concatenate", text("[", x.python, ", ", y.python, ", ", x.python, "]"))};
    case 1: {
      const Term at = indices(y, x.value.shape(axis));
      return {take_along_axis(x.value, at.value, axis),
              call("np.take_along_axis", text(x.python, ", ", at.python))};
    }
    case 2: {
      const Term at = indices(other, x.value.shape(axis));
      return {take(x.value, flatten(at.value)(Slice{0, 33}), axis),
              call("np.take", text(x.python, ", ", at.python, ".ravel()[:33]"))};
    }
    default:
      return {stack({y.value, x.value}, axis),
              call("np.stack", text("[", y.python, ", ", x.python, "]"))};
  }
}

}  // namespace lazuli::test
