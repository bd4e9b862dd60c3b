// Reverse-mode differentiation of a subgraph. It makes the program's values again from the real
// arguments, and then goes through the terms from last to first, asking each kind for its rule.
#pragma once

#include <map>
#include <memory>

#include "graph/gradient/activity.hpp"
#include "graph/gradient/pullback.hpp"
#include "graph/passes/subgraph.hpp"

namespace lazuli::graph {

class LoopGradient;

class Backward {
 public:
  /// The marks say which inputs' cotangents are wanted, and which results may be given one.
  Backward(const Program& program, Arrays inputs, const Marks& varying, const Marks& seeded,
           Device device);

  Arrays results() const;

  /// Is offered each part of an input's cotangent before that is summed, and may take it away.
  /// `reader` is the term that gives it; for a gather, the part is that term's own cotangent.
  using Collector = std::function<bool(TermId input, const Term& reader, const Array& part)>;
  /// The cotangents of the inputs, from those of the results.
  Cotangents run(const Cotangents& seeds, const Collector& collect = {});

  const Array& value(TermId id) const { return values_[id]; }

 private:
  void add(TermId id, const Array& part);
  void pull_back(TermId id, const Collector& collect);

  const Program& program_;
  TermId input_count_;
  Arrays values_;
  Marks is_active_;
  std::map<TermId, std::shared_ptr<LoopGradient>> loops_;
  Cotangents cotangents_;
};

}  // namespace lazuli::graph
