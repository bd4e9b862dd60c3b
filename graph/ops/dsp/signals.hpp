// The checks and types that the filters share.
#pragma once

#include "graph/ops/checks.hpp"
#include "graph/ops/scaling.hpp"

namespace lazuli::graph {

/// The checked axis along which `x` holds signals.
inline int signal_axis(std::string_view name, const Array& x, int axis) {
  const int checked = checked_axis(name, axis, shape_of(x));
  if (x.shape(checked) == 0)
    refuse(name, "axis ", checked, " of shape ", shape_of(x), " has no samples");
  return checked;
}

/// A signal keeps its precision through a filter, whose design is mostly float64.
inline DType filtered_type(const Array& coefficients, const Array& x) {
  const DType dtype = library_type(type_of(x));
  return is_complex(type_of(coefficients)) ? complex_type(dtype) : dtype;
}

/// Coefficients in the precision of `dtype`. Real ones stay real, which halves the work.
inline Array in_precision(const Array& coefficients, DType dtype) {
  return cast(coefficients, is_complex(type_of(coefficients)) ? dtype : real_type(dtype));
}

inline void check_sections(std::string_view name, const Array& sections) {
  if (sections.ndim() != 2 || sections.shape(0) == 0 || sections.shape(1) != 6)
    refuse(name, "the sections must be rows of 6 coefficients, but have shape ",
           shape_of(sections));
}

inline void check_rates(std::string_view name, std::int64_t up, std::int64_t down) {
  if (up < 1 || down < 1)
    refuse(name, "up and down must be at least 1, but are ", up, " and ", down);
}

}  // namespace lazuli::graph
