// What the transforms, solvers and draws share: the types they compute in, and real factors.
#pragma once

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

/// The type in which a vendor library takes `t`: as in NumPy, integers become float64.
constexpr DType library_type(DType t) { return is_inexact(t) ? widened(t) : float64; }

/// An inexact array times a real one of the same precision, which broadcasts to it.
inline Array scaled(const Array& x, const Array& factor) {
  const DType dtype = type_of(x);
  return map(is_complex(dtype) ? Op::scale : Op::multiply, dtype, shape_of(x), {&x, &factor});
}

/// `x` itself where the factor is 1, which leaves nothing to run after a library call.
inline Array scaled(const Array& x, double factor) {
  return factor == 1 ? x : scaled(x, constant(factor, real_type(type_of(x)), device_of(x)));
}

}  // namespace lazuli::graph
