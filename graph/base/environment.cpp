#include "graph/base/environment.hpp"

#include <charconv>
#include <cstdlib>

#include "graph/base/text.hpp"

namespace lazuli::graph {

std::optional<std::string> environment(const char* name) {
  // These variables choose code to run, so a set-user-ID program must not take them.
  const char* value = secure_getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::int64_t> environment_number(const char* name, std::int64_t least,
                                               std::int64_t most) {
  const auto value = environment(name);
  if (!value) return std::nullopt;
  std::int64_t number = 0;
  const char* end = value->data() + value->size();
  const auto [stop, error] = std::from_chars(value->data(), end, number);
  if (error != std::errc{} || stop != end || number < least || number > most) {
    refuse(name, "'", *value, "' is not a whole number from ", least, " to ", most);
  }
  return number;
}

}  // namespace lazuli::graph
