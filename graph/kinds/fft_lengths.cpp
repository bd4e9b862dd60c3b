#include "graph/kinds/fft_lengths.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

namespace lazuli::graph {
namespace {

struct Factoring {
  std::vector<std::int64_t> factors;
  double cost = std::numeric_limits<double>::infinity();
};

/// The time of a kernel that transforms such rows, in passes at the speed of memory. It is infinite
/// where there is no such kernel.
double pass_cost(const FftRow& row, bool is_strided, const Target& target) {
  if (!has_butterflies(row)) {
    const FftRow padded = bluestein_row(row);
    return pass_cost(padded, is_strided, target) * static_cast<double>(padded.length) /
           static_cast<double>(row.length);
  }
  if (!fits_block(row, target)) return std::numeric_limits<double>::infinity();
  const auto item = static_cast<std::int64_t>(itemsize(row.dtype));
  const auto bytes = static_cast<double>(row.length * item);
  // The kernel that runs along memory has two transforms to do, and so feels a slow radix.
  if (!is_strided) {
    const bool is_quick = std::has_single_bit(static_cast<std::uint64_t>(row.length));
    return 1 + bytes / tuning::doubling_row_bytes + (is_quick ? 0 : tuning::odd_radix_cost);
  }
  // A block takes a few neighbouring columns, and wastes part of a sector unless those line up.
  const bool is_aligned = row.stride * item % (std::int64_t{2} * gpu::sector_bytes) == 0;
  const bool is_unpacked = row.is_real && row.length % 2 != 0;
  return 1 + bytes / tuning::doubling_column_bytes + (is_aligned ? 0 : tuning::ragged_pass_cost) +
         (is_unpacked ? tuning::ragged_pass_cost : 0);
}

class FactorSearch {
 public:
  FactorSearch(const FftRow& row, bool is_ordered, const Target& target)
      : row_(row), is_ordered_(is_ordered), target_(target) {
    for (std::int64_t divisor = 2; divisor <= tuning::longest_fft_column; ++divisor) {
      if (row.length % divisor == 0) divisors_.push_back(divisor);
    }
  }

  /// Each pass but the last counts twice, for a forward and an inverse transform share the last.
  const Factoring& best_for(std::int64_t length) {
    if (const auto found = best_.find(length); found != best_.end()) return found->second;
    const bool is_whole = length == row_.length;
    Factoring best;
    if (!is_whole) {
      const bool is_strided = is_ordered_ || row_.stride > 1;
      const FftRow last{row_.axis, length, false, row_.dtype, row_.stride};
      best = {{length}, (is_strided ? 2 : 1) * pass_cost(last, is_strided, target_)};
    }
    for (const std::int64_t first : divisors_) {
      if (first >= length || length % first != 0) continue;
      const std::int64_t rest = length / first;
      const FftRow column{row_.axis, first, is_whole && row_.is_real, row_.dtype,
                          row_.stride * rest};
      const Factoring& later = best_for(rest);
      const double cost = 2 * pass_cost(column, true, target_) + later.cost;
      if (cost >= best.cost) continue;
      best = {{first}, cost};
      best.factors.insert(best.factors.end(), later.factors.begin(), later.factors.end());
    }
    return best_[length] = best;
  }

 private:
  FftRow row_;
  bool is_ordered_;
  const Target& target_;
  std::vector<std::int64_t> divisors_;
  std::map<std::int64_t, Factoring> best_;  // by the length that is left
};

}  // namespace

bool has_butterflies(const FftRow& row) {
  const int most = (row.dtype == complex128 ? tuning::fft_float64 : tuning::fft_float32).most;
  std::int64_t rest = row.length;
  for (const auto& [factor, cost] : tuning::fft_factor_costs) {
    while (factor <= most && rest % factor == 0) rest /= factor;
  }
  return rest == 1;
}

bool fits_block(const FftRow& row, const Target& target) {
  // An even real row is transformed as a complex row of half the length.
  const std::int64_t points = row.is_real && row.length % 2 == 0 ? row.length / 2 : row.length;
  const std::size_t bytes = static_cast<std::size_t>(points) * itemsize(row.dtype);
  const std::size_t padded_bytes = bytes + bytes / 4;  // against bank conflicts
  // A strided row shares its block with enough of its neighbours to fill a sector.
  const std::size_t in_sector = gpu::sector_bytes / itemsize(row.dtype);
  const std::size_t rows = std::min(static_cast<std::size_t>(row.stride), in_sector);
  return has_butterflies(row) && padded_bytes <= target.shared_bytes &&
         rows * bytes <= tuning::resident_row_bytes;
}

std::vector<std::int64_t> four_step_factors(const FftRow& row, bool is_ordered,
                                            const Target& target) {
  if (fits_block(has_butterflies(row) ? row : bluestein_row(row), target)) return {};
  const Factoring best = FactorSearch(row, is_ordered, target).best_for(row.length);
  return std::isinf(best.cost) ? std::vector<std::int64_t>{} : best.factors;
}

std::int64_t padded_length(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const int eighths : {5, 6}) {
    if (power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

FftRow bluestein_row(const FftRow& row) {
  const std::int64_t bins = row.is_real ? row.length / 2 + 1 : row.length;
  return {row.axis, padded_length(row.length + bins - 1), false, row.dtype, row.stride};
}

}  // namespace lazuli::graph
