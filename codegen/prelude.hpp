// The support code that a kernel needs, and no more, so that it compiles fast and reads well.
//
// Preludes are source files that the build embeds: codegen/preludes/ for both dialects, then
// codegen/cuda/preludes/ or codegen/cpu/preludes/. Each is a list of paragraphs set apart by blank
// lines. A paragraph defines the first `lz_` name that follows `struct`, or precedes `(`, or ends a
// typedef, outside comments. `LZ_FUNCTION` starts a function in either dialect.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lazuli::codegen {

enum class Dialect : std::uint8_t { c, cuda };

/// Every paragraph that `body` needs, directly or not, each after those that it uses.
std::string prelude_for(std::string_view body, Dialect dialect);

}  // namespace lazuli::codegen
