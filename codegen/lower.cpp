// From a task of the plan to the kernel IR. The task's loop variables become digits of the flat
// coordinates, and neighbouring digits merge wherever an index steps evenly across them.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>

#include "codegen/kernel.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/base/overloaded.hpp"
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
using Loop = graph::Space::Loop;
using Form = IndexExpr::Form;

class Lowering {
 public:
  Lowering(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
           const graph::Target& target)
      : plan_(plan),
        program_(plan.program),
        stage_(stage),
        task_(std::move(task)),
        space_(task_.space),
        indices_(space_.indices),
        outer_(space_.outer()),
        rows_(space_.rows()) {
    kernel_.outer = space_.extent(outer_);
    kernel_.is_resident = space_.is_resident();
    kernel_.index_type = target.gpu && fits_32_bits() ? int32 : int64;
    if (task_.batch_loop != graph::BatchLoop::unbatched) {
      const Loop& loop = task_.batch_loop == graph::BatchLoop::outer ? outer_ : rows_[0];
      kernel_.batching = {task_.batch_loop, space_.extent(loop) / stage.batch, stage.sub_batch,
                          stage.turns()};
    } else if (!rows_.empty() && !kernel_.is_resident) {
      follow_memory_order();
    }
  }

  Kernel run() {
    for (const graph::Access& store : task_.stores) add_store(store);
    return std::move(kernel_);
  }

 private:
  /// With room for a doubled extent and for the overshoot of the last block.
  bool fits_32_bits() const {
    const auto fits = [this](TermId id) { return program_[id].size() < (1 << 30); };
    return std::all_of(task_.terms.begin(), task_.terms.end(), [&](TermId id) {
      const auto& inputs = program_[id].inputs;
      return fits(id) && std::all_of(inputs.begin(), inputs.end(), fits);
    });
  }

  /// A reduction may visit its elements in any fixed order, so it takes that of its largest input.
  void follow_memory_order() {
    const auto largest = std::max_element(task_.loads.begin(), task_.loads.end(),
                                          [this](const auto& a, const auto& b) {
                                            return space_.extent(indices_.variables(a.position)) <
                                                   space_.extent(indices_.variables(b.position));
                                          });
    if (largest == task_.loads.end()) return;
    std::map<int, std::int64_t> strides = factors_of(address_of(*largest)).first;
    const auto sort = [&](Loop& loop) {
      if (!std::all_of(loop.begin(), loop.end(),
                       [&](int variable) { return strides[variable] != 0; }))
        return;
      std::stable_sort(loop.begin(), loop.end(),
                       [&](int a, int b) { return std::abs(strides[a]) > std::abs(strides[b]); });
    };
    sort(outer_);
    const bool counts_positions =
        std::any_of(task_.terms.begin(), task_.terms.end(), [this](TermId id) {
          const graph::Operation& operation = program_[id].operation;
          return operation.is<kind::Reduce>() &&
                 info(operation.as<kind::Reduce>().combiner).takes_position;
        });
    if (!counts_positions) sort(rows_[0]);
  }

  IndexId address_of(const graph::Access& access) {
    return indices_.offset(access.position, program_.shape(access.term));
  }

  /// The factors of a sum's variables, and its other parts.
  std::pair<std::map<int, std::int64_t>, IndexExpr::Parts> factors_of(IndexId id) const {
    std::map<int, std::int64_t> variables;
    IndexExpr::Parts others;
    for (const auto& [part, factor] : indices_.as_sum(id).parts) {
      if (indices_[part].form == Form::variable) {
        variables[indices_[part].subject] = factor;
      } else {
        others.emplace_back(part, factor);
      }
    }
    return {variables, others};
  }

  ValueId arithmetic(Code code, ValueId operand, std::int64_t number) {
    const auto [entry, is_new] = quotients_.try_emplace({code, operand, number}, none);
    if (is_new)
      entry->second = kernel_.add(
          {.code = code, .type = kernel_.index_type, .operands = {operand}, .number = number});
    return entry->second;
  }

  void add_digits(const Loop& loop, std::int64_t row, std::map<int, std::int64_t>& strides,
                  std::vector<ValueId>& operands, std::vector<std::int64_t>& factors) {
    std::int64_t inner = 1;
    for (auto variable = loop.rbegin(); variable != loop.rend();) {
      const std::int64_t stride = strides[*variable];
      std::int64_t extent = 1;
      for (; variable != loop.rend() && strides[*variable] == stride * extent; ++variable)
        extent *= space_.extent(*variable);
      if (stride != 0) {
        ValueId digit = kernel_.coordinate(row);
        if (inner > 1) digit = arithmetic(Code::divide, digit, inner);
        if (variable != loop.rend()) digit = arithmetic(Code::modulo, digit, extent);
        operands.push_back(digit);
        factors.push_back(stride);
      }
      inner *= extent;
    }
  }

  ValueId lower_sum(IndexId id) {
    auto [strides, others] = factors_of(id);
    std::vector<ValueId> operands;
    std::vector<std::int64_t> factors;
    graph::Offset offset{.constant = indices_.as_sum(id).number};
    add_digits(outer_, 0, strides, operands, factors);
    for (const Loop& row : rows_) add_digits(row, space_.extent(row), strides, operands, factors);
    for (const auto& [part, factor] : others) {
      if (indices_[part].form == Form::start) {
        offset.parts.push_back({indices_[part].subject, indices_[part].axis, factor});
      } else {
        operands.push_back(index(part));
        factors.push_back(factor);
      }
    }
    return kernel_.sum(operands, factors, offset);
  }

  ValueId lower_index(IndexId id) {
    const IndexExpr expr = indices_[id];
    Value value{.code = Code::bound,
                .type = kernel_.index_type,
                .op = graph::code(expr.rule),
                .number = expr.number};
    switch (expr.form) {
      case Form::divide:
        return arithmetic(Code::divide, index(expr.subject), expr.number);
      case Form::modulo:
        return arithmetic(Code::modulo, index(expr.subject), expr.number);
      case Form::bound:
        value.operands = {index(expr.subject)};
        return kernel_.add(value);
      case Form::loaded:
        value.code = Code::to_index;
        value.operands = {read(expr.subject, expr.position)};
        return kernel_.add(value);
      default:
        return lower_sum(id);
    }
  }

  ValueId index(IndexId id) {
    if (const auto known = lowered_indices_.find(id); known != lowered_indices_.end())
      return known->second;
    const ValueId value = lower_index(id);
    return lowered_indices_[id] = value;
  }

  int port(TermId id) {
    const auto [entry, is_new] = ports_.try_emplace(id, static_cast<int>(kernel_.ports.size()));
    if (!is_new) return entry->second;
    const graph::Buffer& buffer = plan_.buffers[plan_.buffer_of(id)];
    const Term& owner = program_[plan_.owner[id]];
    bool is_aligned = buffer.member_bytes * static_cast<std::size_t>(stage_.sub_batch) % 16 == 0;
    if (buffer.place == graph::Buffer::Place::external) is_aligned = false;
    if (owner.reason == graph::Reason::input) is_aligned = (owner.marks & graph::aligned) != 0;
    kernel_.ports.push_back({.type = program_.dtype(id),
                             .buffer = plan_.buffer_of(id),
                             .count = program_[id].size(),
                             .is_aligned = is_aligned});
    return entry->second;
  }

  ValueId apply(Op op, DType type, const std::vector<ValueId>& operands) {
    const bool is_move = op == Op::copy || op == Op::cast;
    if (is_move && kernel_[operands[0]].type == type) return operands[0];
    return kernel_.add(
        {.code = Code::map, .type = type, .op = graph::code(op), .operands = operands});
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
    ValueId is_inside = none;
    for (int axis = 0; axis < term.operation.rank(); ++axis) {
      if (!graph::has_axis(region.started, axis)) continue;
      const ValueId matches = apply(Op::equal, boolean, {index(at[axis]), index(back[axis])});
      is_inside = is_inside == none ? matches : apply(Op::bit_and, boolean, {is_inside, matches});
    }
    const ValueId value = read(term.inputs[1], inputs[1]);
    if (program_[term.inputs[0]].operation.is<kind::Blank>()) return value;
    return apply(Op::where, term.operation.dtype,
                 {is_inside, value, read(term.inputs[0], inputs[0])});
  }

  Value phase_of(Code code, std::uint8_t op, TermId id, const Position& at) {
    const Term& term = program_[id];
    return {
        .code = code,
        .type = term.operation.dtype,
        .op = op,
        .operands = {read(term.inputs[0], space_.phase_input(program_, id, at))},
        .number = graph::extent_of(program_.shape(term.inputs[0]), term.operation.phase().axes)};
  }

  ValueId lower_reduce(const kind::Reduce& reduce, TermId id, const Position& at) {
    Value phase = phase_of(Code::reduce, graph::code(reduce.combiner), id, at);
    if (info(reduce.combiner).takes_position) {
      phase.type = kernel_.index_type;
      phase.operands.push_back(kernel_.coordinate(phase.number));
    }
    return apply(Op::cast, program_.dtype(id), {kernel_.add(phase)});
  }

  ValueId lower_fft(const kind::Fft& fft, TermId id, const Position& at) {
    Value phase = phase_of(Code::fft, graph::code(fft.op), id, at);
    const int axis = std::countr_zero(fft.axes);
    phase.length = std::max(phase.number, program_.shape(id)[axis]);
    const auto [transform, is_new] = transforms_.try_emplace(id, none);
    if (is_new) transform->second = kernel_.add(phase);
    return kernel_.add({.code = Code::bin,
                        .type = program_.dtype(id),
                        .operands = {transform->second, index(at[axis])}});
  }

  ValueId lower_map(Op op, TermId id, const Position& at) {
    const Term& term = program_[id];
    const std::vector<Position> inputs = graph::input_positions(indices_, program_, id, at);
    std::vector<ValueId> operands;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      operands.push_back(read(term.inputs[i], inputs[i]));
    return apply_rounding(op, term.operation.dtype, operands);
  }

  ValueId lower_draw(graph::RandomOp op, TermId id, const Position& at) {
    const Term& term = program_[id];
    return kernel_.add({.code = Code::draw,
                        .type = term.operation.dtype,
                        .op = graph::code(op),
                        .operands = {index(address_of({id, at}))},
                        .port = term.inputs.empty() ? none : port(term.inputs[0]),
                        .entry = term.origin});
  }

  ValueId row_of(TermId matrix, IndexId row) {
    return kernel_.add({.code = Code::vector,
                        .type = program_.dtype(matrix),
                        .operands = {index(address_of({matrix, {row}}))},
                        .number = program_.shape(matrix)[1],
                        .port = port(matrix)});
  }

  ValueId compute(TermId id, const Position& at) {
    const Term& term = program_[id];
    const DType type = term.operation.dtype;
    const auto first_input = [&] {
      return read(term.inputs[0], graph::input_positions(indices_, program_, id, at)[0]);
    };
    return graph::match(
        term.operation.kind,
        [&](const kind::Scalar&) {
          return kernel_.add(
              {.code = Code::scalar, .type = type, .entry = term.origin, .values = term.values});
        },
        [&](const kind::Blank&) { return kernel_.add({.code = Code::scalar, .type = type}); },
        [&](const kind::Iota&) { return apply(Op::cast, int64, {index(at[0])}); },
        [&](const kind::Map& map) { return lower_map(map.op, id, at); },
        [&](const kind::Strided&) { return first_input(); },
        [&](const kind::Reshape&) { return first_input(); },
        [&](const kind::Extend&) { return first_input(); },
        [&](const kind::Gather&) { return first_input(); },
        [&](const kind::Update& update) { return lower_update(update.region, id, at); },
        [&](const kind::Reduce& reduce) { return lower_reduce(reduce, id, at); },
        [&](const kind::Scan& scan) {
          return kernel_.add(phase_of(Code::scan, graph::code(scan.combiner), id, at));
        },
        [&](const kind::Fft& fft) { return lower_fft(fft, id, at); },
        [&](const kind::Dot&) {
          return kernel_.add(
              {.code = Code::dot,
               .type = type,
               .operands = {row_of(term.inputs[0], at[0]), row_of(term.inputs[1], at[1])}});
        },
        [&](const kind::Random& draw) { return lower_draw(draw.op, id, at); },
        [&](const kind::NormalsFromWords&) {
          return lower_draw(graph::RandomOp::normal64, id, at);
        },
        [](const kind::Buffer&) -> ValueId { LAZULI_UNREACHABLE(); },
        [](const graph::IsNeverInlined auto&) -> ValueId { LAZULI_UNREACHABLE(); });
  }

  ValueId read(TermId id, const Position& at) {
    if (const auto known = lowered_.find({id, at}); known != lowered_.end()) return known->second;
    const Term& term = program_[id];
    const bool is_own = std::any_of(task_.stores.begin(), task_.stores.end(),
                                    [&](const auto& store) { return store.term == id; });
    const bool is_load =
        term.is_stored() && !is_own && term.operation.fusion() != graph::Fusion::reshape;
    const ValueId value = is_load ? kernel_.add({.code = Code::load,
                                                 .type = term.operation.dtype,
                                                 .operands = {index(address_of({id, at}))},
                                                 .port = port(id)})
                                  : compute(id, at);
    return lowered_[{id, at}] = value;
  }

  void add_store(const graph::Access& store) {
    const Term& term = program_[store.term];
    const Loop* loop = space_.row_of(indices_.variables(store.position));
    const std::int64_t row = loop == nullptr ? 0 : space_.extent(*loop);
    if (const auto* fold = std::get_if<kind::Fold>(&term.operation.kind)) {
      kernel_.fold = {.rows = fold->rows, .group = fold->group, .groups = term.operation.shape[1]};
      const ValueId value = read(term.inputs[0], store.position);
      kernel_.stores.push_back({port(store.term), none, value, row});
      return;
    }
    const auto* patch = std::get_if<kind::Patch>(&term.operation.kind);
    const ValueId value = read(patch != nullptr ? term.inputs[1] : store.term, store.position);
    const Position position =
        patch != nullptr
            ? patch->region.position_in_base({indices_, program_, term, store.position})
            : store.position;
    kernel_.stores.push_back(
        {port(store.term), index(address_of({store.term, position})), value, row});
  }

  const graph::Plan& plan_;
  const graph::RoutedProgram& program_;
  const graph::Stage& stage_;
  graph::Task task_;
  graph::Space& space_;
  graph::IndexTable& indices_;
  Loop outer_;
  std::vector<Loop> rows_;
  Kernel kernel_;
  std::map<std::pair<TermId, Position>, ValueId> lowered_;
  std::map<IndexId, ValueId> lowered_indices_;
  std::map<std::tuple<Code, ValueId, std::int64_t>, ValueId> quotients_;
  std::map<TermId, ValueId> transforms_;
  std::map<TermId, int> ports_;
};

}  // namespace

Kernel lower(const graph::Plan& plan, const graph::Stage& stage, graph::Task task,
             const graph::Target& target) {
  return Lowering(plan, stage, std::move(task), target).run();
}

}  // namespace lazuli::codegen
