// Settings from environment variables. An empty variable counts as unset.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lazuli::graph {

std::optional<std::string> environment(const char* name);
/// Throws `ArgumentError` unless the value is a whole number from `least` to `most`.
std::optional<std::int64_t> environment_number(const char* name, std::int64_t least,
                                               std::int64_t most);

}  // namespace lazuli::graph
