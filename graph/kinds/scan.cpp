#include "graph/kinds/scan.hpp"
#include "graph/gradient/pullback.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/partition/cut.hpp"

namespace lazuli::graph::kind {

void Scan::pull_back(const Pullback& at) const {
  const Array &x = at.inputs[0], &y = at.result(), &g = at.cotangent();
  const auto back = [this](const Array& row) { return flip(row, axis); };
  if (combiner == Combiner::sum) return at.add(0, back(scan(combiner, back(g), axis)));
  if (combiner == Combiner::prod) {
    const Array later = recurrence({back(conj(shifted(x, axis, -1))), back(g)}, axis)[0];
    return at.add(0, chained(back(later), conj(shifted(y, axis, 1, 1))));
  }
  if (combiner != Combiner::min && combiner != Combiner::max) refuse_gradient(name());
  const Array latest_extreme = scan(Combiner::max, where(x == y, positions(x, axis), 0), axis);
  at.add(0, gathered_back(g, latest_extreme, axis, x.shape(axis)));
}

std::optional<Array> Scan::piece(const Cut& cut) const { return cut.beside(axis_bit(axis)); }

}  // namespace lazuli::graph::kind
