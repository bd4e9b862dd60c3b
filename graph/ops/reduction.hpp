// One reduction that a user asked for: its checked axes, and the steps that all reductions share.
//
// Results keep their reduced axes, and so broadcast against the input, until `finish`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

/// The type that NumPy sums in: booleans and integers become 64 bits wide.
constexpr DType sum_type(DType t) {
  if (is_inexact(t)) return t;
  return is_unsigned(t) ? uint64 : int64;
}

/// `x` rounded to `dtype`, in the type that `dtype` accumulates in.
inline Array accumulable(const Array& x, DType dtype) {
  return cast(cast(x, dtype), widened(dtype));
}

/// Divides part by part: complex division would multiply by a rounded reciprocal.
Array divided(const Array& total, std::int64_t count);

/// A shorter vector with the same sum, for work on slices: see graph/lazy/growing_slices.hpp.
std::optional<Array> halved_for_sum(const Array& x);

class Reduction {
 public:
  Reduction(std::string_view operation, const Array& x, const Axes& axes, bool keepdims);

  /// The elements that go into each result.
  std::int64_t count() const { return count_; }
  /// The user's choice of type, checked, or else `otherwise`.
  DType chosen_type(std::optional<DType> choice, DType otherwise) const;
  /// The same for positions, which the type must hold.
  DType chosen_position_type(std::optional<DType> choice) const;

  /// Reduces an array of the input's shape and of any type but a half. The sum of booleans is their
  /// `or`, and the product their `and`. Refuses an empty axis where `op` has no identity.
  Array operator()(Combiner op, const Array& x) const;
  /// What a reduction of no elements gives.
  Array identity(const Array& x, const Scalar& value) const;

  /// Converts a result, and drops the reduced axes unless they are to be kept.
  Array finish(const Array& result, DType dtype) const;

 private:
  std::string_view operation_;
  AxisMask axes_;
  bool keepdims_;
  std::int64_t count_ = 1;
};

}  // namespace lazuli::graph
