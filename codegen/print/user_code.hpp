// The source of the functions that users give to `map`.
#pragma once

#include <span>
#include <string>

#include "codegen/print/prelude.hpp"
#include "graph/kinds/user_map.hpp"

namespace lazuli::codegen {

/// What must come once, before a kernel's first such function.
std::string_view user_code_preamble(Dialect dialect);

/// A function called `symbol`. The compiler's messages give the user's name for it, and count lines
/// from the start of its body.
std::string define_user_code(const graph::UserCode& code, std::string_view symbol,
                             std::span<const DType> parameters, DType result);

}  // namespace lazuli::codegen
