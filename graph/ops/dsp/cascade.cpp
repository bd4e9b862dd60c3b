#include "graph/ops/dsp/cascade.hpp"

#include <algorithm>
#include <bit>

#include "graph/ops/loops.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {
namespace {

/// A real coefficient stays real, which takes a third of the work.
Array weighted(const Array& x, const Array& coefficient) {
  return is_complex(type_of(coefficient)) ? x * coefficient : scaled(x, coefficient);
}

/// Takes one sample through the sections, in the transposed direct form. `state` has two arrays for
/// each.
Array filter_sample(const Array& sections, Array x, std::span<Array> state) {
  for (std::size_t i = 0; i < state.size(); i += 2) {
    const auto c = [&](int which) { return sections(i / 2, which); };
    const Array y = weighted(x, c(0)) + state[i];
    rebind(state[i], weighted(x, c(1)) - weighted(y, c(4)) + state[i + 1]);
    rebind(state[i + 1], weighted(x, c(2)) - weighted(y, c(5)));
    rebind(x, y);
  }
  return x;
}

/// The state after the samples, which lie along the first axis. If there is an `output` type, the
/// outputs come before it.
Arrays sweep(const Array& sections, const Array& samples, Arrays state,
             std::optional<DType> output = {}) {
  const DType wide = type_of(state[0]);
  if (output) state.insert(state.begin(), blank(state[0].shape(), *output, device_of(samples)));
  const auto step = [&](const Array& turn, Arrays now) {
    const Array y = filter_sample(sections, cast(slice_at(samples, 0, turn), wide),
                                  std::span(now).subspan(output ? 1 : 0));
    if (output) rebind(now[0], cast(y, *output));
    return Next{now};
  };
  return make_loop("sosfilt", samples.shape(0), state, step, {output ? 1U : 0U});
}

/// Element `j` of array `i` is state `i` after `length` zeros, from a 1 in state `j`.
Arrays transition(const Array& sections, std::int64_t length) {
  const std::int64_t order = 2 * sections.shape(0);
  const Device device = device_of(sections);
  Arrays units;
  for (std::int64_t i = 0; i < order; ++i)
    units.push_back(cast(iota(order, device) == i, type_of(sections)));
  return sweep(sections, filled({length, order}, 0, type_of(sections), device), units);
}

/// The state at the start of each block. Blocks lie along axis 1 of each state. A section depends
/// only on those before it, so they are taken in turn.
Arrays block_starts(const Array& sections, const Array& samples, const Arrays& initial) {
  const Shape shape = axes_between(samples.shape(), 1, samples.ndim());
  const DType wide = type_of(initial[0]);
  const Arrays left =
      sweep(sections, samples, Arrays(initial.size(), filled(shape, 0, wide, device_of(samples))));
  const Arrays moves = transition(sections, samples.shape(0));
  Arrays starts;
  for (std::size_t first = 0; first < initial.size(); first += 2) {
    Arrays terms;
    for (const std::size_t i : {0, 1, 2, 3})
      terms.push_back(broadcast(cast(moves[first + i / 2](first + i % 2), wide), shape));
    for (const std::size_t i : {first, first + 1}) {
      Array driven = left[i];
      for (std::size_t j = 0; j < first; ++j)
        rebind(driven, driven + weighted(starts[j], moves[i](j)));
      terms.push_back(concatenate({initial[i], sliced(driven, 1, 0, shape[1] - 1)}, 1));
    }
    for (const Array& start : recurrence(terms, 1)) starts.push_back(start);
  }
  return starts;
}

std::int64_t block_length(std::int64_t length, std::int64_t signals) {
  const auto share = static_cast<std::uint64_t>(length * signals / tuning::wanted_filter_blocks);
  const std::int64_t block =
      std::clamp<std::int64_t>(static_cast<std::int64_t>(std::bit_floor(share)),
                               tuning::shortest_filter_block, tuning::longest_filter_block);
  const bool are_enough = signals >= tuning::enough_sweeps;
  return are_enough || length <= 4 * block ? length : block;
}

}  // namespace

dsp::Filtered cascade(const Array& sections, const Array& x, int axis, const Array& state,
                      DType dtype) {
  const std::int64_t count = sections.shape(0), length = x.shape(axis);
  const std::int64_t before = element_count(axes_between(x.shape(), 0, axis));
  const std::int64_t after = x.size() / before / length;
  const std::int64_t block = block_length(length, before * after);
  const std::int64_t blocks = (length - 1) / block + 1;

  const Array padded = resized(reshaped(x, {before, length, after}), 1, blocks * block);
  Array samples = moveaxis(reshaped(padded, {before, blocks, block, after}), 2, 0);
  // Neighbouring threads must read neighbouring memory.
  if (after < gpu::warp) rebind(samples, copied(samples));

  const Array pairs = reshaped(state, {count, before, 2, after});
  Arrays starts;
  for (std::int64_t i = 0; i < 2 * count; ++i) starts.push_back(sliced(pairs(i / 2), 1, i % 2, 1));
  if (blocks > 1) starts = block_starts(sections, samples, starts);
  const Array outputs = moveaxis(sweep(sections, samples, starts, dtype)[0], 0, 2);
  const Array y = sliced(reshaped(outputs, padded.shape()), 1, 0, length);

  // The last block may be short, and is taken again if its state is wanted.
  for (Array& start : starts) rebind(start, sliced(start, 1, blocks - 1, 1));
  const Array last = sliced(sliced(samples, 2, blocks - 1, 1), 0, 0, length - (blocks - 1) * block);
  const Array ends = reshaped(stack(sweep(sections, last, starts)), {count, 2, before, after});
  return {reshaped(y, x.shape()), reshaped(swapaxes(ends, 1, 2), state.shape())};
}

}  // namespace lazuli::graph
