// Part of the lazy graph as a program, and the way back. Gradients and partitioning work on these:
// they go through the terms, and make new nodes with the functions that users call.
//
// Unlike a plan's program, it has its `Values` in its terms. An operation with several results is
// several terms in a row, one for each. A loop's inputs are its first states and then what its body
// captures. The body's own are the states, the turn and those same captures.
#pragma once

#include <span>

#include "graph/ir/program.hpp"
#include "graph/lazy/body.hpp"
#include "lazuli/function.hpp"

namespace lazuli::graph {

struct Subgraph {
  /// Its first terms are buffers: the parameters, and then `captured`.
  Program program;
  Arrays captured;

  /// An array for each of those terms.
  Arrays inputs(Arrays parameters) const;
};

/// All that lies between some placeholders and `results`.
Subgraph extract(const Arrays& parameters, const Arrays& results);
/// All the lazy work beneath `results`. `originals`, if given, gets the array of each term; one of
/// several results that nothing reads has none. It takes the device's evaluation lock.
Subgraph extract_lazy(const Arrays& results, Arrays* originals = nullptr);

/// Which of its operation's results a term is, and how many there are.
int result_index(const Term& term);
int result_count(const Term& term);

/// The elements of `values` at a term's inputs.
Arrays inputs_of(const Term& term, const Arrays& values);
/// A term's operation on other inputs, with the result's shape changed.
Array remake_as(const Term& term, const Shape& shape, const Arrays& inputs, Device device);
/// All the results of a term's operation, on other inputs of the same shapes.
Arrays remake(const Term& term, const Arrays& inputs, Device device);
/// A program's outputs, from an array for each of its buffers.
Arrays replay(const Program& program, Arrays inputs, Device device);

/// While one lives, nothing is evaluated unasked, and draws are what they would be outside it.
class QuietTrace final : public BodyTrace {
 public:
  using BodyTrace::BodyTrace;

 private:
  std::optional<Array> begin_draw(std::uint64_t& /*offset*/) override { return {}; }
  void add_draw(const Array& /*draw*/, DrawPlace /*place*/,
                std::uint64_t /*first_block*/) override {}
};

}  // namespace lazuli::graph
