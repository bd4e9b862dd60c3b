// Small things that the runtime's tests share.
#pragma once

#include <cstdlib>
#include <exception>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "graph/base/environment.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

inline constexpr std::size_t mebibyte = std::size_t{1} << 20;

/// An array with memory of its own, which takes no kernel to make.
template <Number N = float>
Array filled(std::int64_t count, std::type_identity_t<N> value) {
  return array(std::vector<N>(static_cast<std::size_t>(count), value));
}

/// Asserts nothing, so any thread may call it.
inline bool is_all(const Array& x, double value) {
  const auto values = x.to_vector<double>();
  return !values.empty() && std::ranges::count(values, value) == std::ssize(values);
}

/// So that the statistics show the rest of a test alone.
inline void start_afresh() {
  synchronize();
  clear_caches();
  reset_stats();
}

inline std::int64_t kernels_loaded() {
  return stats().kernels_compiled + stats().kernels_loaded_from_disk;
}

/// Runs `body(i)` on `count` threads with the caller's default device; true if all return true.
inline bool on_threads(int count, const std::function<bool(int)>& body) {
  std::vector<std::future<bool>> results;
  for (int i = 0; i < count; ++i) {
    results.push_back(std::async(std::launch::async, [&body, i, device = default_device()] {
      const DeviceScope scope(device);
      return body(i);
    }));
  }
  int passed = 0;
  for (auto& result : results) passed += result.get() ? 1 : 0;
  return passed == count;
}

/// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value)
      : name_(name), outer_(graph::environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { outer_ ? setenv(name_, outer_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> outer_;
};

/// An empty disk cache for a scope.
struct ColdDiskCache {
  TemporaryFolder folder;
  ScopedVariable variable{"LAZULI_CACHE_DIR", folder.path()};
};

}  // namespace lazuli::test
