// Stockham transforms within a block: which radices, and how shared memory is padded between them.
//
// In a pass of radix R over N points, butterfly j takes points j + q N / R. A row's threads take
// butterflies in turn, so when their count divides N / R, those points are the very elements that a
// thread already holds, and the first pass needs no exchange; likewise the last.
#pragma once

#include <cstdint>
#include <vector>

#include "codegen/kernel.hpp"
#include "codegen/lines.hpp"

namespace lazuli::codegen::cuda {

struct FftPass {
  int radix;
  int done;         ///< the product of the earlier radices
  int padding = 0;  ///< after every `done * radix` points that it leaves in shared memory
};

struct FftPlan {
  int points = 0;
  std::vector<FftPass> passes{};
  double cost = 0;  ///< instructions for a row, roughly
  int pitch = 0;    ///< points between rows in shared memory
};

/// An even real transform runs as a complex one of half the length.
bool is_packed(const Value& fft);
int points_of(const Value& fft);
bool is_double(const Value& fft);
/// Transforms with equal keys share a plan.
inline int fft_key(const Value& fft) { return 2 * points_of(fft) + (is_double(fft) ? 1 : 0); }

/// The cheapest radices for `along` threads; no passes where they could not hold the row.
FftPlan plan_passes(int points, int along, bool doubles);
/// Sets the paddings and the pitch that give the fewest bank conflicts.
void pad_passes(FftPlan& plan, int along, int across, bool is_strided, bool doubles);
/// The thread counts that give some pass a whole number of rounds.
std::vector<int> thread_counts(int points);

/// Prints `lz_dft_<radix>`, a forward transform of that many points in registers.
void print_butterfly(Lines& out, int radix);

}  // namespace lazuli::codegen::cuda
