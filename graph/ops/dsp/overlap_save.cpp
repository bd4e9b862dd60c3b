#include "graph/ops/dsp/overlap_save.hpp"

#include <algorithm>

#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "graph/target.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/fft.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {
namespace {

/// How one axis is cut into blocks.
struct Blocks : ConvolvedAxis {
  std::int64_t overlap;
  std::int64_t extent = 0;

  std::int64_t hop() const { return extent - overlap; }
  std::int64_t number() const { return (count + hop() - 1) / hop(); }
};

/// Tries each power of two along each axis. Costs are in passes over memory.
class BlockSearch {
 public:
  BlockSearch(const Array& signal, const Array& taps, const std::vector<ConvolvedAxis>& axes)
      : item_bytes_(static_cast<double>(itemsize(type_of(signal)))) {
    double whole = 1, signal_share = 1;
    for (const ConvolvedAxis& axis : axes) {
      trial_.push_back({axis, taps.shape(axis.axis) - 1});
      whole *= static_cast<double>(axis.length);
      signal_share *=
          static_cast<double>(signal.shape(axis.axis)) / static_cast<double>(taps.shape(axis.axis));
    }
    for (int axis = axes.back().axis + 1; axis < signal.ndim(); ++axis)
      is_strided_ |= signal.shape(axis) > 1;
    // The transforms of the taps count as far as the signals do not share them.
    taps_share_ = std::min(
        static_cast<double>(taps.size()) * signal_share / static_cast<double>(signal.size()), 1.0);
    const bool is_one_row = axes.size() == 1 && whole * item_bytes_ <= most_bytes();
    const double passes = std::max(static_cast<double>(axes.size()), 2.0);
    least_ = whole * (is_one_row ? on_chip_cost(whole) : 2 * passes - 1 + passes * taps_share_);
    search(0, 1, 1);
  }

  /// Empty if no blocks are quicker than the whole.
  std::vector<Blocks> best;

 private:
  /// Strided blocks share the chip with three neighbours.
  double most_bytes() const { return tuning::most_block_bytes / (is_strided_ ? 4 : 1); }
  double on_chip_cost(double size) const {
    return 1 + tuning::largest_block_cost * size * item_bytes_ / most_bytes();
  }

  /// `size` is that of a block over the earlier axes, and `total` that of all the blocks.
  void search(std::size_t i, double size, double total) {
    const bool is_on_chip = size * item_bytes_ <= most_bytes();
    if (!is_on_chip && trial_.size() > 1) return;
    if (i < trial_.size()) {
      Blocks& blocks = trial_[i];
      for (blocks.extent = 2; blocks.extent < 2 * blocks.length; blocks.extent *= 2) {
        const auto extent = static_cast<double>(blocks.extent);
        if (blocks.hop() > 0)
          search(i + 1, size * extent, total * extent * static_cast<double>(blocks.number()));
      }
      return;
    }
    // Each line of results starts and ends in a sector that it fills only in part.
    const double line_bytes = static_cast<double>(trial_.back().hop()) * item_bytes_;
    // A block that does not fit takes three passes, and one more to be joined.
    const double each = is_on_chip ? on_chip_cost(size) : 4;
    const double cost = (total + size * taps_share_) * each * (1 + gpu::sector_bytes / line_bytes);
    if (cost >= least_) return;
    least_ = cost;
    best = trial_;
  }

  double item_bytes_, taps_share_ = 1, least_ = 0;
  bool is_strided_ = false;
  std::vector<Blocks> trial_;
};

/// The part of the signal that the blocks cover, with zeros beyond its ends.
Array covered(const Array& signal, const Blocks& blocks) {
  const std::int64_t first = blocks.start - blocks.overlap;
  const std::int64_t end = blocks.start + blocks.number() * blocks.hop();
  const std::int64_t from = std::max<std::int64_t>(first, 0);
  const std::int64_t to = std::min(end, signal.shape(blocks.axis));
  return pad(sliced(signal, blocks.axis, from, to - from), {{from - first, end - to}},
             {.axes = blocks.axis});
}

/// `x` with each convolved axis counting the blocks, and each block flattened along a new axis that
/// follows the last of them.
Array as_rows(Array x, const std::vector<Blocks>& all, std::int64_t size) {
  const int row = all.back().axis + 1;
  Shape shape = with_unit_axes(x, row).shape();
  shape.set(row, size);
  int place = row;
  for (const Blocks& blocks : all) {
    rebind(x, moveaxis(sliding_window(x, blocks.extent, blocks.hop(), blocks.axis), -1, place++));
    shape.set(blocks.axis, x.shape(blocks.axis));
  }
  return reshaped(x, shape);
}

/// Undoes `as_rows`, without the overlaps.
Array joined(const Array& rows, const std::vector<Blocks>& all) {
  const int row = all.back().axis + 1, count = static_cast<int>(all.size());
  Shape split = with_unit_axes(rows, row, count - 1).shape();
  Shape whole = without_axes(sliced(rows, row, 0, 1), axis_bit(row)).shape();
  for (int i = 0; i < count; ++i) split.set(row + i, all[i].extent);
  Array x = reshaped(rows, split);
  for (int i = 0; i < count; ++i) {
    const Array kept = sliced(x, row + i, all[i].overlap, all[i].hop());
    rebind(x, moveaxis(kept, row + i, all[i].axis + i + 1));
    whole.set(all[i].axis, all[i].number() * all[i].hop());
  }
  rebind(x, reshaped(x, whole));
  for (const Blocks& blocks : all) rebind(x, sliced(x, blocks.axis, 0, blocks.count));
  return x;
}

}  // namespace

std::optional<Array> overlap_save(const Array& signal, const Array& taps,
                                  const std::vector<ConvolvedAxis>& axes) {
  if (signal.ndim() + std::ssize(axes) > max_rank) return {};
  const std::vector<Blocks> all = BlockSearch(signal, taps, axes).best;
  if (all.empty()) return {};
  Array padded = signal, response = taps;
  std::int64_t size = 1;
  for (const Blocks& blocks : all) {
    rebind(padded, covered(padded, blocks));
    rebind(response, resized(response, blocks.axis, blocks.extent));
    size *= blocks.extent;
  }

  const bool is_real = !is_complex(type_of(signal));
  const int row = axes.back().axis + 1;
  const auto spectrum = [&](const Array& x, Norm norm) {
    const FftOptions options{.axis = row, .norm = norm};
    return is_real ? rfft(as_rows(x, all, size), options)
                   : lazuli::fft(as_rows(x, all, size), options);
  };
  // The taps take the factor of 1 / size, since there are fewer of them.
  const Array product = spectrum(padded, Norm::backward) * spectrum(response, Norm::forward);
  return joined((is_real ? irfft : ifft)(product, {.n = size, .axis = row, .norm = Norm::forward}),
                all);
}

}  // namespace lazuli::graph
