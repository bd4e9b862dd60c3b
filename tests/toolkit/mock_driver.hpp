// Running a child on mocks/driver.c, and calling the driver's functions that Lazuli does not.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"
#include "tests/runtime/child.hpp"
#include "tests/toolkit/mock_library.hpp"

namespace lazuli::test {

/// The first release of the build's major version, which is the oldest driver that must serve.
inline constexpr int oldest_driver = CUDA_VERSION / 1000 * 1000;

/// `version` is as `CUDA_VERSION`. `definitions` may set the mock's other macros.
inline Verdict passes_on_mock_driver(const std::string& child, int version = oldest_driver,
                                     const std::string& definitions = "") {
  const MockLibrary mock(
      "driver.c", graph::text("#define VERSION ", version, "\n", definitions),
      {runtime::cuda::driver_file, graph::text("libcublas.so.", CUBLAS_VER_MAJOR),
       graph::text("libcusolver.so.", CUSOLVER_VER_MAJOR)});
  return passes_quietly(child, {mock.search_path(), "LAZULI_DEVICE=cuda"});
}

/// Whether a float32 array holds only `value`. It takes no kernel to tell, so it works on the mock.
inline bool holds_only(const Array& x, float value) {
  return x.to_vector<float>() == std::vector(static_cast<std::size_t>(x.size()), value);
}

template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(runtime::cuda::driver().library.require(name));
}

}  // namespace lazuli::test

#define LAZULI_CALL_BY_NAME(name, text, ...) \
  ::lazuli::runtime::cuda::check(            \
      ::lazuli::test::driver_function<decltype(name)>(text)(__VA_ARGS__), text)
/// Calls any function of the driver, and throws if it fails.
#define CALL_DRIVER(name, ...) LAZULI_CALL_BY_NAME(name, LAZULI_QUOTE(name), __VA_ARGS__)
