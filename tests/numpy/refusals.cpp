// Bad arguments are refused where they are written, by name and with their values.
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

constexpr std::int64_t vast = std::int64_t{1} << 40;

TEST_CASE("elementwise functions refuse bad operands") {
  const Array x = ones({3, 4});
  REFUSED(x + ones({5}), "add: cannot broadcast (3, 4) with (5,): the extents 4 and 5 differ");
  REFUSED(where(x, 1, ones({2, 1})), "where: cannot broadcast (3, 4) with (2, 1)");
  REFUSED(clip(x, 0, ones({3})), "clip: cannot broadcast (3, 4) with (3,)");
  REFUSED(polar(x, ones({3})), "polar: cannot broadcast");
  REFUSED(allclose(x, ones({3})), "allclose: cannot broadcast");
  REFUSED(ones({vast, 1}) * ones({vast}),
          "multiply: shape (1099511627776, 1099511627776) is too large");
  REFUSED(x & 1, "bitwise_and: is not defined for float32");
  REFUSED(polar(ones({}, complex64), 1), "polar: is not defined for complex64");
  REFUSED(pow(arange(3), -1), "pow: cannot raise int64 to the negative power -1");
  REFUSED(clip(ones({}, uint8), 300, 400), "clip: the integer 300 does not fit in uint8");
  REFUSED(x.astype(static_cast<DType>(99)), "astype: 99 is not an element type");
}

TEST_CASE("operands must share a device") {
  if (backends().size() < 2) SKIP("this needs two devices");
  const Array a = array({1, 0}).to(backends()[0]);
  Array b = a.to(backends()[1]);
  REFUSED(a + b, "add: the operands are on different devices");
  REFUSED(where(a, 0, b), "where: the operands are on different devices");
  REFUSED(concatenate({a, b}), "concatenate: the operands are on different devices");
  REFUSED(take(a, b), "take: the operands are on different devices");
  REFUSED(b.at(0) = a(0), "at: the operands are on different devices");
  for (const Array& result : {b + 1, zeros_like(b), tril(b), diag(b), pad(b, {{1, 1}}), pow(b, 0),
                              flatnonzero(b, 1), b == INT64_MAX, sum(b(Slice{0, 0}))}) {
    CHECK(result.device() == b.device());
  }
}

TEST_CASE("creation refuses bad shapes and ranges") {
  REFUSED(zeros({2, -3}), "zeros: shape (2, -3) has the negative extent -3");
  REFUSED(ones({vast, 0, vast}), "ones: shape (1099511627776, 0, 1099511627776) is too large");
  REFUSED(zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), "at most 8 axes");
  REFUSED(full({2}, 300, int8), "full: the integer 300 does not fit in int8");
  REFUSED(full({2}, std::complex<float>(1, 2), float32), "full: the complex number (1, 2)");
  REFUSED(eye(-1), "eye: shape (-1, -1) has the negative extent -1");
  REFUSED(arange(0, 5, 0), "arange: the step is 0");
  REFUSED(arange(inf), "arange: cannot count from 0 to inf");
  REFUSED(arange(not_a_number), "arange: cannot count from 0 to nan");
  REFUSED(arange(INT64_MIN, INT64_MAX), "arange: cannot count");
  REFUSED(linspace(0, 1, -2), "linspace: the count -2 is negative");
  REFUSED(array({{1, 2}, {3}}), "array: the rows differ in length: 2 and 1");
}

TEST_CASE("indexing refuses bad indices, and leaves the array as it was") {
  Array x = array({{1, 2, 3}, {4, 5, 6}});
  REFUSED(x(0, 3), "slice: index 3 is out of range for axis 1 of shape (2, 3)");
  REFUSED(x(INT64_MIN), "index -9223372036854775808 is out of range");
  REFUSED(x(0, 0, 0), "slice: too many indices for shape (2, 3): got 3");
  REFUSED(x(ellipsis, ellipsis), "only one ellipsis");
  REFUSED(x(Slice{0, 1, 0}), "slice: the step on axis 0 is 0");
  REFUSED(x.slice(std::vector<Index>(7, newaxis)), "9 axes: an array has at most 8");
  REFUSED(x.at(-3) = 0, "at: index -3 is out of range for axis 0 of shape (2, 3)");
  REFUSED(x.at(0) = ones({2}), "at: cannot broadcast (2,) to (3,): the extents 2 and 3 differ");
  REFUSED(x.at(0) = x, "at: cannot broadcast (2, 3) to (3,)");
  REFUSED(x.at(0) = vast, "at: the integer 1099511627776 does not fit in int32");
  REFUSED(x.at(0) *= 0.5, "multiply: cannot store a result of type float64");
  CHECK(equal(x, {1, 2, 3, 4, 5, 6}));
}

TEST_CASE("rearranging refuses bad shapes and axes") {
  const Array x = ones({3, 4});
  const Array deep = ones({1, 1, 1, 1, 1, 1, 1, 2});
  REFUSED(x.reshape({5, -1}), "reshape: cannot arrange 12 elements in shape (5, -1)");
  REFUSED(x.reshape({-1, -1}), "reshape: shape (-1, -1) may have one extent of -1");
  REFUSED(x.reshape({-3, -4}), "negative extent -3");
  REFUSED(ones({0}).reshape({0, -1}), "cannot arrange 0 elements in shape (0, -1)");
  REFUSED(x.T().view(float64), "view: cannot read float32 of shape (4, 3) as float64");
  REFUSED(x(0, 0).view(int8), "view: cannot read float32 of shape () as int8");
  REFUSED(transpose(x, 0), "transpose: the axes (0,) do not name every axis of shape (3, 4)");
  REFUSED(transpose(x, {0, -2}), "transpose: axis 0 of shape (3, 4) is repeated in (0, -2)");
  REFUSED(moveaxis(x, 0, 2), "moveaxis: axis 2 is out of range for shape (3, 4)");
  REFUSED(squeeze(x, 1), "squeeze: axis 1 of shape (3, 4) has extent 4, not 1");
  REFUSED(expand_dims(x, 3), "expand_dims: axis 3 is out of range");
  REFUSED(expand_dims(deep, 0), "expand_dims: cannot add an axis");
  REFUSED(broadcast_to(x, {3, 1}), "broadcast_to: cannot broadcast (3, 4) to (3, 1)");
  REFUSED(sliding_window(x, 5), "sliding_window: the size 5 is not between 1 and the extent");
  REFUSED(sliding_window(x, 2, 0), "sliding_window: the hop 0 is less than 1");
  REFUSED(sliding_window(deep, 2), "sliding_window: cannot add an axis");
  REFUSED(sliding_window(ones({vast}), vast / 2), "is too large");
}

TEST_CASE("joining and selecting refuse bad arguments") {
  const Array x = ones({3, 4});
  REFUSED(concatenate({}), "concatenate: needs at least one array");
  REFUSED(concatenate({x, x.T()}), "concatenate: cannot join (3, 4) and (4, 3) along axis 0");
  REFUSED(stack({x, x(0)}), "stack: the shapes (3, 4) and (4,) differ");
  REFUSED(roll(x, {1, 2, 3}, {0, 1}), "roll: cannot pair the shifts (1, 2, 3) with 2 axes");
  REFUSED(tile(x, -1), "tile: the repeats (-1,) hold a negative count");
  REFUSED(tile(x, INT64_MAX), "tile: the extent 4 * 9223372036854775807 is too large");
  REFUSED(repeat(x, -2, 0), "repeat: the count -2 is negative");
  REFUSED(pad(x, {{1, -1}}), "pad: the width (1, -1) of axis 0 is negative");
  REFUSED(pad(x, {{INT64_MAX, INT64_MAX}}), "is too large");
  REFUSED(pad(x, {{1, 1}, {1, 1}, {1, 1}}), "pad: got 3 widths for 2 axes of shape (3, 4)");
  REFUSED(pad(ones({0}), {{1, 1}}, {.mode = PadMode::edge}), "the empty axis 0 of shape (0,)");
  REFUSED(take(x, ones({2})), "take: the indices must be integers, not float32");
  REFUSED(take(ones({0}), arange(2)), "take: cannot take from the empty axis 0");
  REFUSED(take(x, zeros({1, 1, 1, 1, 1, 1, 1, 1}, int32)), "would give more than 8 axes");
  REFUSED(take_along_axis(x, eye(2, int32), 0),
          "indices of shape (2, 2) do not match shape (3, 4)");
  REFUSED(tril(ones({})), "tril: needs at least 1 axis, but got shape ()");
  REFUSED(diag(ones({2, 2, 2})), "diag: needs 1 or 2 axes, but got shape (2, 2, 2)");
  REFUSED(diag(x(0), INT64_MIN), "is too large");
}

TEST_CASE("reductions refuse bad axes and options") {
  const Array x = ones({3, 400});
  REFUSED(sum(x, 2), "sum: axis 2 is out of range for shape (3, 400)");
  REFUSED(mean(x, {1, -1}), "mean: axis 1 of shape (3, 400) is repeated in (1, -1)");
  REFUSED(max(ones({3, 0}), 1), "max: cannot reduce an empty axis of shape (3, 0)");
  REFUSED(argmin(ones({0})), "argmin: cannot reduce an empty axis of shape (0,)");
  REFUSED(argmax(x, 1, {.dtype = uint8}),
          "argmax: uint8 cannot hold the positions of 400 elements");
  REFUSED(var(x, {.dtype = int32}), "var: dtype must be a floating type, not int32");
  REFUSED(vector_norm(x, {.ord = not_a_number}), "vector_norm: ord is NaN");
  REFUSED(softmax(x, -3), "softmax: axis -3 is out of range");
  REFUSED(vecdot(x, ones({1})), "vecdot: cannot multiply (3, 400) by (1,) along axis -1");
  REFUSED(cumsum(x, 2), "cumsum: axis 2 is out of range");
  REFUSED(diff(x, {.n = -1}), "diff: the order -1 is negative");
  REFUSED(flatnonzero(x, -1), "flatnonzero: the size -1 is negative");
}

}  // namespace
}  // namespace lazuli::test
