#include "graph/passes/expand_transforms.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "graph/base/dump.hpp"
#include "graph/kinds/fft_choice.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/spectrum.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/bluestein.hpp"
#include "graph/passes/four_step.hpp"
#include "lazuli/elementwise.hpp"

namespace lazuli::graph {
namespace {

class Expander {
 public:
  Expander(const Program& program, const Target& target, int scratch_halvings)
      : rewriter_(program, target), written_(program), facts_(program.terms.size()) {
    std::vector<std::vector<TermId>> readers(program.terms.size());
    for (TermId id = 0; id < program.size(); ++id) {
      for (const TermId input : program[id].inputs) readers[input].push_back(id);
    }
    for (TermId id = program.size(); id-- > 0;) {
      Facts& facts = facts_[id];
      if (program[id].operation.is<kind::Fft>())
        facts.is_expanded = choose_fft(program, readers, id, target, scratch_halvings).is_expanded;
      facts.has_one_reader = readers[id].size() == 1 && !program[id].is_output();
      facts.needs_no_order =
          !program[id].is_output() && std::ranges::all_of(readers[id], [this](TermId reader) {
            return takes_any_order(reader);
          });
    }
  }

  Program run() {
    for (TermId id = 0; id < written_.size(); ++id) {
      note_inputs(id);
      if (facts_[id].is_expanded) {
        rewriter_.replace(expanded(id));
      } else if (const std::optional<Array> result = reduced_out_of_order(id)) {
        rewriter_.replace(*result);
      } else {
        rewriter_.keep();
      }
    }
    return rewriter_.finish();
  }

 private:
  struct Facts {
    bool is_expanded = false;
    bool has_one_reader = false;
    /// Whether only elementwise work lies between it and inverse transforms or reductions.
    bool needs_no_order = false;
    /// Set for a long forward transform that needs no order, and for elementwise work on one.
    std::optional<FftRow> spectrum{};
    /// For a forward transform, its value before its last axis is transformed.
    Array signal{};
  };
  /// The terms that have been computed in one transposed order.
  using Transposed = std::map<TermId, Array>;

  bool takes_any_order(TermId reader) const {
    const Operation& operation = written_[reader].operation;
    if (operation.is<kind::Map>()) return facts_[reader].needs_no_order;
    if (operation.is<kind::Reduce>()) return true;
    return facts_[reader].is_expanded && !is_forward(operation.as<kind::Fft>().op);
  }

  void note_inputs(TermId id) {
    const Term& term = written_[id];
    Facts& facts = facts_[id];
    for (const TermId input : term.inputs) {
      if (!facts.spectrum && facts.needs_no_order && term.operation.is<kind::Map>() &&
          written_[input].operation.rank() == term.operation.rank())
        facts.spectrum = facts_[input].spectrum;
    }
  }

  bool is_long(const FftRow& row) const {
    return !four_step_factors(row, false, rewriter_.target).empty();
  }

  Array expanded(TermId id) {
    const TermId input = written_[id].inputs[0];
    const bool forward = is_forward(written_[id].operation.as<kind::Fft>().op);
    const std::vector<FftRow> rows = rows_of_fft(written_, id);
    const std::optional<Array> started =
        forward ? std::nullopt : inverse_of_product(input, rows[0]);
    Array x = started.value_or(rewriter_.value(input));
    for (const FftRow& row : std::span(rows).subspan(started ? 1 : 0)) {
      facts_[id].signal = x;
      x = transformed(x, row, forward);
    }
    if (forward && facts_[id].needs_no_order && is_long(rows.back()))
      facts_[id].spectrum = rows.back();
    return x;
  }

  /// Along one axis, from and to the usual order.
  Array transformed(const Array& x, const FftRow& row, bool forward) {
    // Putting a halved spectrum in order would take one more pass, so it is computed whole.
    FftRow whole = row;
    whole.is_real &= !forward;
    if (!is_long(row) || !is_long(whole))
      return add_phase(rewriter_, x, row, forward, FftRole::one_axis);
    const FourStep split(rewriter_, whole, x.ndim(), true);
    if (whole.is_real) return split.inverse(split.transposed(x));
    // To transpose in the last store is quicker than in the first load.
    if (!forward) return conj(split.ordered(split.forward(conj(x))));
    Array spectrum = split.ordered(split.forward(x));
    if (!row.is_real) return spectrum;
    const Array half = sliced(spectrum, row.axis, 0, row.length / 2 + 1);
    return with_real_ends(half, positions(half, row.axis), row.length);
  }

  /// The inverse of `id` along a row, if that is quicker for knowing the transform that it undoes.
  std::optional<Array> inverse_of_product(TermId id, const FftRow& row) {
    if (auto result = has_butterflies(row) ? std::nullopt : as_convolution(id, row)) return result;
    if (facts_[id].spectrum != row) return {};
    const FourStep split(rewriter_, row, written_[id].operation.rank(), false);
    Transposed known;
    return split.inverse(transposed(id, split, known));
  }

  /// A reduction across spectra, as in Welch's method, leaves only its result to be put in order.
  std::optional<Array> reduced_out_of_order(TermId id) {
    const Operation& operation = written_[id].operation;
    const auto* how = std::get_if<kind::Reduce>(&operation.kind);
    if (how == nullptr) return {};
    const TermId input = written_[id].inputs[0];
    const std::optional<FftRow>& row = facts_[input].spectrum;
    if (!row || has_axis(how->axes, row->axis)) return {};
    const FourStep split(rewriter_, *row, operation.rank(), false);
    Transposed known;
    const Array x = transposed(input, split, known);
    return split.ordered(
        rewriter_.stored(reduce(how->combiner, x, split.transposed_axes(how->axes))));
  }

  Array transposed(TermId id, const FourStep& split, Transposed& known) {
    if (!known.contains(id)) known.emplace(id, compute_transposed(id, split, known));
    return known.at(id);
  }

  Array compute_transposed(TermId id, const FourStep& split, Transposed& known) {
    const Term& term = written_[id];
    const Operation& operation = term.operation;
    if (facts_[id].spectrum != split.row || operation.rank() != split.rank) {
      // A transposed load would slow the kernel that has the most to do, so a copy comes first.
      const Array x = rewriter_.value(id), view = split.transposed(x);
      const int axis = split.row.axis - (split.rank - x.ndim());
      const bool moves = axis >= 0 && x.shape(axis) > 1;
      return moves ? rewriter_.stored(copied(view)) : view;
    }
    if (operation.is<kind::Fft>()) return split.forward(facts_[id].signal);
    std::vector<Array> inputs;
    for (const TermId input : term.inputs) inputs.push_back(transposed(input, split, known));
    return rewriter_.add(operation.kind, operation.dtype, split.transposed_shape(operation.shape),
                         inputs);
  }

  /// For a spectrum that is a forward transform times gains which several rows share.
  std::optional<Array> as_convolution(TermId spectrum, const FftRow& row) {
    const Shape& shape = written_.shape(spectrum);
    Shape least;
    for (int axis = 0; axis < std::ssize(shape); ++axis)
      least.push_back(axis == row.axis ? shape[axis] : 1);
    Array gain = filled(least, 1, row.dtype, default_device());
    TermId id = spectrum;
    while (facts_[id].has_one_reader && is_product(written_[id].operation)) {
      const std::vector<TermId>& inputs = written_[id].inputs;
      const std::size_t large = written_.shape(inputs[0]) == shape ? 0 : 1;
      if (written_.shape(inputs[large]) != shape) return {};
      gain = gain * rewriter_.value(inputs[1 - large]);
      id = inputs[large];
    }
    const bool is_undone = facts_[id].is_expanded && facts_[id].has_one_reader &&
                           is_forward(written_[id].operation.as<kind::Fft>().op) &&
                           rows_of_fft(written_, id).back() == row;
    if (!is_undone || gain.size() == written_[id].size()) return {};
    return filtered_by_convolution(rewriter_, facts_[id].signal, gain, row);
  }

  static bool is_product(const Operation& operation) {
    const auto* map = std::get_if<kind::Map>(&operation.kind);
    return map != nullptr && (map->op == Op::multiply || map->op == Op::scale);
  }

  Rewriter rewriter_;
  const Program& written_;
  std::vector<Facts> facts_;  // by written term
};

}  // namespace

Program expand_transforms(Program program, const Target& target, int scratch_halvings) {
  bool has_work = false;
  for (TermId id = 0; target.gpu && id < program.size(); ++id)
    has_work |= program[id].operation.is<kind::Fft>() && !all_fit_block(program, id, target);
  if (!has_work) return program;
  return checked("expand", Expander(program, target, scratch_halvings).run());
}

}  // namespace lazuli::graph
