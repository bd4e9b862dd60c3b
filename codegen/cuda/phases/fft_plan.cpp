#include "codegen/cuda/phases/fft_plan.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "graph/kinds/fft_lengths.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr double unreachable = std::numeric_limits<double>::infinity();

/// Instructions for each point of a butterfly.
double butterfly_cost(int radix) {
  double cost = -1;
  for (const auto& [factor, each] : tuning::fft_factor_costs) {
    for (; radix % factor == 0; radix /= factor) cost += each;
  }
  return cost;
}

class PassSearch {
 public:
  PassSearch(const FftSize& size, int along)
      : size_(size),
        points_(size.points),
        along_(along),
        registers_(size.is_double ? tuning::fft_float64 : tuning::fft_float32) {}

  /// The cheapest passes that follow radices whose product is `done`.
  const FftPlan& best_from(int done) {
    if (const auto found = best_.find(done); found != best_.end()) return found->second;
    FftPlan best{.size = size_, .cost = done == points_ ? 0 : unreachable};
    for (const int radix : tuning::fft_radices) {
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
    if (held > registers_.most) return unreachable;
    const int ends = (done == 1 ? 1 : 0) + (done * radix == points_ ? 1 : 0);
    const int exchanges = (done == 1 ? 0 : 1) + (butterflies % along_ == 0 ? 0 : ends);
    const double each = butterfly_cost(radix) + (done == 1 ? 0 : tuning::fft_twiddle_cost) +
                        exchanges * tuning::fft_exchange_cost;
    const int excess = held - registers_.comfortable;
    const double crowding = excess <= 0 ? 1 : registers_.jump + registers_.slope * excess;
    return along_ * (held * each + exchanges * tuning::fft_barrier_cost) * crowding;
  }

  FftSize size_;
  int points_, along_;
  tuning::FftRegisters registers_;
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

bool is_packed(const Transform& transform) {
  return graph::is_real(transform.op) && transform.length % 2 == 0 && transform.length > 2;
}

FftSize fft_size(const Value& transform) {
  const auto& how = transform.as<Transform>();
  return {static_cast<int>(is_packed(how) ? how.length / 2 : how.length),
          graph::real_type(transform.type) == float64};
}

FftPlan plan_passes(const FftSize& size, int along) { return PassSearch(size, along).best_from(1); }

std::vector<int> thread_counts(int points) {
  std::vector<int> counts;
  for (const int radix : tuning::fft_radices) {
    for (int rounds = 1; points % radix == 0 && rounds * radix <= tuning::fft_float32.most;
         ++rounds)
      counts.push_back((points / radix + rounds - 1) / rounds);
  }
  return counts;
}

void pad_passes(FftPlan& plan, int along, int across, bool is_strided) {
  const int points = plan.size.points;
  const int banks = gpu::line_bytes / plan.size.point_bytes();  // points in a row of banks
  // Rows that share a warp continue one another's run through the banks.
  const int skew = along % banks;
  const auto place = [&](int thread, int point) {
    return is_strided ? point * across + thread % across
                      : thread / along * (1024 * banks + skew) + point;
  };
  const auto butterfly = [&](int thread) { return is_strided ? thread / across : thread % along; };

  int most_points = points + 1;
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
    most_points = std::max(most_points, points + points / run * pass.padding);
  }
  plan.pitch =
      is_strided ? most_points : most_points + (skew - most_points % banks + banks) % banks;
}

}  // namespace lazuli::codegen::cuda
