// Sorts stored rows by one byte of their keys at a time, from the lowest. Each pass is stable, so
// it keeps the order that the earlier ones made.
//
// A long row is cut into parts, and a pass is three steps: each part counts its digits; a scan of
// the counts says where each part's elements with each digit go; and each part moves its elements
// there. On a GPU, a block moves one tile of a part. So blocks that run together write next to each
// other, and none waits for another. The CPU does all the passes over a short row in one task, and
// puts the values of many short rows through a sorting network, a row in each lane of a vector.
#pragma once

#include "codegen/generate.hpp"

namespace lazuli::codegen {

GeneratedTask generate_radix_sort(const graph::Plan& plan, const graph::Task& task,
                                  const graph::Target& target);

}  // namespace lazuli::codegen
