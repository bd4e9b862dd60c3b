// Plans for an H100 that is not there. Arrays have no memory, so they can have their real sizes.
#pragma once

#include <algorithm>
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

/// The steps that read or write at least a quarter as much as `input` holds. All must be kernels.
inline std::ptrdiff_t passes_over(const Array& input, const Array& result) {
  const lz::Report report = lz::explain({result});
  INFO(report);
  const std::size_t bytes = static_cast<std::size_t>(input.size()) * lz::itemsize(input.dtype());
  CHECK(std::ranges::count(report.steps, lz::StepKind::kernel, &lz::Step::kind) ==
        std::ssize(report.steps));
  return std::ranges::count_if(report.steps, [&](const lz::Step& step) {
    return 4 * std::max(step.bytes_read, step.bytes_written) >= bytes;
  });
}

}  // namespace lazuli::test
