#include "graph/plan/history.hpp"

#include <algorithm>

namespace lazuli::graph {
namespace {

struct Interval {
  std::int64_t low, high;
};

/// The greatest start of a slice or an update that keeps it within its array.
std::optional<std::int64_t> last_start(const Task& task, const RoutedProgram& program,
                                       const IndexExpr& start) {
  const auto owner = std::ranges::find_if(
      task.terms, [&](TermId id) { return program[id].origin == start.subject; });
  if (owner == task.terms.end()) return {};
  const RoutedTerm& term = program[*owner];
  const Shape& shape = term.operation.shape;
  if (term.operation.is<kind::Update>())
    return shape[start.axis] - program.shape(term.inputs[1])[start.axis];
  const auto* view = std::get_if<kind::Strided>(&term.operation.kind);
  if (view == nullptr) return {};
  std::int64_t last = program.shape(term.inputs[0])[start.axis] - 1;
  for (int own = 0; own < std::ssize(shape); ++own) {
    if (view->source[own] == start.axis && view->steps[own] > 0)
      last -= view->steps[own] * (shape[own] - 1);
  }
  return last;
}

/// How far an index can be from the one variable that it follows, if it does follow one.
std::optional<Interval> lead_of(const Task& task, const RoutedProgram& program, IndexId id) {
  const IndexTable& indices = task.space.indices;
  const IndexExpr& expr = indices[id];
  if (expr.form == IndexExpr::Form::variable) return Interval{0, 0};
  if (expr.form == IndexExpr::Form::bound && expr.rule == Border::clamp) {
    const std::optional<Interval> inner = lead_of(task, program, expr.subject);
    if (!inner) return {};
    return Interval{std::min(inner->low, expr.number - task.space.extent(expr.variables)),
                    std::max<std::int64_t>(inner->high, 0)};
  }
  if (expr.form != IndexExpr::Form::sum) return {};
  Interval total{expr.number, expr.number};
  int followers = 0;
  for (const auto& [part, factor] : expr.parts) {
    if (indices[part].form == IndexExpr::Form::start) {
      const std::optional<std::int64_t> last = last_start(task, program, indices[part]);
      if (!last) return {};
      (factor > 0 ? total.high : total.low) += factor * *last;
      continue;
    }
    const std::optional<Interval> own = factor == 1 ? lead_of(task, program, part) : std::nullopt;
    if (!own) return {};
    total = {total.low + own->low, total.high + own->high};
    ++followers;
  }
  return followers == 1 ? std::optional(total) : std::nullopt;
}

/// The one axis, besides the last, on which the reads differ; otherwise `none`.
int stepping_axis(std::span<const Read> reads, int last) {
  int found = none;
  for (int axis = 0; axis < last; ++axis) {
    const auto agrees = [&](const Read& read) {
      return read.position[axis] == reads[0].position[axis];
    };
    if (std::ranges::all_of(reads, agrees)) continue;
    if (found != none) return none;
    found = axis;
  }
  return found;
}

bool fits_on_chip(const RoutedTerm& term, std::int64_t depth, const Target& target) {
  const std::size_t bytes =
      static_cast<std::size_t>(depth * term.operation.shape[-1]) * itemsize(term.operation.dtype);
  // The transform needs a padded row too, which may be of the widest type.
  const auto points = static_cast<std::size_t>(term.row_hint.elements / term.row_hint.count);
  return bytes <= tuning::most_history_bytes &&
         bytes + (points * 5 / 4 + gpu::warp) * itemsize(complex128) <= target.shared_bytes;
}

}  // namespace

std::optional<Read> add_history(Task& task, const RoutedProgram& program, TermId id,
                                std::span<const Read> reads, const Target& target) {
  const RoutedTerm& term = program[id];
  const Shape& shape = term.operation.shape;
  const RowHint& hint = term.row_hint;
  const int last = term.operation.rank() - 1;
  const bool has_transformed_rows = last > 0 && hint.spread == axis_bit(last) &&
                                    hint.is_contiguous && hint.count * shape[last] >= term.size();
  if (!target.gpu || !has_transformed_rows ||
      program[task.stores.front().term].operation.fusion() == Fusion::combining_store)
    return {};
  const int axis = stepping_axis(reads, last);
  if (axis == none) return {};

  const IndexTable& indices = task.space.indices;
  const VariableSet step = indices[reads[0].position[axis]].variables;
  Interval leads{INT64_MAX, INT64_MIN};
  for (const Read& read : reads) {
    const std::optional<Interval> own = lead_of(task, program, read.position[axis]);
    if (!own || indices[read.position[axis]].variables != step || indices.reads_data(read.position))
      return {};
    leads = {std::min(leads.low, own->low), std::max(leads.high, own->high)};
  }
  const std::int64_t depth = leads.high - leads.low + 1;
  if (depth < 2 || depth * tuning::fewest_history_turns > task.space.extent(step) ||
      !fits_on_chip(term, depth, target))
    return {};

  Space trial = task.space;
  const History history{id, reads[0].position, axis, leads.low, static_cast<int>(depth)};
  if (!trial.add_history(history, shape)) return {};
  Read own{trial.history()->position, trial.indices.variables(trial.history()->position)};
  for (const Read& read : reads) own.context |= read.context;
  if (term.is_phase() && !trial.admit(program, id, {&own, 1}, target)) return {};
  task.space = std::move(trial);
  return own;
}

}  // namespace lazuli::graph
