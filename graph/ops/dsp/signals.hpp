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

/// `what` names the coefficients, which must be a vector with elements on the device of `x`.
inline void check_taps(std::string_view name, std::string_view what, const Array& taps,
                       const Array& x) {
  check_same_device(name, taps, x);
  check_vector(name, what, shape_of(taps));
  if (taps.size() == 0) refuse(name, what, " must have an element");
}

inline void check_sections(std::string_view name, const Array& sections) {
  if (sections.ndim() != 2 || sections.shape(0) == 0 || sections.shape(1) != 6)
    refuse(name, "the sections must be rows of 6 coefficients, but have shape ",
           shape_of(sections));
}

/// Checks the state of a filter of `x`, and gives the output's type: `dtype`, or complex if the
/// state is.
inline DType checked_state(std::string_view name, const Array& state, const Shape& shape,
                           const Array& x, DType dtype) {
  check_same_device(name, x, state);
  if (state.shape() != shape)
    refuse(name, "for a signal of shape ", shape_of(x), ", the state must have shape ", shape,
           ", but has ", shape_of(state));
  return is_complex(type_of(state)) ? complex_type(dtype) : dtype;
}

inline void check_rates(std::string_view name, std::int64_t up, std::int64_t down) {
  if (up < 1 || down < 1)
    refuse(name, "up and down must be at least 1, but are ", up, " and ", down);
}

}  // namespace lazuli::graph
