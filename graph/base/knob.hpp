// TEMPORARY
#pragma once
#include <cstdlib>
namespace lazuli {
inline double knob(const char* name, double otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : std::atof(value);
}
}  // namespace lazuli
