// What a kind's `pull_back` works with. The cotangent of a value is the gradient of the objective
// with respect to it. A rule gets that of its result, and gives those of its inputs:
//
//   y = x * w      gives      cotangent * conj(w) to x,  and  cotangent * conj(x) to w
//
// Rules compute with the functions that users call, so their results can be differentiated again.
#pragma once

#include <functional>
#include <optional>

#include "graph/ir/program.hpp"
#include "graph/lazy/primitives.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli::graph {

/// Unset for one that is zero.
using Cotangents = std::vector<std::optional<Array>>;

struct Pullback {
  const Term& term;
  Arrays inputs, results;
  Cotangents cotangents;     ///< of the results
  std::vector<bool> wanted;  ///< by input
  /// The cotangent may be of a shape that the input broadcasts to, and of a wider type.
  std::function<void(int input, const Array& cotangent)> add;

  const Array& result() const { return results[0]; }
  const Array& cotangent() const { return cotangents[0].value(); }

  /// Calls `make` only if the input's cotangent is wanted.
  template <class Make>
  void give(int input, const Make& make) const {
    if (wanted[input]) add(input, make());
  }
};

/// `cotangent * slope`, of one precision. It is 0 where the cotangent is, so that a branch that
/// `where` did not take adds no NaN.
Array chained(const Array& cotangent, const Array& slope);

/// Sums over the axes along which `shape` was broadcast.
Array summed_to(const Array& x, const Shape& shape);

/// `x` along `axis`, `by` places later, with `fill` in the places that this leaves.
Array shifted(const Array& x, int axis, std::int64_t by, double fill = 0);

/// The cotangent of `x`, from that of `gather(x, indices, axis)`.
Array gathered_back(const Array& cotangent, const Array& indices, int axis, std::int64_t extent);

/// If a term is windows of windows, one view that does for them all, so that their cotangent goes
/// back in one sum. That pays where the sum gets tiles: for a linear filter of many taps that steps
/// by 1. The view is fit only for `pull_back`.
std::optional<Term> joined_windows(const Program& program, TermId id);

/// Throws the `ArgumentError` for an operation with no rule.
[[noreturn]] void refuse_gradient(std::string_view operation);

/// Whether this thread is tracing a function for its derivative.
bool is_differentiating();

}  // namespace lazuli::graph
