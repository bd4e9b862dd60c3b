#include "codegen/cuda/fft_plan.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <set>

#include "graph/base/dtypes.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr std::array radices = {16, 32, 25, 24, 20, 18, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2};
constexpr double unreachable = std::numeric_limits<double>::infinity();
/// A point's store to shared memory and its load, in instructions.
constexpr double exchange_cost = 12;
constexpr double twiddle_cost = 6;
constexpr double barrier_cost = 24;

/// Instructions for each point of a butterfly.
double butterfly_cost(int radix) {
  double cost = -1;
  for (const auto& [factor, each] : {std::pair{4, 5.5}, {2, 3.0}, {3, 6.0}, {5, 8.5}, {7, 10.5}}) {
    for (; radix % factor == 0; radix /= factor) cost += each;
  }
  return cost;
}

class PassSearch {
 public:
  PassSearch(int points, int along, bool doubles)
      : points_(points), along_(along), doubles_(doubles) {}

  /// The cheapest passes that follow radices whose product is `done`.
  const FftPlan& best_from(int done) {
    if (const auto found = best_.find(done); found != best_.end()) return found->second;
    FftPlan best{.points = points_, .cost = done == points_ ? 0 : unreachable};
    for (const int radix : radices) {
      if (points_ / done % radix != 0) continue;
      const double own = pass_cost(radix, done);
      if (own == unreachable) continue;
      const FftPlan& rest = best_from(done * radix);
      if (own + rest.cost >= best.cost) continue;
      best = rest;
      best.cost += own;
      best.passes.insert(best.passes.begin(), {radix, done});
    }
    return best_[done] = best;
  }

 private:
  double pass_cost(int radix, int done) const {
    const int butterflies = points_ / radix;
    const int held = (butterflies + along_ - 1) / along_ * radix;
    if (held > (doubles_ ? 20 : 32)) return unreachable;
    const int ends = (done == 1 ? 1 : 0) + (done * radix == points_ ? 1 : 0);
    const int exchanges = (done == 1 ? 0 : 1) + (butterflies % along_ == 0 ? 0 : ends);
    const double each =
        butterfly_cost(radix) + (done == 1 ? 0 : twiddle_cost) + exchanges * exchange_cost;
    // More registers a thread leave fewer threads to hide the wait for memory.
    const int excess = held - (doubles_ ? 10 : 16);
    const double crowding = excess <= 0 ? 1 : doubles_ ? 1 + 0.015 * excess : 1.15 + 0.005 * excess;
    return along_ * (held * each + exchanges * barrier_cost) * crowding;
  }

  int points_, along_;
  bool doubles_;
  std::map<int, FftPlan> best_;
};

/// The cycles that the first threads of a block take to touch one point each.
template <class Address>
int bank_cycles(int threads, int banks, Address address) {
  int cycles = 0;
  for (int first = 0; first < std::min(threads, 128); first += banks) {
    std::vector<std::set<int>> in_bank(static_cast<std::size_t>(banks));
    std::size_t worst = 0;
    for (int thread = first; thread < std::min(first + banks, threads); ++thread) {
      const int point = address(thread);
      in_bank[point % banks].insert(point);
      worst = std::max(worst, in_bank[point % banks].size());
    }
    cycles += static_cast<int>(worst);
  }
  return cycles;
}

}  // namespace

bool is_packed(const Value& fft) {
  return fft.as<graph::FftOp>() >= graph::FftOp::real_forward && fft.length % 2 == 0;
}

int points_of(const Value& fft) {
  return static_cast<int>(is_packed(fft) ? fft.length / 2 : fft.length);
}

bool is_double(const Value& fft) { return graph::real_type(fft.type) == float64; }

FftPlan plan_passes(int points, int along, bool doubles) {
  return PassSearch(points, along, doubles).best_from(1);
}

std::vector<int> thread_counts(int points) {
  std::vector<int> counts;
  for (const int radix : radices) {
    for (int rounds = 1; points % radix == 0 && rounds * radix <= 32; ++rounds)
      counts.push_back((points / radix + rounds - 1) / rounds);
  }
  return counts;
}

void pad_passes(FftPlan& plan, int along, int across, bool is_strided, bool doubles) {
  const int banks = doubles ? 8 : 16;  // points in a row of banks
  // Rows that share a warp continue one another's run through the banks.
  const int skew = along % banks;
  const auto place = [&](int thread, int point) {
    return is_strided ? point * across + thread % across
                      : thread / along * (1024 * banks + skew) + point;
  };
  const auto butterfly = [&](int thread) { return is_strided ? thread / across : thread % along; };

  int most_points = plan.points + 1;
  for (std::size_t i = 0; i + 1 < plan.passes.size(); ++i) {
    FftPass& pass = plan.passes[i];
    const int run = pass.done * pass.radix;
    int fewest = std::numeric_limits<int>::max();
    for (int padding = 0; padding < banks && padding * 5 <= run; ++padding) {
      const int cycles =
          bank_cycles(along * across, banks,
                      [&](int thread) {
                        const int j = butterfly(thread);
                        return place(thread, j / pass.done * (run + padding) + j % pass.done);
                      }) +
          bank_cycles(along * across, banks, [&](int thread) {
            return place(thread, butterfly(thread) + butterfly(thread) / run * padding);
          });
      if (cycles < fewest) {
        fewest = cycles;
        pass.padding = padding;
      }
    }
    most_points = std::max(most_points, plan.points + plan.points / run * pass.padding);
  }
  plan.pitch =
      is_strided ? most_points : most_points + (skew - most_points % banks + banks) % banks;
}

}  // namespace lazuli::codegen::cuda
