#include "codegen/passes/lower.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "graph/base/check.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/lazy/tape.hpp"
#include "graph/plan/reads.hpp"

namespace lazuli::codegen {
namespace {

using graph::IndexExpr;
using graph::IndexId;
using graph::Op;
using graph::Position;
using Term = graph::RoutedTerm;
using graph::TermId;
namespace kind = graph::kind;
using Form = IndexExpr::Form;

/// With room for a doubled extent and for the overshoot of the last block.
constexpr std::int64_t most_narrow_index = 1 << 30;

class Lowering {
 public:
  Lowering(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
           const graph::Target& target, std::optional<DType> index_type)
      : plan_(plan),
        program_(plan.program),
        stage_(stage),
        task_(std::move(task)),
        space_(task_.space),
        indices_(space_.indices),
        kernel_(nest_.kernel),
        is_for_gpu_(target.gpu) {
    kernel_.is_resident = space_.is_resident();
    kernel_.index_type = index_type.value_or(target.gpu && fits_32_bits() ? int32 : int64);
    nest_.outer = add_axes(space_.outer(), Axis::Role::outer);
    add_rows();
    if (task_.batch_loop != graph::BatchLoop::unbatched) {
      const AxisSet axes = kernel_.axes_with(
          task_.batch_loop == graph::BatchLoop::outer ? Axis::Role::outer : Axis::Role::row);
      kernel_.batching = {axes, kernel_.extent_of(axes) / stage.batch, stage.sub_batch,
                          stage.turns()};
    }
  }

  LoopNest run_in_interior() {
    interior_.emplace(space_);
    return run();
  }

  LoopNest run() {
    if (task_.wavefront) {
      add_levels(*task_.wavefront);
    } else {
      for (const graph::Access& store : task_.stores) add_store(store);
    }
    if (kernel_.batching.axes == 0 && !nest_.rows.empty() && !kernel_.is_resident)
      follow_memory_order();
    nest_.fits_32_bits_unmerged = fits_32_bits_unmerged();
    return std::move(nest_);
  }

 private:
  bool fits_32_bits() const {
    const auto fits = [this](TermId id) { return program_[id].size() < most_narrow_index; };
    return std::all_of(task_.terms.begin(), task_.terms.end(), [&](TermId id) {
      const auto& inputs = program_[id].inputs;
      return fits(id) && std::all_of(inputs.begin(), inputs.end(), fits);
    });
  }

  /// An index then stays within one axis, one row or one array, unless a reshape divides it.
  bool fits_32_bits_unmerged() const {
    const auto fits = [](std::int64_t extent) { return extent < most_narrow_index; };
    const auto axes_fit = [&](TermId id) { return std::ranges::all_of(program_.shape(id), fits); };
    return kernel_.live<Division>().empty() && std::ranges::all_of(task_.terms, axes_fit) &&
           std::ranges::all_of(kernel_.pointers, fits, &Pointer::count) &&
           fits(space_.extent(space_.inner())) &&
           std::ranges::all_of(space_.rows(),
                               [&](const auto& row) { return fits(space_.extent(row)); });
  }

  std::vector<AxisId> add_axes(const std::vector<int>& variables, Axis::Role role) {
    std::vector<AxisId> axes;
    for (const int variable : variables) {
      const std::string name = graph::text(role == Axis::Role::outer ? "i" : "r", axis_of_.size());
      axes.push_back(axis_of_[variable] = kernel_.add_axis({name, role, space_.extent(variable)}));
    }
    return axes;
  }

  void add_rows() {
    if (space_.inner().empty()) {
      for (const std::vector<int>& row : space_.rows())
        nest_.rows.push_back(add_axes(row, Axis::Role::row));
      return;
    }
    for (const AxisId axis : add_axes(space_.rows()[0], Axis::Role::outer)) {
      nest_.outer.push_back(axis);
      nest_.across |= set_of(axis);
    }
    nest_.rows.push_back(add_axes(space_.inner(), Axis::Role::row));
  }

  /// The row axes among some loop variables.
  AxisSet row_of(graph::VariableSet variables) const {
    AxisSet row = 0;
    if (const std::vector<int>* loop = space_.row_of(variables)) {
      for (const int variable : *loop) row |= set_of(axis_of_.at(variable));
    }
    return row;
  }

  /// A reduction may visit its elements in any fixed order, so it takes that of its largest input.
  void follow_memory_order() {
    const auto largest = std::max_element(task_.loads.begin(), task_.loads.end(),
                                          [this](const auto& a, const auto& b) {
                                            return space_.extent(indices_.variables(a.position)) <
                                                   space_.extent(indices_.variables(b.position));
                                          });
    if (largest == task_.loads.end()) return;
    std::map<AxisId, std::int64_t> strides;
    for (const auto& [part, factor] : indices_.as_sum(address_of(*largest)).parts) {
      if (indices_[part].form == Form::variable)
        strides[axis_of_.at(indices_[part].subject)] = std::abs(factor);
    }
    const auto sort = [&](std::vector<AxisId>& axes) {
      if (std::ranges::any_of(axes, [&](AxisId axis) { return strides[axis] == 0; })) return;
      std::stable_sort(axes.begin(), axes.end(),
                       [&](AxisId a, AxisId b) { return strides[a] > strides[b]; });
    };
    sort(nest_.outer);
    // Positions must rise as a thread goes, so that the first of equal values wins.
    const auto takes_position = [this](ValueId id) {
      return info(kernel_[id].combiner()).takes_position;
    };
    if (std::ranges::none_of(kernel_.live<Reduce>(), takes_position)) sort(nest_.rows[0]);
  }

  IndexId address_of(const graph::Access& access) {
    return indices_.offset(space_.kept_inside(access.position, program_.shape(access.term)),
                           plan_.shape_in_memory(access.term));
  }

  ValueId lower_sum(const IndexExpr& expr) {
    ValueIds operands;
    Affine sum{{}, {.constant = expr.number}};
    for (const auto& [part, factor] : expr.parts) {
      if (indices_[part].form == Form::start && indices_[part].subject != none) {
        sum.offset.parts.push_back({indices_[part].subject, indices_[part].axis, factor});
      } else {
        operands.push_back(index(part));
        sum.factors.push_back(factor);
      }
    }
    return kernel_.affine(operands, sum);
  }

  ValueId lower_index(IndexId id) {
    const IndexExpr expr = indices_[id];
    switch (expr.form) {
      case Form::variable:
        return kernel_.coordinate(axis_of_.at(expr.subject));
      case Form::start:
        return expr.subject == none ? kernel_.add(Lag{}, kernel_.index_type)
                                    : lower_sum(indices_.as_sum(id));
      case Form::sum:
        return lower_sum(indices_.as_sum(id));
      case Form::divide:
      case Form::modulo:
        return kernel_.divide(index(expr.subject), {expr.number, expr.form == Form::modulo});
      case Form::bound:
        return kernel_.add(Bound{expr.rule, expr.number}, kernel_.index_type,
                           {index(expr.subject)});
      case Form::loaded:
        return kernel_.add(DataIndex{expr.number}, kernel_.index_type,
                           {read(expr.subject, expr.position)});
    }
    LAZULI_UNREACHABLE();
  }

  ValueId index(IndexId id) {
    if (const auto known = lowered_indices_.find(id); known != lowered_indices_.end())
      return known->second;
    const ValueId value = lower_index(id);
    return lowered_indices_[id] = value;
  }

  int pointer(TermId id) {
    const auto [entry, is_new] =
        pointers_.try_emplace(id, static_cast<int>(kernel_.pointers.size()));
    if (!is_new) return entry->second;
    const graph::Buffer& buffer = plan_.buffers[plan_.buffer_of(id)];
    const Term& owner = program_[plan_.owner[id]];
    bool is_aligned = buffer.member_bytes * static_cast<std::size_t>(stage_.sub_batch) % 16 == 0;
    if (buffer.place == graph::Buffer::Place::external) is_aligned = owner.has(graph::aligned);
    if (owner.reason == graph::Reason::input) is_aligned = owner.has(graph::aligned);
    kernel_.pointers.push_back({.type = program_.dtype(id),
                                .buffer = plan_.buffer_of(id),
                                .count = graph::element_count(plan_.shape_in_memory(id)),
                                .is_aligned = is_aligned});
    return entry->second;
  }

  ValueId apply(Op op, DType type, const std::vector<ValueId>& operands) {
    const bool is_move = op == Op::copy || op == Op::cast;
    if (is_move && kernel_[operands[0]].type == type) return operands[0];
    if (is_for_gpu_ && type == float32 && (op == Op::sin || op == Op::cos)) {
      const auto [point, is_new] = circle_points_.try_emplace(operands[0]);
      if (is_new) point->second = kernel_.add(Map{Op::cis}, complex64, operands);
      return kernel_.add(Map{op == Op::sin ? Op::imag : Op::real}, type, {point->second});
    }
    return kernel_.add(Map{op}, type, operands);
  }

  /// Half types are computed in float32 and rounded after every op.
  ValueId apply_rounding(Op op, DType type, std::vector<ValueId> operands) {
    if (op == Op::copy || op == Op::cast || op == Op::where) return apply(op, type, operands);
    for (ValueId& operand : operands) {
      if (graph::is_half(kernel_[operand].type)) operand = apply(Op::cast, float32, {operand});
    }
    return apply(Op::cast, type, {apply(op, graph::is_half(type) ? float32 : type, operands)});
  }

  ValueId lower_update(const kind::Region& region, TermId id, const Position& at) {
    const Term& term = program_[id];
    const std::vector<Position> inputs = graph::input_positions(indices_, program_, id, at);
    const Position back = region.position_in_base({indices_, program_, term, inputs[1]});
    const bool has_base = !program_[term.inputs[0]].operation.is<kind::Blank>();
    ValueId is_inside = none;
    for (int axis = 0; axis < term.operation.rank(); ++axis) {
      if (!graph::has_axis(region.started, axis)) continue;
      if (const auto inside =
              interior_ ? interior_->zeros(indices_.sum({{at[axis], 1}, {back[axis], -1}}))
                        : std::nullopt) {
        if (graph::EdgeSamples::has_interior(*inside) || !has_base) continue;
        return read(term.inputs[0], inputs[0]);
      }
      const ValueId matches = apply(Op::equal, boolean, {index(at[axis]), index(back[axis])});
      is_inside = is_inside == none ? matches : apply(Op::bit_and, boolean, {is_inside, matches});
    }
    const ValueId value = read(term.inputs[1], inputs[1]);
    if (!has_base || is_inside == none) return value;
    return apply(Op::where, term.operation.dtype,
                 {is_inside, value, read(term.inputs[0], inputs[0])});
  }

  ValueIds operands_of(TermId id, const Position& at) {
    const Term& term = program_[id];
    const std::vector<Position> inputs = graph::input_positions(indices_, program_, id, at);
    std::vector<ValueId> operands;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      operands.push_back(read(term.inputs[i], inputs[i]));
    return operands;
  }

  ValueId lower_draw(graph::RandomOp op, TermId id, const Position& at) {
    const Term& term = program_[id];
    const ValueId position = index(address_of({id, at}));
    const Draw draw{op, term.origin, term.inputs.empty() ? none : pointer(term.inputs[0])};
    return kernel_.add(draw, term.operation.dtype, {position});
  }

  /// A reduction or a scan, between the formulas that start and finish its states.
  template <class Phase>
  ValueId lower_combining(TermId id, const Position& at, Combiner combiner) {
    const graph::AxisMask axes = program_[id].operation.phase().axes;
    const TermId source = program_[id].inputs[0];
    const Position input = space_.phase_input(program_, id, at);
    if (!is_for_gpu_) combiner = on_cpu(combiner, program_.dtype(source));
    const graph::CombinerInfo& rules = info(combiner);
    ValueIds element{read(source, input)};
    if (rules.takes_position) {
      IndexId position = 0;
      for (int axis = 0; axis < std::ssize(program_.shape(source)); ++axis) {
        if (graph::has_axis(axes, axis))
          position = indices_.sum({{position, program_.shape(source)[axis]}, {input[axis], 1}});
      }
      element.push_back(index(position));
    }
    const ValueIds state = kernel_.apply(rules.start(kernel_.as_inputs(element)), element);
    const Phase phase{combiner, row_of(indices_.variables(input))};
    ValueIds fields = kernel_.fields_of(kernel_.add(phase, kernel_[state[0]].type, state));
    if (rules.takes_count)
      fields.push_back(
          kernel_.add(Scalar{none, {graph::extent_of(program_.shape(source), axes)}}, int64));
    const graph::Formula result = rules.finish(kernel_.as_inputs(fields)).as(program_.dtype(id));
    return kernel_.apply({result}, fields)[0];
  }

  ValueId lower_recurrence(const kind::Recurrence& how, TermId id, const Position& at) {
    const Position input = space_.phase_input(program_, id, at);
    ValueIds step;
    for (const TermId source : program_[id].inputs) step.push_back(read(source, input));
    ValueIds& fields = recurrences_[step];
    if (fields.empty()) {
      const Scan scan{Combiner::affine, row_of(indices_.variables(input))};
      fields = kernel_.fields_of(kernel_.add(scan, program_.dtype(id), step));
    }
    return fields[how.order * how.order + how.component];
  }

  ValueId lower_transform(TermId id, const Position& at, graph::FftOp op, int axis) {
    const TermId source = program_[id].inputs[0];
    if (!transforms_.contains(id)) {
      const Position input = space_.phase_input(program_, id, at);
      const Transform transform{op, row_of(indices_.variables(input)),
                                std::max(program_.shape(source)[axis], program_.shape(id)[axis])};
      transforms_[id] = kernel_.add(transform, program_.dtype(id), {read(source, input)});
    }
    return kernel_.add(Bin{}, program_.dtype(id), {transforms_[id], index(at[axis])});
  }

  ValueId lower_elimination(const kind::Eliminate& how, TermId id, const Position& at) {
    const Term& term = program_[id];
    if (!transforms_.contains(id)) {
      const Position input = space_.phase_input(program_, id, at);
      ValueIds operands{read(term.inputs[0], input)};
      if (how.op == graph::SolveOp::solve) {
        const Position side = space_.phase_input(program_, id, at, 1);
        operands.insert(operands.end(), {read(term.inputs[1], side), index(side[how.axis])});
      }
      const Elimination elimination{how.op, row_of(indices_.variables(input)),
                                    static_cast<int>(how.order),
                                    static_cast<int>(term.operation.shape[-1] / how.order)};
      transforms_[id] = kernel_.add(elimination, term.operation.dtype, operands);
    }
    return kernel_.add(Bin{}, term.operation.dtype, {transforms_[id], index(at[how.axis])});
  }

  /// An element of one of the rows that the kernel keeps.
  ValueId lower_recall(const graph::History& history, const Position& at) {
    const graph::Operation& operation = program_[history.term].operation;
    const int step = space_.outer().back();
    if (history_ == none) {
      const History rows{row_of(indices_.variables(history.position)), history.depth,
                         space_.extent(step)};
      history_ = kernel_.add(rows, operation.dtype, {read(history.term, history.position)});
    }
    const IndexId row =
        indices_.sum({{at[history.axis], 1}, {space_.flat({&step, 1}), -1}}, -history.lead);
    const IndexId place = indices_.sum({{row, operation.shape[-1]}, {at[operation.rank() - 1], 1}});
    return kernel_.add(Bin{}, operation.dtype, {history_, index(place)});
  }

  ValueId lower_sort(const kind::Sort& how, TermId id, const Position& at) {
    const Term& term = program_[id];
    if (!transforms_.contains(id)) {
      const Position input = space_.phase_input(program_, id, at);
      const Sorting sorting{how.op, row_of(indices_.variables(input)), how.is_descending,
                            term.operation.shape[how.axis]};
      transforms_[id] = kernel_.add(sorting, term.operation.dtype, {read(term.inputs[0], input)});
    }
    return kernel_.add(Bin{}, term.operation.dtype, {transforms_[id], index(at[how.axis])});
  }

  /// A term's value at one position. Each kind that a kernel can compute has a case here.
  ValueId compute(TermId id, const Position& at) {
    const Term& term = program_[id];
    const DType type = term.operation.dtype;
    const auto first_input = [&] {
      return read(term.inputs[0], graph::input_positions(indices_, program_, id, at)[0]);
    };
    return match(
        term.operation.kind,
        [&](const kind::Scalar&) {
          return kernel_.add(Scalar{term.origin, term.values}, type);
        },
        [&](const kind::Blank&) { return kernel_.add(Scalar{}, type); },
        [&](const kind::Iota&) { return apply(Op::cast, int64, {index(at[0])}); },
        [&](const kind::Map& map) { return apply_rounding(map.op, type, operands_of(id, at)); },
        [&](const kind::UserMap& map) {
          return kernel_.add(Call{map.code}, type, operands_of(id, at));
        },
        [&](const kind::RandomInLoop& draw) {
          return kernel_.add(Draw{draw.op, term.origin}, type,
                             {index(address_of({id, at})), operands_of(id, at)[0]});
        },
        [&](const kind::Strided&) { return first_input(); },
        [&](const kind::Reshape&) { return first_input(); },
        [&](const kind::Extend&) { return first_input(); },
        [&](const kind::Gather&) { return first_input(); },
        [&](const kind::Update& update) { return lower_update(update.region, id, at); },
        [&](const kind::Reduce& reduce) {
          return lower_combining<Reduce>(id, at, reduce.combiner);
        },
        [&](const kind::Scan& scan) { return lower_combining<Scan>(id, at, scan.combiner); },
        [&](const kind::Recurrence& how) { return lower_recurrence(how, id, at); },
        [&](const kind::Fft& fft) {
          return lower_transform(id, at, fft.op, std::countr_zero(fft.axes));
        },
        [&](const kind::Eliminate& how) { return lower_elimination(how, id, at); },
        [&](const kind::Sort& how) { return lower_sort(how, id, at); },
        [&](const kind::Random& draw) { return lower_draw(draw.op, id, at); },
        [&](const kind::NormalsFromWords&) {
          return lower_draw(graph::RandomOp::normal64, id, at);
        },
        [](const kind::Buffer&) -> ValueId { LAZULI_UNREACHABLE(); },
        [](const graph::IsNeverInlined auto&) -> ValueId { LAZULI_UNREACHABLE(); });
  }

  ValueId read(TermId id, const Position& at) {
    if (const auto known = lowered_.find({id, at}); known != lowered_.end()) return known->second;
    if (const auto& history = space_.history();
        history && history->term == id && at != history->position)
      return lowered_[{id, at}] = lower_recall(*history, at);
    if (const int level = task_.wavefront ? task_.wavefront->level_of(id) : none; level != none)
      return lowered_[{id, at}] = lower_neighbour(level, at);
    const Term& term = program_[id];
    const bool is_own = std::any_of(task_.stores.begin(), task_.stores.end(),
                                    [&](const auto& store) { return store.term == id; });
    const bool is_load =
        term.is_stored() && !is_own && term.operation.fusion() != graph::Fusion::reshape;
    if (!is_load) return lowered_[{id, at}] = compute(id, at);
    const ValueId address = index(address_of({id, at}));
    return lowered_[{id, at}] = kernel_.add(Load{pointer(id)}, term.operation.dtype, {address});
  }

  ValueId lower_neighbour(int level, const Position& at) {
    Neighbour neighbour{level};
    ValueIds operands;
    for (const int axis : {0, 1}) {
      operands.push_back(interior_ ? kernel_.coordinate(axis) : index(at[axis]));
      if (!interior_) continue;
      const auto shifts = interior_->shift(at[axis], axis).value();
      neighbour.shift[axis] = static_cast<int>(shifts[graph::EdgeSamples::interior]);
    }
    return kernel_.add(neighbour, kernel_.pointers[level].type, operands);
  }

  /// Each step is a store. One that never reaches memory has a pointer to no elements.
  void add_levels(const graph::Wavefront& wavefront) {
    for (const graph::Wavefront::Level& level : wavefront.levels) {
      if (level.is_input || level.is_stored) {
        pointer(level.term);
      } else {
        kernel_.pointers.push_back({.type = program_.dtype(level.term)});
      }
    }
    const ValueId address = index(address_of(task_.stores[0]));
    for (int level = 0; level < std::ssize(wavefront.levels); ++level) {
      if (wavefront.levels[level].is_input) continue;
      const ValueId value = compute(wavefront.levels[level].term, task_.stores[0].position);
      kernel_.stores.push_back({level, address, value, kernel_.axes_with(Axis::Role::outer)});
    }
  }

  void add_scatter(const kind::ScatterStore& how, const graph::Access& store, AxisSet axes) {
    const Term& term = program_[store.term];
    Position target = store.position;
    target[how.axis] =
        indices_.loaded(term.inputs[1], store.position, term.operation.shape[how.axis]);
    const ValueId address = kernel_.add(
        Masked{}, kernel_.index_type,
        {index(address_of({store.term, target})), read(term.inputs[2], store.position)});
    kernel_.stores.push_back({pointer(store.term),
                              address,
                              read(term.inputs[3], store.position),
                              axes,
                              {},
                              none,
                              how.op});
  }

  void add_store(const graph::Access& store) {
    const Term& term = program_[store.term];
    const AxisSet outer = kernel_.axes_with(Axis::Role::outer) & ~nest_.across;
    const AxisSet row = row_of(indices_.variables(store.position));
    if (const auto* scatter = std::get_if<kind::ScatterStore>(&term.operation.kind))
      return add_scatter(*scatter, store, outer);
    if (const auto* fold = std::get_if<kind::Fold>(&term.operation.kind)) {
      const AxisId part = kernel_.split({outer, fold->rows, fold->group});
      const ValueId value = read(term.inputs[0], store.position);
      const ValueId address =
          kernel_.affine({kernel_.coordinate(part), kernel_.coordinate(std::countr_zero(row))},
                         {{kernel_.extent_of(row), 1}});
      kernel_.stores.push_back({pointer(store.term), address, value, outer | row, fold->combiner});
      return;
    }
    const auto write = [&](TermId value, const Position& position) {
      const ValueId stored = read(value, store.position);
      kernel_.stores.push_back(
          {pointer(store.term), index(address_of({store.term, position})), stored, outer | row});
      kernel_.stores.back().guard = guard_of(position, term.operation.shape);
    };
    if (!term.operation.is<kind::Patch>()) return write(store.term, store.position);
    const auto write_patch = [&](TermId id) {
      const Term& patch = program_[id];
      write(patch.inputs[1], patch.operation.as<kind::Patch>().region.position_in_base(
                                 {indices_, program_, patch, store.position}));
    };
    std::for_each(task_.earlier_patches.rbegin(), task_.earlier_patches.rend(), write_patch);
    write_patch(store.term);
  }

  /// Whether a store is within its array; `none` where it always is.
  ValueId guard_of(const Position& position, const Shape& shape) {
    ValueId all = none;
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (!graph::has_axis(space_.overhang(position, shape), axis)) continue;
      const IndexId inside = space_.kept_inside(position, shape)[axis];
      const ValueId same = apply(Op::equal, boolean, {index(position[axis]), index(inside)});
      all = all == none ? same : apply(Op::bit_and, boolean, {all, same});
    }
    return all;
  }

  const graph::Plan& plan_;
  const graph::RoutedProgram& program_;
  const graph::Stage& stage_;
  graph::Task task_;
  graph::Space& space_;
  graph::IndexTable& indices_;
  LoopNest nest_;
  Kernel& kernel_;
  bool is_for_gpu_;
  std::map<int, AxisId> axis_of_;  // by loop variable
  std::map<std::pair<TermId, Position>, ValueId> lowered_;
  std::map<IndexId, ValueId> lowered_indices_;
  std::map<TermId, ValueId> transforms_;      // and other phases that need a whole row
  std::map<ValueIds, ValueIds> recurrences_;  // the fields of a scan, by its operands
  std::map<ValueId, ValueId> circle_points_;  // by angle: a sine and a cosine share their work
  ValueId history_ = none;
  std::map<TermId, int> pointers_;
  std::optional<graph::EdgeSamples> interior_;  // set if only that is lowered
};

}  // namespace

LoopNest lower(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
               const graph::Target& target, std::optional<DType> index_type) {
  return Lowering(plan, stage, std::move(task), target, index_type).run();
}

LoopNest lower_interior(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
                        const graph::Target& target) {
  return Lowering(plan, stage, std::move(task), target, {}).run_in_interior();
}

}  // namespace lazuli::codegen
