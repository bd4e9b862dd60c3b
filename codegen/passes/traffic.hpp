// How a kernel's loads and stores move through memory. Most kernels are limited by memory, so this
// is what a schedule is chosen by: neighbouring threads should touch neighbouring addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen {

/// A load, a store or a draw that happens for each element, of an array too large to stay in cache.
struct Traffic {
  ValueId address;
  ValueId load;  ///< `none` for a store
  std::int64_t item_bytes;
  bool is_memory;  ///< false for a draw that is computed
};
std::vector<Traffic> traffic_of(const Kernel& kernel);

/// How far an index moves when the coordinate of `axis` goes from 0 to `step`, with every other
/// coordinate and every slice's start at 0.
std::int64_t stride_of(const Kernel& kernel, ValueId index, AxisId axis, std::int64_t step = 1);

/// What a coordinate is divided by. For `i / 42` and `i % 7`, 42 and 7.
std::vector<std::int64_t> divisors_of(const Kernel& kernel, AxisId axis);
/// The greatest common divisor of those, or 0 where there are none. Between its multiples every
/// quotient stays the same, and every remainder counts up by one.
std::int64_t run_length(const Kernel& kernel, AxisId axis);
/// That length, or else the axis's whole extent in a launch.
std::int64_t longest_run(const Kernel& kernel, AxisId axis);

/// Whether an index is exactly `major * extent(minor) + minor`.
bool is_row_major(const Kernel& kernel, ValueId index, AxisId major, AxisId minor);

/// Whether neighbours in memory are mostly in neighbouring rows, as in the sum of each column.
bool rows_are_strided(const Kernel& kernel);

/// How an index goes from one lane to the next. Consecutive addresses make one vector access.
enum class Lanes : std::uint8_t { uniform, consecutive, scattered };

/// A few coordinates of one axis that a thread handles together: `width` of them, `step` apart.
struct LaneGroup {
  AxisId axis = outer_axis;
  int width = 1;  ///< a power of two
  std::int64_t step = 1;
  /// Groups start at multiples of `width` steps, unless the last is moved back to fit the axis.
  bool is_moved_back = false;
};

/// Works out `Lanes` for every value of a kernel.
class LaneAnalysis {
 public:
  LaneAnalysis(const Kernel& kernel, const LaneGroup& group);

  Lanes lanes(ValueId id) const { return facts_[id].lanes; }
  /// Whether the first lane's value is always a multiple of the width.
  bool is_aligned(ValueId id) const { return facts_[id].multiple >= group_.width; }

 private:
  struct Facts {
    Lanes lanes = Lanes::uniform;
    std::int64_t multiple = 1;  ///< a power of two that divides the first lane's value
  };
  Facts facts_of(const Kernel& kernel, const Value& value) const;
  Facts facts_of_sum(const Value& value) const;
  std::optional<Facts> facts_of_division(const Kernel& kernel, const Value& value) const;

  LaneGroup group_;
  Facts counting_;  ///< of the coordinate over the step
  std::vector<Facts> facts_;
};

}  // namespace lazuli::codegen
