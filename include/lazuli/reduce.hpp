// Reductions over any set of axes, and scans.
#pragma once

#include <cstdint>
#include <numbers>
#include <optional>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

struct ReduceOptions {
  Named _{};
  bool keepdims = false;
  std::optional<DType> dtype{};
};
struct MomentOptions {
  Named _{};
  bool keepdims = false;
  int ddof = 0;
  std::optional<DType> dtype{};
};
struct NormOptions {
  Named _{};
  bool keepdims = false;
  double ord = 2;  ///< may be infinity
};

Array sum(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array sum(const Array& x, ReduceOptions options);
Array prod(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array prod(const Array& x, ReduceOptions options);
Array mean(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array mean(const Array& x, ReduceOptions options);
Array min(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array min(const Array& x, ReduceOptions options);
Array max(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array max(const Array& x, ReduceOptions options);

// int64, row-major over the reduced axes. The first NaN wins, else the first of equal values.
Array argmin(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array argmin(const Array& x, ReduceOptions options);
Array argmax(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array argmax(const Array& x, ReduceOptions options);

Array any(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array any(const Array& x, ReduceOptions options);
Array all(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array all(const Array& x, ReduceOptions options);
Array count_nonzero(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array count_nonzero(const Array& x, ReduceOptions options);
Array logsumexp(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array logsumexp(const Array& x, ReduceOptions options);
Array var(const Array& x, const Axes& axes = {}, MomentOptions options = {});
Array var(const Array& x, MomentOptions options);
Array stddev(const Array& x, const Axes& axes = {}, MomentOptions options = {});
Array stddev(const Array& x, MomentOptions options);
Array vector_norm(const Array& x, const Axes& axes = {}, NormOptions options = {});
Array vector_norm(const Array& x, NormOptions options);

// The same, of the elements that are not NaN.
Array nansum(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanprod(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanmean(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanmin(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanmax(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanargmin(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanargmax(const Array& x, const Axes& axes = {}, ReduceOptions options = {});
Array nanvar(const Array& x, const Axes& axes = {}, MomentOptions options = {});
Array nanstd(const Array& x, const Axes& axes = {}, MomentOptions options = {});

Array softmax(const Array& x, int axis = -1);
/// The sum of `conj(a) * b`.
Array vecdot(const Array& a, const Array& b, int axis = -1);
Array cumsum(const Array& x, int axis);
Array cumprod(const Array& x, int axis);
// The running extremes, in the type of `x`. From a NaN onwards they are NaN.
Array cummax(const Array& x, int axis);
Array cummin(const Array& x, int axis);
/// `y[i] = a[i] * y[i - 1] + b[i]`, from zero, in parallel.
Array linear_recurrence(const Operand& a, const Array& b, int axis = -1);

struct DiffOptions {
  Named _{};
  int n = 1, axis = -1;
};
Array diff(const Array& x, DiffOptions options = {});

/// Samples lie at the points `x`, or else `dx` apart.
struct SpacingOptions {
  Named _{};
  std::optional<Array> x{};
  double dx = 1;
  int axis = -1;
};
/// The slope along one axis: by central differences, and one-sided ones at the ends.
Array gradient(const Array& y, SpacingOptions options = {});
Array trapezoid(const Array& y, SpacingOptions options = {});

struct UnwrapOptions {
  Named _{};
  std::optional<double> discont{};  ///< the least jump to correct; by default, half the period
  int axis = -1;
  double period = 2 * std::numbers::pi;
};
Array unwrap(const Array& phases, UnwrapOptions options = {});

struct CovarianceOptions {
  Named _{};
  std::optional<Array> y{};  ///< further variables
  bool rowvar = true;        ///< whether each row is a variable, or each column
  int ddof = 1;
};
Array cov(const Array& x, CovarianceOptions options = {});
Array corrcoef(const Array& x, CovarianceOptions options = {});

/// The positions of the non-zero elements, as an array for each axis. Waits.
std::vector<Array> nonzero(const Array& x);
/// Row-major positions of the non-zero elements. Waits, since its size depends on the data.
Array flatnonzero(const Array& x);
/// The first `size` of them, then `fill`, without waiting.
Array flatnonzero(const Array& x, std::int64_t size, std::int64_t fill = -1);

}  // namespace lazuli
#pragma GCC visibility pop
