// Tracing the body of a compiled function. The result refers to no node, so a call builds no graph.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/lazy/body.hpp"
#include "lazuli/function.hpp"

namespace lazuli::graph {

struct TracedFunction {
  /// A draw, as it was made from the start of a stream.
  struct Draw {
    int entry;
    DrawPlace place;
    std::uint64_t first_block;
  };

  /// Its inputs are numbered: the arguments, then `constants`. So are its outputs, as `results`.
  /// Arrays with no elements have a number, and no term.
  Program program;
  std::vector<Values> values;  ///< by `origin`
  std::vector<std::shared_ptr<Memory>> constants;
  std::vector<ResultType> results;
  std::vector<Draw> draws;
  std::uint64_t words = 0;  ///< how far one call takes the generator

  /// Makes the draws those that follow from `generator`, and gives what that then becomes.
  Generator draw_from(const Generator& generator);
};

/// Evaluates the costly work that does not depend on the arguments, of which it needs only the
/// types.
TracedFunction trace_function(const RandomBody& body, const Arrays& arguments, Device device);

}  // namespace lazuli::graph
