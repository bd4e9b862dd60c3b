#include "runtime/cuda/sanitizer.hpp"

#include "graph/base/environment.hpp"

namespace lazuli::runtime::cuda {

std::unique_lock<std::recursive_mutex> turn_to_load() {
  static const bool is_sanitized =
      graph::environment("NV_SANITIZER_INJECTION_PORT_BASE").has_value();
  if (!is_sanitized) return {};
  static auto* const loading = new std::recursive_mutex;
  return std::unique_lock(*loading);
}

}  // namespace lazuli::runtime::cuda
