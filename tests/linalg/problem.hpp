// What the tests of factorisations share. Vectors are unique only up to phase, so products of them
// are held against the input.
#pragma once

#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

inline constexpr Match like_a_factor{.ulps = 128, .of_largest = true};

inline auto library_types() {
  return Catch::Generators::values({float32, float64, complex64, complex128});
}

/// An oracle that holds a random `a`, and the identity matrices `eye_k` of its shorter side.
struct Problem : Oracle {
  Problem(const Shape& shape, DType dtype)
      : a(input("a", graph::text("sample(", shape, ", '", dtype, "')"))) {
    run("k = min(a.shape[-2:]); eye_k = np.zeros((*a.shape[:-2], k, k), a.dtype) + np.eye(k, "
        "dtype=a.dtype)");
  }

  /// Makes `a` Hermitian and well conditioned.
  void make_positive() { a = input("a", "a @ a.conj().mT / k + eye_k"); }

  Array a;
};

}  // namespace lazuli::test
