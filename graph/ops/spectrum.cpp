#include "graph/ops/spectrum.hpp"

#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {

Array positions(const Array& x, int axis) {
  return with_unit_axes(iota(x.shape(axis), device_of(x)), 1, rank_of(x) - axis - 1);
}

Array resized(const Array& x, int axis, std::int64_t extent) {
  const std::int64_t present = shape_of(x)[axis];
  if (extent == present) return x;
  if (extent > present) return pad(x, {{0, extent - present}}, {.axes = axis});
  return sliced(x, axis, 0, extent);
}

Array mirrored_to(const Array& half, int axis, std::int64_t length) {
  if (length == half.shape(axis)) return half;
  return extended(half, axis, 0, length,
                  length % 2 == 0 ? Border::reflect_once : Border::symmetric_once);
}

Array with_real_ends(const Array& x, const Array& bins, std::int64_t length) {
  const Array is_end = length % 2 == 0 ? (bins == 0) | (bins == length / 2) : bins == 0;
  return where(is_end, x.astype(real_type(x.dtype())), x);
}

}  // namespace lazuli::graph
