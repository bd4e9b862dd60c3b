// How a kernel's loads and stores move through memory, which is what its schedule is chosen by.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "codegen/kernel.hpp"

namespace lazuli::codegen {

/// A load, a store or a draw that varies with the kernel's innermost loop and reaches much memory.
struct Stream {
  ValueId address;
  ValueId load;  ///< `none` for a store
  std::int64_t item_bytes;
  bool is_memory;  ///< false for a draw
};
std::vector<Stream> streams_of(const Kernel& kernel);

/// How far an index moves when the coordinate of `row`, or the outer one for 0, moves by `step`.
/// Measured at the origin, with every slice starting at 0.
std::int64_t stride_of(const Kernel& kernel, ValueId index, std::int64_t row,
                       std::int64_t step = 1);

/// What a coordinate is divided by. Between multiples of all of these, its digits do not carry.
std::vector<std::int64_t> divisors_of(const Kernel& kernel, std::int64_t row);
/// The greatest common divisor of those, or 0 where there are none.
std::int64_t run_length(const Kernel& kernel, std::int64_t row);
/// How far a coordinate goes without a carry: that length, or else its whole extent in a launch.
std::int64_t longest_run(const Kernel& kernel, std::int64_t row);

/// Whether an index is just the outer coordinate times the length of `row`, plus that row's.
bool is_row_major(const Kernel& kernel, ValueId index, std::int64_t row);

/// Whether neighbours in memory are mostly in neighbouring rows, and not along a row.
bool rows_are_strided(const Kernel& kernel);

/// How an index goes from one lane of a thread to the next.
enum class Lanes : std::uint8_t { uniform, consecutive, scattered };

/// A few values of one coordinate: that of `row`, or the outer one for 0.
struct LaneGroup {
  std::int64_t row = 0;
  int width = 1;  ///< a power of two
  std::int64_t step = 1;
  /// The first is a multiple of `width` steps in, unless a group may be moved back to end with the
  /// coordinate.
  bool is_moved_back = false;
};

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
  Facts facts_of_sum(const Value& sum) const;
  std::optional<Facts> facts_of_digit(const Kernel& kernel, const Value& digit) const;

  LaneGroup group_;
  Facts counting_;  ///< of the coordinate over the step
  std::vector<Facts> facts_;
};

}  // namespace lazuli::codegen
