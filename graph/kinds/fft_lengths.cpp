#include "graph/kinds/fft_lengths.hpp"

#include <bit>
#include <limits>

#include "graph/base/knob.hpp"

namespace lazuli::graph {
namespace {

struct Factoring {
  std::vector<std::int64_t> factors;
  double cost = std::numeric_limits<double>::infinity();  ///< in passes at the speed of memory
};

/// A block takes a few neighbouring columns, and wastes part of a sector unless those line up.
double column_cost(const FftRow& row) {
  const auto item = static_cast<std::int64_t>(itemsize(row.dtype));
  const bool is_aligned = row.stride * item % (std::int64_t{2} * gpu::sector_bytes) == 0;
  const bool is_unpacked = row.is_real && row.length % 2 != 0;
  return 1 + static_cast<double>(row.length * item) / 16384 + (is_aligned ? 0 : 0.15) +
         (is_unpacked ? 0.15 : 0);
}

/// Each pass but the last counts twice, for a forward and an inverse transform that share the last.
Factoring best_factoring(const FftRow& row, bool is_ordered, bool must_split,
                         const Target& target) {
  Factoring best;
  if (!must_split && fits_block(row, target)) {
    const auto bytes = static_cast<double>(row.length) * static_cast<double>(itemsize(row.dtype));
    best = {{row.length}, is_ordered || row.stride > 1 ? 2 * column_cost(row) : 1 + bytes / 98304};
    if (best.cost < 3) return best;  // no split can cost less
  }
  for (std::int64_t first = 2; first <= 2048 && first < row.length; ++first) {
    if (row.length % first != 0) continue;
    if (must_split && knob("K_FIRST", 0) != 0 && first != static_cast<int>(knob("K_FIRST", 0)))
      continue;
    const std::int64_t rest = row.length / first;
    const FftRow column{row.axis, first, row.is_real, row.dtype, row.stride * rest};
    if (!fits_block(column, target)) continue;
    Factoring whole =
        best_factoring({row.axis, rest, false, row.dtype, row.stride}, is_ordered, false, target);
    whole.cost += 2 * column_cost(column);
    whole.factors.insert(whole.factors.begin(), first);
    if (whole.cost < best.cost) best = whole;
  }
  return best;
}

}  // namespace

bool has_butterflies(const FftRow& row) {
  const int most = (row.dtype == complex128 ? tuning::fft_float64 : tuning::fft_float32).most;
  std::int64_t rest = row.length;
  for (const auto& [factor, cost] : tuning::fft_factor_costs) {
    while (factor <= most && factor <= knob("K_PRIME", 99) && rest % factor == 0) rest /= factor;
  }
  return rest == 1;
}

bool fits_block(const FftRow& row, const Target& target) {
  // An even real row is transformed as a complex row of half the length.
  const std::int64_t points = row.is_real && row.length % 2 == 0 ? row.length / 2 : row.length;
  const std::size_t bytes = static_cast<std::size_t>(points) * itemsize(row.dtype);
  const std::size_t padded_bytes = bytes + bytes / 4;  // against bank conflicts
  return has_butterflies(row) && padded_bytes <= target.shared_bytes &&
         bytes <= knob("K_BYTES", 1e9) &&
         bytes <= (row.stride == 1 ? tuning::resident_row_bytes : tuning::strided_fft_bytes);
}

std::vector<std::int64_t> four_step_factors(const FftRow& row, bool is_ordered,
                                            const Target& target) {
  if (!has_butterflies(row)) return {};
  return best_factoring(row, is_ordered, true, target).factors;
}

std::int64_t padded_length(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const int eighths : {5, 6}) {
    if (knob("K_POW2", 0) == 0 && power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

}  // namespace lazuli::graph
