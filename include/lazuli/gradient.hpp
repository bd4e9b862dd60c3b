// Derivatives of functions of arrays. The function is traced, as a body is in function.hpp, and the
// results are lazy, so they fuse like any other work. Calls nest, and work inside `compile`.
//
// For a complex argument, the gradient is d/d(re) + i d/d(im), so a step against it descends. That
// of an integer argument is zeros. What the function captures or draws is a constant.
#pragma once

#include <functional>

#include "lazuli/function.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Gives one real number.
using Objective = std::function<Array(const Arrays&)>;

struct ValueAndGrad {
  Array value;
  Arrays gradients;  ///< each with the shape and type of its argument
};
ValueAndGrad value_and_grad(const Objective& f, const Arrays& arguments);
Arrays grad(const Objective& f, const Arrays& arguments);

/// The gradient of the sum of `real(conj(cotangent) * result)` over the results of `f`.
Arrays vjp(const Body& f, const Arrays& arguments, const Arrays& cotangents);
/// How fast each result changes as the arguments move along `tangents`.
Arrays jvp(const Body& f, const Arrays& arguments, const Arrays& tangents);

/// `x`, as a constant.
Array stop_gradient(const Array& x);

}  // namespace lazuli
#pragma GCC visibility pop
