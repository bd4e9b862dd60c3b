// Floating-point numbers as NumPy prints them with its default options.
#pragma once

#include <complex>
#include <span>
#include <string>
#include <vector>

#include "lazuli/dtype.hpp"

namespace lazuli::runtime::print {

/// Elements of one array, in one notation and of one width. `dtype` is real, and says how many
/// digits tell a value from its neighbours.
std::vector<std::string> aligned_floats(std::span<const double> values, DType dtype,
                                        bool plus_sign = false);

/// The value of an array with no axes, which keeps all of its digits.
std::string lone_number(std::complex<double> value, DType dtype);

}  // namespace lazuli::runtime::print
