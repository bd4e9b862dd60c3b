// Rearranging. None of these moves data until something reads it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// One extent may be -1.
Array reshape(const Array& x, const Shape& shape);
Array flatten(const Array& x);
/// By default, reverses the axes.
Array transpose(const Array& x, const Axes& axes = {});
Array swapaxes(const Array& x, int first, int second);
Array moveaxis(const Array& x, int from, int to);
Array squeeze(const Array& x, const Axes& axes = {});
Array expand_dims(const Array& x, int axis);
Array broadcast_to(const Array& x, const Shape& shape);
Array flip(const Array& x, const Axes& axes = {});
Array roll(const Array& x, const Shape& shift, const Axes& axes);
Array tile(const Array& x, const Shape& repeats);
Array repeat(const Array& x, std::int64_t times, int axis);
Array concatenate(const std::vector<Array>& arrays, int axis = 0);
Array stack(const std::vector<Array>& arrays, int axis = 0);
/// Into equal parts, or before each of some positions.
std::vector<Array> split(const Array& x, std::int64_t sections, int axis = 0);
std::vector<Array> split(const Array& x, const std::vector<std::int64_t>& positions, int axis = 0);
/// So that `split(x, {2})` is a position, as in NumPy.
std::vector<Array> split(const Array& x, std::initializer_list<std::int64_t> positions,
                         int axis = 0);

/// With `xy`, the first two vectors run along each other's axes, as on a plot.
enum class Indexing { xy, ij };
std::vector<Array> meshgrid(const std::vector<Array>& vectors, Indexing indexing = Indexing::xy);

enum class PadMode { constant, edge, reflect, symmetric, wrap };
struct PadOptions {
  Named _{};
  PadMode mode = PadMode::constant;
  Scalar value = 0;
  Axes axes{};
};
struct PadWidth {
  std::int64_t before, after;
};
/// One width alone serves every padded axis.
Array pad(const Array& x, const std::vector<PadWidth>& per_axis, PadOptions options = {});
struct SymmetricPadWidth {
  std::int64_t each_end;
};
/// `pad(x, {{2}})` and `pad(x, {{1}, {2}})`: as in NumPy, a lone number serves both ends.
Array pad(const Array& x, std::initializer_list<SymmetricPadWidth> per_axis,
          PadOptions options = {});
/// `width` at both ends of every padded axis.
template <Integer I>
Array pad(const Array& x, I width, PadOptions options = {}) {
  return pad(x, {SymmetricPadWidth{detail::to_int64(width)}}, options);
}

/// Windows of `size` elements, `hop` apart. The window becomes the last axis.
Array sliding_window(const Array& x, std::int64_t size, std::int64_t hop = 1, int axis = -1);

// Negative indices count from the end, and one that is still out of range is clamped.
Array take(const Array& x, const Array& indices, int axis = 0);
Array take_along_axis(const Array& x, const Array& indices, int axis);
/// Row-major positions in `shape`, as an int64 array for each axis.
std::vector<Array> unravel_index(const Array& indices, const Shape& shape);

Array tril(const Array& x, std::int64_t k = 0);
Array triu(const Array& x, std::int64_t k = 0);
Array diag(const Array& x, std::int64_t k = 0);

}  // namespace lazuli
#pragma GCC visibility pop
