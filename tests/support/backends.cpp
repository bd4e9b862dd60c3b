#include "tests/support/backends.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string>

#include "tests/support/host_backend.hpp"

namespace lazuli::test {
namespace {

Device backend_named(const std::string& name) {
  if (name == "cpu") return Device::cpu();
  if (name == "cuda") return Device::cuda();
#ifdef LAZULI_HAS_CUDA
  if (name == "host") return host_cuda_device();
#endif
  throw std::invalid_argument("LAZULI_TEST_BACKENDS: this build has no backend '" + name + "'");
}

std::string chosen_names() {
  const char* names = std::getenv("LAZULI_TEST_BACKENDS");
  if (names != nullptr && *names != '\0') return names;
#ifdef LAZULI_HAS_CUDA
  return has_gpu() ? "cpu,cuda" : "cpu,host";
#else
  return "cpu";
#endif
}

}  // namespace

bool has_gpu() { return std::ranges::any_of(devices(), &Device::is_cuda); }

bool is_emulated() {
#ifdef LAZULI_HAS_CUDA
  return default_device() == host_cuda_device();
#else
  return false;
#endif
}

const std::vector<Device>& backends() {
  static const std::vector<Device> chosen = [] {
    std::vector<Device> found;
    std::istringstream names(chosen_names());
    for (std::string name; std::getline(names, name, ',');) found.push_back(backend_named(name));
    return found;
  }();
  return chosen;
}

}  // namespace lazuli::test
