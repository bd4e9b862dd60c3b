#include "codegen/passes/reuse.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <numeric>

#include "codegen/passes/traffic.hpp"

namespace lazuli::codegen {
namespace {

class ReuseFinder {
 public:
  ReuseFinder(const LoopNest& nest, int longest_step)
      : nest_(nest), kernel_(nest.kernel), longest_step_(longest_step) {}

  std::optional<Reuse> run() {
    ValueIds elements;
    for (const ValueId id : kernel_.reductions_along(Axis::Role::row))
      elements.insert(elements.end(), kernel_[id].operands.begin(), kernel_[id].operands.end());
    for (const ValueId id : kernel_.needs(elements)) classify(id);

    Reuse reuse;
    const auto ends_search = [&](ValueId id) {
      classify_mask(id);
      if (sides_.contains(id) && std::ranges::count(reuse.values, id, &ReusedValue::value) == 0)
        reuse.values.push_back({id, sides_.at(id)});
      return sides_.contains(id) || kernel_[id].is<Field>();
    };
    reuse.per_element = kernel_.needs(elements, ends_search);
    for (const ValueId id : reuse.per_element) {
      if (kernel_[id].is<Load>() && !is_gather(id)) return {};
    }
    if (reuse.values.empty()) return {};
    return reuse;
  }

 private:
  bool is_gather(ValueId load) const {
    return std::ranges::any_of(kernel_.needs(kernel_[load].operands),
                               [this](ValueId id) { return kernel_[id].is<DataIndex>(); });
  }

  /// A side, if these values see two axes only through one sum, in which windows overlap.
  std::optional<TileSide> window_side(const ValueIds& ids, AxisId outer, AxisId row) const {
    std::optional<TileSide> found;
    for (const ValueId id : ids) {
      const Value& value = kernel_[id];
      std::int64_t of_outer = 0;
      std::int64_t of_row = 0;
      for (std::size_t i = 0; i < value.operands.size(); ++i) {
        const Value& operand = kernel_[value.operands[i]];
        if (!operand.is_coordinate(outer) && !operand.is_coordinate(row)) continue;
        if (!value.is<Affine>()) return {};
        (operand.is_coordinate(outer) ? of_outer : of_row) = value.as<Affine>().factors[i];
      }
      if (of_outer == 0 && of_row == 0) continue;
      if (of_outer == 0 || of_row == 0) return {};
      const std::int64_t unit = std::gcd(of_outer, of_row) * (of_outer < 0 ? -1 : 1);
      const std::int64_t step = of_outer / unit, dilation = of_row / unit;
      const bool overlaps = std::abs(dilation) == 1
                                ? step < kernel_.extent(row) && step <= longest_step_
                                : step == 1 && std::abs(dilation) <= tuning::tiled_most_dilation;
      const TileSide side{outer, row, static_cast<int>(step), static_cast<int>(dilation)};
      if (!overlaps || side != found.value_or(side)) return {};
      found = side;
    }
    return found;
  }

  std::vector<TileSide> sides_of(ValueId id, const ValueIds& parts) const {
    std::vector<TileSide> sides;
    AxisSet left = kernel_[id].axes;
    for (const AxisId row : nest_.rows[0]) {
      if (!kernel_[id].varies(row)) continue;
      TileSide side{row};
      // Down the columns of a matrix, the window could also be seen as a sparse one along its rows.
      const auto spread = [](const TileSide& own) {
        return std::pair(std::abs(own.dilation), own.step);
      };
      for (const AxisId outer : nest_.outer) {
        if ((left & set_of(outer)) == 0) continue;
        const std::optional<TileSide> window = window_side(parts, outer, row);
        if (window && (side.window == none || spread(*window) < spread(side))) side = *window;
      }
      left &= ~set_of(side.axis);
      sides.push_back(side);
    }
    for (const AxisId outer : nest_.outer) {
      if ((left & set_of(outer)) != 0) sides.push_back({outer});
    }
    return sides;
  }

  static bool is_window(const TileSide& side) { return side.window != none; }

  /// A padding that is not part of a reused value may still be tested once for each place that a
  /// window covers. The gradient of a filter has one, around its products.
  void classify_mask(ValueId id) {
    if (!kernel_[id].is<Map>() || kernel_[id].type != boolean || sides_.contains(id)) return;
    const ValueIds parts = kernel_.needs({&id, 1});
    const auto is_data = [this](ValueId part) { return kernel_[part].is<Load, Field>(); };
    if (std::ranges::any_of(parts, is_data)) return;
    const std::vector<TileSide> sides = sides_of(id, parts);
    if (!sides.empty() && std::ranges::all_of(sides, is_window)) sides_[id] = sides;
  }

  void classify(ValueId id) {
    const Value& value = kernel_[id];
    if (!value.is<Load, Map>()) return;
    const auto source = std::ranges::find_if(value.operands, [&](ValueId operand) {
      return sides_.contains(operand) && kernel_[operand].axes == value.axes;
    });
    if (value.is<Map>() && source == value.operands.end()) return;
    const ValueIds parts = kernel_.needs({&id, 1});
    if (std::ranges::any_of(parts, [this](ValueId part) { return kernel_[part].is_phase(); }))
      return;

    std::vector<TileSide> sides = sides_of(id, parts);
    if (value.is<Map>()) {
      if (std::ranges::is_permutation(sides, sides_[*source])) sides_[id] = sides_[*source];
      return;
    }
    const AxisSet outer = kernel_.axes_with(Axis::Role::outer);
    const bool varies_with_all = (value.axes & outer) == outer && value.axes != outer;
    if (varies_with_all && std::ranges::none_of(sides, is_window)) return;
    const auto stride = [&](const TileSide& side) {
      const std::int64_t step =
          stride_of(kernel_, value.operands[0], is_window(side) ? side.window : side.axis) /
          std::abs(side.dilation);
      return step == 0 ? INT64_MAX : step;  // that of a gather is unknown, and likely large
    };
    std::ranges::sort(sides, [&](const TileSide& a, const TileSide& b) {
      return std::pair(stride(a), b.axis) > std::pair(stride(b), a.axis);
    });
    sides_[id] = sides;
  }

  const LoopNest& nest_;
  const Kernel& kernel_;
  int longest_step_;
  std::map<ValueId, std::vector<TileSide>> sides_;  // of each reused value
};

}  // namespace

std::optional<Reuse> find_reuse(const LoopNest& nest, int longest_step) {
  const Kernel& kernel = nest.kernel;
  const AxisSet outer = kernel.axes_with(Axis::Role::outer);
  const auto is_per_row = [&](const Store& store) {
    return store.axes == (outer & ~nest.across) && !store.combiner;
  };
  const auto is_other_work = [&](ValueId id) {
    const Value& value = kernel[id];
    return (value.is_phase() && !value.is<Reduce>()) || value.is<Draw>();
  };
  if (nest.outer.empty() || nest.rows.size() != 1 || kernel.batching.axes != 0 ||
      !std::ranges::all_of(kernel.stores, is_per_row) ||
      std::ranges::any_of(kernel.live(), is_other_work))
    return {};
  return ReuseFinder(nest, longest_step).run();
}

}  // namespace lazuli::codegen
