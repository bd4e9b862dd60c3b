// The support code that a kernel needs, and no more, so that it compiles fast and reads well.
//
// Preludes are source files that the build embeds: codegen/preludes/ for both dialects, then
// codegen/cuda/preludes/ or codegen/cpu/preludes/. Each is a list of paragraphs set apart by blank
// lines outside braces. A paragraph defines the first `lz_` or `LZ_` name that follows `struct` or
// `#define`, or precedes `(`, or ends a typedef, outside comments; with no such name, the first
// other name in such a place. `LZ_FUNCTION` starts a function in either dialect, and `LZ_OUTLINED`
// one that is too long to inline.
//
// A paragraph is repeated for each type that a suffix in its name stands for: `$f` for float and
// double, `$i` for all integers, `$s` for the signed ones and `$u` for the unsigned. See
// codegen/print/placeholders.hpp.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace lazuli::codegen {

enum class Dialect : std::uint8_t { c, cuda };

/// Every paragraph that `body` needs, directly or not, each after those that it uses.
std::string prelude_for(std::string_view body, Dialect dialect);

/// The text of each file of a dialect. cmake/Embed.cmake writes the definition.
std::span<const std::string_view> prelude_files(Dialect dialect);

}  // namespace lazuli::codegen
