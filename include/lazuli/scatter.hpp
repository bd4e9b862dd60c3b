// Writing at positions that an array gives. Results never depend on the order in which threads run.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

enum class Combine { replace, add, multiply, min, max };
struct ScatterOptions {
  Named _{};
  int axis = 0;
  Combine combine = Combine::replace;  ///< with `replace`, the last of a repeated index wins
};
/// The inverse of `take`. A negative index wraps once; one that is still out of range is skipped.
Array scatter(const Array& base, const Array& indices, const Operand& values,
              ScatterOptions options = {});
/// The inverse of `take_along_axis`, under the same rules.
Array put_along_axis(const Array& base, const Array& indices, const Operand& values, int axis,
                     Combine combine = Combine::replace);

/// Values outside `[0, length)` are skipped.
Array bincount(const Array& x, std::int64_t length, const std::optional<Array>& weights = {});

struct HistogramOptions {
  Named _{};
  std::optional<std::pair<double, double>> range{};  ///< by default, that of the data
  std::optional<Array> weights{};
  bool density = false;
};
struct Histogram {
  Array counts, edges;
};
Histogram histogram(const Array& x, std::int64_t bins, HistogramOptions options = {});

}  // namespace lazuli
#pragma GCC visibility pop
