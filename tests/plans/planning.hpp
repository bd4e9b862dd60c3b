// Plans for an H100 that is not there. Arrays have no memory, so they can have their real sizes.
#pragma once

#include <string>

#include "tests/support/planning_backend.hpp"
#include "tests/support/test.hpp"

/// Makes that H100 the default device for the rest of the test case.
#define ON_PLANNED_H100() const ::lazuli::DeviceScope h100_scope(::lazuli::test::planned_h100())

namespace lazuli::test {

inline Device planned_h100() {
  static const Device device = planning_device(h100());
  return device;
}

/// An evaluated array on the default device, which must be a planning one.
inline Array stored(const Shape& shape, DType dtype = float32) {
  return detail::upload(nullptr, graph::element_count(shape), shape, dtype);
}

inline bool mentions(const std::string& text, const std::string& words) {
  return text.find(words) != std::string::npos;
}

}  // namespace lazuli::test
