#include "graph/passes/components.hpp"

#include <algorithm>
#include <vector>

#include "graph/base/dump.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/rewriter.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::graph {
namespace {

/// The axis along which a term replaces one known component of its base, or `none`.
int updated_axis(const Program& program, const Term& term) {
  if (!term.operation.is<kind::Update>() || term.origin != none) return none;
  const Shape& shape = term.operation.shape;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1 && shape[axis] <= tuning::most_components &&
        program.shape(term.inputs[1]) == with_extent(shape, axis, 1))
      return axis;
  }
  return none;
}

/// The one known component along `axis` that a term reads of its input, or `none`.
int picked_component(const Term& term, int axis) {
  const auto* view = std::get_if<kind::Strided>(&term.operation.kind);
  if (view == nullptr || term.origin != none || term.is_output() || axis == none) return none;
  const Part part = view->reach(term.operation.shape, term.values, axis);
  return part.size() == 1 ? static_cast<int>(part.begin) : none;
}

/// For each term, the axis along which to split it, or `none`. It is split if only elementwise work
/// lies between it and an update of a component, and between it and a slice of one.
std::vector<int> axes_to_split(const Program& program) {
  std::vector<int> stacked;
  for (const Term& term : program.terms) {
    int axis = updated_axis(program, term);
    for (const TermId input : term.inputs) {
      if (axis == none && term.operation.is<kind::Map>() &&
          program.shape(input) == term.operation.shape)
        axis = stacked[input];
    }
    stacked.push_back(term.operation.has(may_fuse) ? axis : none);
  }
  std::vector<int> split(program.terms.size(), none);
  for (TermId id = program.size(); id-- > 0;) {
    for (const TermId input : program[id].inputs) {
      const int axis = stacked[input];
      if (picked_component(program[id], axis) != none ||
          (split[id] == axis && program.shape(input) == program.shape(id)))
        split[input] = axis;
    }
  }
  return split;
}

class Splitter {
 public:
  Splitter(const Program& program, const Target& target, std::vector<int> axes)
      : rewriter_(program, target),
        written_(program),
        axes_(std::move(axes)),
        parts_(program.terms.size()) {}

  Program run() {
    for (TermId id = 0; id < written_.size(); ++id) {
      const Term& term = written_[id];
      if (axes_[id] != none) split(id);
      if (axes_[id] != none && !term.is_output()) {
        rewriter_.replace(concatenate(parts_[id], axes_[id]));  // for those that read it whole
      } else if (!term.inputs.empty() && picked_component(term, axes_[term.inputs[0]]) != none) {
        rewriter_.replace(view_of_part(term));
      } else {
        rewriter_.keep();
      }
    }
    return rewriter_.finish();
  }

 private:
  void split(TermId id) {
    const Term& term = written_[id];
    const Operation& operation = term.operation;
    const int axis = axes_[id], from_end = operation.rank() - axis;
    for (int which = 0; which < operation.shape[axis]; ++which) {
      std::vector<Array> inputs;
      for (const TermId input : term.inputs) inputs.push_back(part_of(input, from_end, which));
      parts_[id].push_back(operation.is<kind::Map>()
                               ? rewriter_.add(operation.kind, operation.dtype,
                                               with_extent(operation.shape, axis, 1), inputs)
                               : inputs[term.values[axis] == which ? 1 : 0]);
    }
  }

  /// One component of a term that may be broadcast, so that its axes count from the end.
  Array part_of(TermId id, int from_end, int which) {
    const int axis = written_[id].operation.rank() - from_end;
    if (axis < 0 || written_.shape(id)[axis] == 1) return rewriter_.value(id);
    return axes_[id] == axis ? parts_[id][which] : sliced(rewriter_.value(id), axis, which, 1);
  }

  Array view_of_part(const Term& term) {
    const auto& view = term.operation.as<kind::Strided>();
    const int axis = axes_[term.inputs[0]];
    Slicing slicing{term.operation.shape, view.source, view.steps, term.values};
    slicing.start[axis] = 0;
    return strided(parts_[term.inputs[0]][picked_component(term, axis)], slicing);
  }

  Rewriter rewriter_;
  const Program& written_;
  std::vector<int> axes_;                  // by written term
  std::vector<std::vector<Array>> parts_;  // the same; each has an extent of 1 along that axis
};

}  // namespace

Program split_components(Program program, const Target& target) {
  std::vector<int> axes = axes_to_split(program);
  if (std::ranges::all_of(axes, [](int axis) { return axis == none; })) return program;
  return checked("components", Splitter(program, target, std::move(axes)).run());
}

}  // namespace lazuli::graph
