// Stockham transforms within a block: which radices, and how shared memory is padded between them.
//
// In a pass of radix R over N points, butterfly j takes points j + q N / R. A row's threads take
// butterflies in turn, so when their count divides N / R, those points are the very elements that a
// thread already holds, and the first pass needs no exchange; likewise the last.
#pragma once

#include <compare>
#include <vector>

#include "codegen/ir/kernel.hpp"

namespace lazuli::codegen::cuda {

/// Transforms of equal sizes share a plan.
struct FftSize {
  int points = 0;
  bool is_double = false;

  int point_bytes() const { return is_double ? 16 : 8; }
  auto operator<=>(const FftSize&) const = default;
};

struct FftPass {
  int radix;
  int done;         ///< the product of the earlier radices
  int padding = 0;  ///< after every `done * radix` points that it leaves in shared memory
};

struct FftPlan {
  FftSize size;
  std::vector<FftPass> passes{};
  double cost = 0;  ///< instructions for a row, roughly
  int pitch = 0;    ///< points between rows in shared memory
  /// Whether each row's shared memory is its own warp's alone, so that no other need wait for it.
  bool is_in_one_warp = false;
};

/// An even real transform runs as a complex one of half the length.
bool is_packed(const Transform& transform);
FftSize fft_size(const Value& transform);

/// The cheapest radices for `along` threads; no passes where they could not hold the row.
FftPlan plan_passes(const FftSize& size, int along);
/// Sets the paddings and the pitch that give the fewest bank conflicts, by simulating the banks.
void pad_passes(FftPlan& plan, int along, int across, bool is_strided);
/// The thread counts that give some pass a whole number of rounds.
std::vector<int> thread_counts(int points);

}  // namespace lazuli::codegen::cuda
