#include "graph/kinds/fft_lengths.hpp"

#include <bit>
#include <limits>
#include <map>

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

class FactorSearch {
 public:
  FactorSearch(const FftRow& row, bool is_ordered, const Target& target)
      : row_(row), is_ordered_(is_ordered), target_(target) {
    for (std::int64_t divisor = 2; divisor <= 2048; ++divisor) {
      if (row.length % divisor == 0) divisors_.push_back(divisor);
    }
  }

  /// Each pass but the last counts twice, for a forward and an inverse transform share the last.
  const Factoring& best_for(std::int64_t length) {
    if (const auto found = best_.find(length); found != best_.end()) return found->second;
    const bool is_whole = length == row_.length;
    Factoring best;
    if (const FftRow last{row_.axis, length, false, row_.dtype, row_.stride};
        !is_whole && fits_block(last, target_)) {
      const auto bytes = static_cast<double>(length) * static_cast<double>(itemsize(last.dtype));
      best = {{length}, is_ordered_ || last.stride > 1 ? 2 * column_cost(last) : 1 + bytes / 98304};
    }
    for (const std::int64_t first : divisors_) {
      if (first >= length || length % first != 0) continue;
      if (is_whole && knob("K_FIRST", 0) != 0 && first != static_cast<int>(knob("K_FIRST", 0)))
        continue;
      const std::int64_t rest = length / first;
      const FftRow column{row_.axis, first, is_whole && row_.is_real, row_.dtype,
                          row_.stride * rest};
      if (!fits_block(column, target_)) continue;
      const Factoring& later = best_for(rest);
      const double cost = 2 * column_cost(column) + later.cost;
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
    while (factor <= most && rest % factor == 0 && factor <= knob("K_PRIME", 99)) rest /= factor;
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
  return FactorSearch(row, is_ordered, target).best_for(row.length).factors;
}

std::int64_t padded_length(std::int64_t least) {
  const auto power = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  for (const int eighths : {5, 6}) {
    if (knob("K_POW2", 0) == 0 && power / 8 * eighths >= least) return power / 8 * eighths;
  }
  return power;
}

}  // namespace lazuli::graph
