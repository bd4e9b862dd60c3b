// The loop beneath `fori_loop`, `while_loop` and `scan`, for the operations that are built on one.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "lazuli/function.hpp"

namespace lazuli::graph {

/// What one turn gives.
struct Next {
  Arrays state;
  std::optional<Array> goes_on{};
};
using LoopStep = std::function<Next(const Array& turn, const Arrays& state)>;

/// The first `count` states are given after each turn, along a new first axis, and the others only
/// after the last.
struct Stacking {
  std::size_t count = 0;
  bool is_reversed = false;  ///< that axis is filled from its end
};

Arrays make_loop(std::string_view name, std::int64_t turns, const Arrays& first,
                 const LoopStep& step, Stacking stacking = {});

/// `x` at `position` of `axis`, without that axis.
Array slice_at(const Array& x, int axis, const Array& position);

}  // namespace lazuli::graph
