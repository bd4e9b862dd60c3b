// Bringing an array's bytes to the host, a piece at a time if it is large.
#pragma once

#include <functional>
#include <string_view>

#include "runtime/memory/storage.hpp"
#include "runtime/pieces/box.hpp"

namespace lazuli::runtime {

/// Evaluates `x`, which has elements, and waits for it.
const Storage& finished(const Array& x);

using RunWriter = std::function<void(std::int64_t offset, std::string_view bytes)>;

/// Hands `write` runs of bytes, with their offsets in a row-major array of which `x` is `box`.
void download_box(const Array& x, const Box& box, const RunWriter& write);
/// Into memory that has room for all of `x`.
void download_all(const Array& x, void* to);

}  // namespace lazuli::runtime
