#include "graph/plan/space.hpp"

#include <algorithm>
#include <bit>

#include "graph/plan/estimates.hpp"

namespace lazuli::graph {
namespace {

/// Leaves room in a `VariableSet` for one more row, and for `under_scan`.
constexpr std::size_t most_variables = 48;
constexpr AxisMask every_axis = 0xff;

std::vector<std::int64_t> moving_extents(const Shape& shape, AxisMask axes) {
  std::vector<std::int64_t> extents;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (has_axis(axes, axis) && shape[axis] > 1) extents.push_back(shape[axis]);
  }
  return extents;
}

Position without(Position position, AxisMask axes) {
  for (int axis = 0; axis < max_rank; ++axis) {
    if (has_axis(axes, axis)) position[axis] = 0;
  }
  return position;
}

}  // namespace

VariableSet set_of(const Space::Loop& loop) {
  VariableSet set = 0;
  for (const int variable : loop) set |= VariableSet{1} << variable;
  return set;
}

Space::Space(const Shape& shape, std::int64_t hinted_rows, std::span<const MergedAxis> merged)
    : first_shape_(shape), hinted_rows_(hinted_rows) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const auto own = std::ranges::find(merged, axis, &MergedAxis::axis);
    const Loop loop = add_loop(own != merged.end() ? moving_extents(own->factors, every_axis)
                                                   : moving_extents(shape, axis_bit(axis)));
    first_.insert(first_.end(), loop.begin(), loop.end());
    first_position_[axis] = flat(loop);
    if (own == merged.end() || !own->is_sliced(shape)) continue;
    overhang_ |= axis_bit(axis);
    IndexExpr::Parts parts{{first_position_[axis], 1}};
    for (const MergedAxis::Start& start : own->starts)
      parts.emplace_back(indices.start(start.entry, start.axis, start.extent), -1);
    first_position_[axis] = indices.sum(parts, -own->skipped);
  }
  outer_ = first_;
}

Space::Loop Space::add_loop(const std::vector<std::int64_t>& extents) {
  Loop loop;
  for (const std::int64_t extent : extents) {
    loop.push_back(static_cast<int>(extents_.size()));
    extents_.push_back(extent);
  }
  return loop;
}

std::int64_t Space::extent(const Loop& loop) const { return extent(set_of(loop)); }

std::int64_t Space::extent(VariableSet variables) const {
  std::int64_t product = 1;
  for (std::size_t variable = 0; variable < extents_.size(); ++variable) {
    if ((variables >> variable & 1) != 0) product *= extents_[variable];
  }
  return product;
}

const Space::Loop* Space::row_of(VariableSet variables) const {
  if ((set_of(inner_) & variables) != 0) return &inner_;
  const auto row = std::find_if(rows_.begin(), rows_.end(),
                                [&](const Loop& loop) { return (set_of(loop) & variables) != 0; });
  return row == rows_.end() ? nullptr : &*row;
}

std::int64_t Space::evaluations(VariableSet variables) const {
  const Loop* row = row_of(variables);
  return extent(outer_) * (row == nullptr ? 1 : extent(*row)) *
         (row == &inner_ ? extent(rows_[0]) : 1);
}

IndexId Space::flat(std::span<const int> loop) {
  IndexId index = 0;
  for (const int variable : loop) {
    index = indices.sum(
        {{index, extents_[variable]}, {indices.variable(variable, extents_[variable]), 1}});
  }
  return index;
}

bool Space::has_extents(const Loop& loop, const std::vector<std::int64_t>& extents) const {
  return std::ranges::equal(loop, extents, {}, [this](int variable) { return extent(variable); });
}

const Space::Loop* Space::find_row(const std::vector<std::int64_t>& extents) const {
  const auto row =
      std::ranges::find_if(rows_, [&](const Loop& loop) { return has_extents(loop, extents); });
  return row == rows_.end() ? nullptr : &*row;
}

std::optional<Position> Space::place(const Loop& loop, const Shape& shape) {
  Position position{};
  auto variable = loop.begin();
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1) continue;
    if (variable == loop.end() || extent(*variable) != shape[axis]) return {};
    position[axis] = indices.variable(*variable++, shape[axis]);
  }
  return variable == loop.end() ? std::optional(position) : std::nullopt;
}

std::vector<Position> Space::walks(const Shape& shape) {
  std::vector<Position> positions;
  if (const auto position = shape == first_shape_ ? first_position_ : place(first_, shape))
    positions.push_back(*position);
  if (const auto position = place(outer_, shape); position && outer_ != first_)
    positions.push_back(*position);
  for (const auto& [input, position] : phase_inputs_) {
    if (input == shape) positions.push_back(position);
  }
  return positions;
}

bool Space::covers_once(const Position& position, const Shape& shape) {
  return overhang(position, shape) != 0 || indices.is_one_to_one(position, shape);
}

AxisMask Space::overhang(const Position& position, const Shape& shape) const {
  return position == first_position_ && shape == first_shape_ ? overhang_ : 0;
}

Position Space::kept_inside(Position position, const Shape& shape) {
  if (overhang_ == 0) return position;
  const VariableSet overhanging =
      indices.variables(without(first_position_, static_cast<AxisMask>(~overhang_)));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if ((indices[position[axis]].variables & overhanging) != 0 &&
        !indices.is_always_within(position[axis], shape[axis]))
      position[axis] = indices.bound(position[axis], Border::clamp, shape[axis]);
  }
  return position;
}

bool Space::can_store(const Position& position, const Shape& shape) {
  const VariableSet variables = indices.variables(position);
  const Loop* row = row_of(variables);
  return variables == (set_of(outer_) | (row == nullptr ? 0 : set_of(*row))) &&
         covers_once(position, shape);
}

bool Space::suits(const RowHint& hint) const {
  const std::int64_t rows = is_partitioned_ ? extent(outer_) : hinted_rows_;
  return hint.count == 0 || rows == 0 || rows == hint.count;
}

void Space::partition(VariableSet outer) {
  if (is_partitioned_) return;
  is_partitioned_ = true;
  Loop row;
  outer_.clear();
  for (const int variable : first_)
    ((outer >> variable & 1) != 0 ? outer_ : row).push_back(variable);
  if (!row.empty()) rows_.push_back(row);
}

void Space::make_outer(VariableSet variables, std::int64_t longest_row) {
  if (is_partitioned_ || extent(set_of(first_) & ~variables) > longest_row) return;
  if (hinted_rows_ != 0 && hinted_rows_ != extent(variables)) return;
  partition(variables);
  longest_row_ = longest_row;
  is_resident_ = true;
}

bool Space::admit(const RoutedProgram& program, TermId phase, std::span<const Read> reads,
                  const Target& target) {
  const auto [use, axes] = program[phase].operation.phase();
  const Shape& input = program.shape(program[phase].inputs[0]);
  const std::vector<std::int64_t> extents = moving_extents(input, axes);
  const std::int64_t length = extent_of(input, axes);

  const std::string_view tag = program[phase].operation.tag();
  if (!inner_.empty()) return false;
  if (use == Phase::Row::whole && !whole_row_kind_.empty() && whole_row_kind_ != tag) return false;

  // Each turn of the outer loop must need one row of the phase, and no two turns the same one.
  const Position row = without(reads[0].position, axes);
  const VariableSet outer = indices.variables(row);
  // With a history, the first and last rows may come up a few times more.
  const bool repeats =
      extent(outer) > element_count(input) / length &&
      !(history_ && std::ranges::count(row, history_->position[history_->axis]) != 0);
  if (repeats || extents_.size() > most_variables) return false;
  if (is_partitioned_ ? outer != set_of(outer_)
                      : hinted_rows_ != 0 && hinted_rows_ != extent(outer))
    return false;

  Space trial;  // the loops as they would be, which replace these only if all goes well
  trial.extents_ = extents_;
  trial.first_ = first_;
  trial.rows_ = rows_;
  trial.is_partitioned_ = is_partitioned_;
  trial.partition(outer);
  for (const TermId source : program[phase].inputs) {
    const std::vector<std::int64_t> own = moving_extents(program.shape(source), axes);
    if (trial.find_row(own) == nullptr) trial.rows_.push_back(trial.add_loop(own));
  }

  bool is_resident = is_resident_ || use == Phase::Row::whole || trial.rows_.size() > 1;
  for (const Read& read : reads) {
    if (without(read.position, axes) != row || indices.reads_data(read.position)) return false;
    if (use == Phase::Row::reduced) is_resident |= (read.context & ~outer) != 0;
    if (use == Phase::Row::in_order) {  // it cannot be read reversed, say
      const int along = trial.find_row(extents)->front();
      if (read.position[std::countr_zero(axes)] != indices.variable(along, length)) return false;
      is_resident |= (read.context & under_scan) != 0;
    }
  }
  const std::int64_t longest =
      std::min(longest_row_, longest_resident_row(target, program[phase], program));
  const auto is_too_long = [&](const Loop& loop) { return trial.extent(loop) > longest; };
  if (is_resident && std::any_of(trial.rows_.begin(), trial.rows_.end(), is_too_long)) return false;

  partition(outer);
  extents_ = trial.extents_;
  rows_ = trial.rows_;
  is_resident_ = is_resident;
  longest_row_ = longest;
  if (use == Phase::Row::whole) whole_row_kind_ = tag;
  phase_inputs_.emplace_back(input, phase_input(program, phase, row));
  return true;
}

bool Space::add_history(History history, const Shape& shape) {
  const int last = static_cast<int>(shape.size()) - 1;
  const VariableSet step = indices[history.position[history.axis]].variables;
  const VariableSet others =
      indices.variables(without(history.position, axis_bit(last) | axis_bit(history.axis)));
  if (history_ || !inner_.empty() || extents_.size() > most_variables || (others & step) != 0 ||
      extent(others) > element_count(shape) / shape[last] / shape[history.axis])
    return false;
  partition(others | step);
  if (set_of(outer_) != (others | step) || set_of({outer_.back()}) != step) return false;

  if (find_row({shape[last]}) == nullptr) rows_.push_back(add_loop({shape[last]}));
  history.position[last] = flat(*find_row({shape[last]}));
  const IndexId newest =
      indices.sum({{flat({&outer_.back(), 1}), 1}, {indices.lag(history.depth), -1}},
                  history.lead + history.depth - 1);
  history.position[history.axis] = indices.bound(newest, Border::clamp, shape[history.axis]);
  history_ = history;
  is_resident_ = true;
  return true;
}

bool Space::nest(const RoutedProgram& program, TermId reduction, std::span<const Read> reads,
                 const Target& target) {
  const AxisMask axes = program[reduction].operation.phase().axes;
  const Shape& input = program.shape(program[reduction].inputs[0]);
  const std::vector<std::int64_t> extents = moving_extents(input, axes);
  const bool has_room = inner_.empty() ? !is_resident_ && extents_.size() <= most_variables
                                       : has_extents(inner_, extents);
  if (rows_.size() != 1 || reads.size() != 1 || !has_room) return false;
  const auto& [position, context] = reads[0];
  const VariableSet both = set_of(outer_) | set_of(rows_[0]);
  if (indices.variables(position) != both || indices.reads_data(position) ||
      extent(both) > program[reduction].size())
    return false;
  if ((context & set_of(inner_)) != 0) {  // as the mean of a window is, by its variance
    if (extent(inner_) > longest_resident_row(target, program[reduction], program)) return false;
    is_resident_ = true;
  }
  if (inner_.empty()) inner_ = add_loop(extents);
  nested_.push_back(reduction);
  return true;
}

Position Space::phase_input(const RoutedProgram& program, TermId phase, Position at, int which) {
  const AxisMask axes = program[phase].operation.phase().axes;
  const Shape& input = program.shape(program[phase].inputs[which]);
  const bool is_nested = std::ranges::count(nested_, phase) != 0;
  auto variable = (is_nested ? inner_ : *find_row(moving_extents(input, axes))).begin();
  for (int axis = 0; axis < std::ssize(input); ++axis) {
    if (has_axis(axes, axis)) at[axis] = indices.variable(*variable++, input[axis]);
  }
  return at;
}

}  // namespace lazuli::graph
