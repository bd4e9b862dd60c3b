// Tracing turns ordinary array code into terms of a program. A pass gets placeholder arrays for the
// terms that it has, computes with them as a user would, and reads back the nodes that this made:
//
//   const Array x = trace.placeholder(7, operation);
//   trace.term_of(x * x + 1, add);  // calls `add` for multiply %7 %7, the scalar, and add
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/lazy/node.hpp"

namespace lazuli::graph {

/// While one lives, this thread's operations evaluate nothing unasked, take the default FFT
/// options, and create arrays on the placeholders' device.
class Trace {
 public:
  Trace();
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  /// An array that stands for a term, and has the type of its operation's result.
  Array placeholder(TermId term, const Operation& operation);
  /// Calls `add`, inputs first, for each node beneath `x` that has no term yet.
  TermId term_of(const Array& x, const std::function<TermId(Term)>& add);

 private:
  DeviceScope device_;
  std::map<const Node*, TermId> terms_;
  std::vector<Array> held_;  // so that no other node gets an address that is in `terms_`
};

bool is_tracing();

}  // namespace lazuli::graph
