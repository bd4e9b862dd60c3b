// A block of device memory, with the work that has touched it.
#pragma once

#include <memory>

#include "graph/node.hpp"

namespace lazuli::runtime {

class Streams;

struct Storage : graph::Memory {};

/// Every `graph::Memory` is a `Storage`.
inline Storage& storage_of(graph::Memory& memory) { return static_cast<Storage&>(memory); }

}  // namespace lazuli::runtime
