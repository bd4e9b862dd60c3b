// A kernel with nested reductions runs as two. `argmin(sum(a[:, :, None] * b, 1), 1)` is lowered as
//
//   axes: outer i, outer j, row k
//   %3 = sum over k (%2)
//   %5 = argmin over j (%4, %1)      "across" j, which is outer for the sum
//
// The first kernel leaves a state of the argmin for each part of `j`, in the task's work area. The
// second merges those in a fixed order, and does the work that follows.
#pragma once

#include <cstdint>

#include "codegen/passes/lower.hpp"

namespace lazuli::codegen {

struct Unnested {
  LoopNest parts, finish;
};

/// For a form that reduces across a part by itself. The first kernel gains an axis that counts
/// them.
Unnested unnest_by_parts(const LoopNest& nest, std::int64_t parts);

/// For any other form: each element is a part, so the first kernel is an ordinary one.
Unnested unnest_by_elements(const LoopNest& nest);

}  // namespace lazuli::codegen
