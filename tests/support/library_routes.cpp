#include "tests/support/library_routes.hpp"

#include <algorithm>
#include <random>

#include "graph/base/dtypes.hpp"
#include "graph/ir/operation.hpp"
#include "lazuli/creation.hpp"
#include "tests/support/backends.hpp"

namespace lazuli::test {
namespace {

template <class Part>
Array noise_of(const Shape& shape, DType dtype, unsigned seed) {
  const std::int64_t count = graph::element_count(shape);
  std::mt19937_64 engine(seed);
  std::vector<Part> parts(static_cast<std::size_t>(count) * itemsize(dtype) / sizeof(Part));
  for (Part& part : parts) part = static_cast<Part>(static_cast<double>(engine()) * 0x1p-63 - 1);
  return detail::upload(parts.data(), count, shape, dtype);
}

}  // namespace

const std::vector<Device>& library_backends() {
  static const std::vector<Device> chosen = [] {
    const std::vector<Device> listed = devices();
    std::vector<Device> found = backends();
    std::erase_if(found, [&](Device device) { return std::ranges::count(listed, device) == 0; });
    return found.empty() ? backends() : found;
  }();
  return chosen;
}

Array noise(const Shape& shape, DType dtype, unsigned seed) {
  return graph::real_type(dtype) == float32 ? noise_of<float>(shape, dtype, seed)
                                            : noise_of<double>(shape, dtype, seed);
}

std::int64_t calls_of(StepKind kind, const std::vector<Array>& arrays) {
  std::int64_t calls = 0;
  for (const Step& step : explain(arrays).steps) calls += step.kind == kind ? step.calls : 0;
  return calls;
}

}  // namespace lazuli::test
