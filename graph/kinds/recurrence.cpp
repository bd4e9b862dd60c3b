#include "graph/kinds/recurrence.hpp"
#include "graph/gradient/pullback.hpp"
#include "graph/partition/cut.hpp"
#include "lazuli/creation.hpp"

namespace lazuli::graph::kind {

// The cotangents of b follow the same recurrence backwards, with each A transposed and a step
// later.
void Recurrence::pull_back(const Pullback& at) const {
  const auto n = static_cast<int>(order);
  Arrays backwards;
  for (int i = 0; i < n * n; ++i)
    backwards.push_back(flip(conj(shifted(at.inputs[i % n * n + i / n], axis, -1)), axis));
  for (int i = 0; i < n; ++i)
    backwards.push_back(i == component ? flip(at.cotangent(), axis) : zeros_like(at.cotangent()));
  const Arrays of_b = recurrence(backwards, axis), state = recurrence(at.inputs, axis);
  for (int row = 0; row < n; ++row) {
    Array own = flip(of_b[row], axis);
    at.give(n * n + row, [&] { return own; });
    for (int k = 0; k < n; ++k)
      at.give(row * n + k, [&] { return chained(own, conj(shifted(state[k], axis, 1))); });
  }
}

std::optional<Array> Recurrence::piece(const Cut& cut) const { return cut.beside(axis_bit(axis)); }

}  // namespace lazuli::graph::kind
