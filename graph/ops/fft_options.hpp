// The options that the Fourier, cosine and sine transforms share.
#pragma once

#include <string_view>
#include <vector>

#include "graph/ops/checks.hpp"
#include "lazuli/fft.hpp"

namespace lazuli::graph {

inline void check_norm(std::string_view name, Norm norm) {
  if (norm != Norm::backward && norm != Norm::ortho && norm != Norm::forward)
    refuse(name, static_cast<int>(norm), " is not a Norm");
}

/// The norm under which the opposite transform is scaled as this one would be.
constexpr Norm opposite(Norm norm) {
  if (norm == Norm::backward) return Norm::forward;
  return norm == Norm::forward ? Norm::backward : norm;
}

/// In their order, with any repeats. With no axes named, the last `default_count`.
inline std::vector<int> listed_axes(std::string_view name, const Axes& axes, const Shape& shape,
                                    int default_count) {
  std::vector<int> list;
  for (const int axis : axes) list.push_back(checked_axis(name, axis, shape));
  if (!axes.is_default()) return list;
  check_min_rank(name, shape, default_count);
  for (int back = default_count; back > 0; --back)
    list.push_back(static_cast<int>(shape.size()) - back);
  return list;
}

}  // namespace lazuli::graph
