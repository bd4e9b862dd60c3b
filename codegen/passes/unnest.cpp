#include "codegen/passes/unnest.hpp"

#include <bit>
#include <map>

namespace lazuli::codegen {
namespace {

/// The row-major count of some axes' coordinates.
ValueId flat_coordinate(Kernel& kernel, AxisSet axes) {
  ValueIds coordinates;
  Affine sum;
  for (; axes != 0; axes &= axes - 1) {
    coordinates.push_back(kernel.coordinate(std::countr_zero(axes)));
    sum.factors.push_back(kernel.extent_of(axes & (axes - 1)));
  }
  return kernel.affine(coordinates, sum);
}

class Unnester {
 public:
  Unnester(const LoopNest& nest, std::int64_t parts, bool parts_are_together)
      : whole_(nest.kernel),
        kept_(whole_.axes_with(Axis::Role::outer) & ~nest.across),
        parts_(parts),
        strides_(parts_are_together ? std::vector<std::int64_t>{parts, 1}
                                    : std::vector<std::int64_t>{1, whole_.extent_of(kept_)}) {}

  /// Has the first kernel store each reduction's `state_of`, for each coordinate of `part_axes`.
  template <class StateOf>
  Unnested run(LoopNest first, AxisSet part_axes, StateOf state_of) {
    Kernel& kernel = first.kernel;
    const ValueId at = address(kernel, part_axes);
    kernel.stores.clear();
    for (const ValueId id : whole_.reductions_along(Axis::Role::outer)) {
      for (const ValueId field : state_of(kernel, id)) {
        const int array =
            kernel.add_work_array(kernel[field].type, whole_.extent_of(kept_) * parts_);
        arrays_[id].push_back(array);
        kernel.stores.push_back({array, at, field, kept_ | part_axes});
      }
    }
    LoopNest second = finish(kernel.pointers);
    return {std::move(first), std::move(second)};
  }

 private:
  ValueId address(Kernel& kernel, AxisSet part_axes) const {
    const ValueId row = flat_coordinate(kernel, kept_);
    return kernel.affine({row, flat_coordinate(kernel, part_axes)}, {strides_});
  }

  LoopNest finish(const std::vector<Pointer>& pointers) {
    LoopNest nest;
    Kernel& kernel = nest.kernel;
    kernel.pointers = pointers;
    kernel.index_type = whole_.index_type;
    // The kept axes are a kernel's first, so they keep their numbers.
    for (AxisId axis = 0; axis < std::popcount(kept_); ++axis)
      nest.outer.push_back(kernel.add_axis(whole_.axes[axis]));
    nest.rows = {{kernel.add_axis({"p", Axis::Role::row, parts_})}};
    for (Store store : whole_.stores) {
      store.value = copy(kernel, store.value);
      store.address = copy(kernel, store.address);
      kernel.stores.push_back(store);
    }
    return nest;
  }

  ValueId copy(Kernel& to, ValueId id) {
    if (copies_.contains(id)) return copies_[id];
    Value value = whole_[id];
    if (value.is<Coordinate>()) return to.coordinate(value.as<Coordinate>().axis);
    if (auto* reduction = std::get_if<Reduce>(&value.what)) {
      reduction->row = to.axes_with(Axis::Role::row);
      const ValueId at = address(to, reduction->row);
      value.operands.clear();
      for (const int array : arrays_.at(id))
        value.operands.push_back(to.add(Load{array}, to.pointers[array].type, {at}));
    } else {
      for (ValueId& operand : value.operands) operand = copy(to, operand);
    }
    return copies_[id] = to.add(value.what, value.type, value.operands);
  }

  const Kernel& whole_;
  AxisSet kept_;
  std::int64_t parts_;
  std::vector<std::int64_t> strides_;           // of a row and of a part, in the work area
  std::map<ValueId, std::vector<int>> arrays_;  // by reduction: a pointer for each field
  std::map<ValueId, ValueId> copies_;           // in the second kernel
};

}  // namespace

Unnested unnest_by_parts(const LoopNest& nest, std::int64_t parts) {
  LoopNest first = nest;
  const AxisId part = first.kernel.add_axis({"part", Axis::Role::part, parts});
  // Whichever there are more of lie side by side, so that the second kernel's loads coalesce.
  const std::int64_t rows = nest.kernel.extent_of(nest.kernel.stores[0].axes);
  return Unnester(nest, parts, parts > rows)
      .run(std::move(first), set_of(part),
           [](Kernel& kernel, ValueId id) { return kernel.fields_of(id); });
}

Unnested unnest_by_elements(const LoopNest& nest) {
  LoopNest first = nest;
  first.across = 0;
  return Unnester(nest, nest.kernel.extent_of(nest.across), true)
      .run(std::move(first), nest.across,
           [](Kernel& kernel, ValueId id) { return kernel[id].operands; });
}

}  // namespace lazuli::codegen
