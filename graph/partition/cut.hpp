// What a kind's `piece` works with. Partitioning computes a range of a value from ranges of its
// inputs. Pieces in turn stream a file, and pieces side by side are ranks. For `y = x[2:] -
// x[:-2]`,
//
//   y[100:200]    takes    x[102:202] and x[100:200],    which are read once, as x[100:202]
//
// A rule runs twice: with blanks, to learn what it takes, and then with the real pieces. Whether it
// has an answer must depend on the axis alone, and not on the range.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "graph/lazy/primitives.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/subgraph.hpp"

namespace lazuli::graph {

/// Gives a part of an earlier term.
using Take = std::function<Array(TermId, const Part&)>;

struct Cut {
  const Program& program;
  const Term& term;
  Part part;  ///< has an axis, and elements
  const Take& source;
  Device device;
  /// The loops that have been cut, by body and range, so that their results share one.
  std::map<std::tuple<const Program*, int, std::int64_t, std::int64_t>, Arrays>& loops;

  Shape shape() const { return part.of(term.operation.shape); }
  const Shape& input_shape(int i) const { return program.shape(term.inputs[i]); }
  Array take(int i, const Part& its_part) const { return source(term.inputs[i], its_part); }
  Array whole(int i) const { return take(i, {}); }
  /// The same operation, on pieces.
  Array made(const Arrays& inputs) const { return remake_as(term, shape(), inputs, device); }
  /// The same range of each input, or all of one that is broadcast along the axis.
  Arrays aligned_inputs() const;
  /// For an operation that needs all of `axes`, and works on the others one by one.
  std::optional<Array> beside(AxisMask axes) const;
};

/// By its kind's rule. Unset if it has none for that axis.
std::optional<Array> cut_piece(const Cut& cut);

inline Array part_of(const Array& x, const Part& part) {
  return part.is_whole() ? x : sliced(x, part.axis, part.begin, part.size());
}

}  // namespace lazuli::graph
