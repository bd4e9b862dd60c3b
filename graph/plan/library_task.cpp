// Describes library calls. A call reads through views wherever its arguments can express them, so
// that a slice or a transpose costs no copy.
#include <algorithm>
#include <bit>
#include <functional>

#include "graph/base/dtypes.hpp"
#include "graph/plan/plan.hpp"
#include "graph/plan/transforms.hpp"
#include "graph/plan/views.hpp"

namespace lazuli::graph {
namespace {

/// An operand as strided memory, once `term` is stored.
struct Layout {
  TermId term;
  PerAxis strides{};
  Offset offset{};
  bool is_conjugated = false;
};

std::optional<Layout> layout_at(IndexTable& indices, const Program& program, TermId term,
                                const Position& position, const Position& axes) {
  const IndexExpr address = indices.as_sum(indices.offset(position, program.shape(term)));
  Layout layout{.term = term, .offset = {.constant = address.number}};
  for (const auto& [id, factor] : address.parts) {
    const IndexExpr& part = indices[id];
    if (part.form == IndexExpr::Form::start) {
      layout.offset.parts.push_back({part.subject, part.axis, factor});
    } else if (part.form == IndexExpr::Form::variable) {
      layout.strides[std::find(axes.begin(), axes.end(), id) - axes.begin()] = factor;
    } else {
      return {};
    }
  }
  return layout;
}

/// The deepest term beneath `operand` whose memory the call could read. The operand itself always
/// does.
Layout deepest_layout(const Program& program, TermId operand,
                      const std::function<bool(const Layout&)>& is_usable) {
  Space space(program.shape(operand), 0);
  const Position axes = space.walks(program.shape(operand)).front();
  Position position = axes;
  Layout best{operand, dense_strides(program.shape(operand))};
  bool is_conjugated = false;
  for (TermId id = operand;;) {
    const Operation& operation = program[id].operation;
    const bool is_conj = operation.kind == Kind::map && operation.as<Op>() == Op::conj;
    const bool is_view = operation.is(ViewOp::strided) || operation.is(ViewOp::reshape);
    if (program[id].is_stored() || !(is_view || is_conj)) return best;
    is_conjugated ^= is_conj && is_complex(operation.dtype);
    position = input_positions(space.indices, program, id, position)[0];
    id = program[id].inputs[0];

    // Storing much more than the call reads would cost more than the copy.
    if (!program[id].is_stored() && program[id].size() > 2 * program[operand].size()) continue;
    std::optional<Layout> layout = layout_at(space.indices, program, id, position, axes);
    if (!layout) continue;
    layout->is_conjugated = is_conjugated;
    if (is_usable(*layout)) best = *layout;
  }
}

/// The one stride that steps through the first `count` axes, if there is one.
std::optional<std::int64_t> joint_stride(const Layout& layout, const Shape& shape, int count) {
  std::optional<std::int64_t> stride;
  std::int64_t inner = 1;
  for (int axis = count - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (!stride) stride = layout.strides[axis];
    if (layout.strides[axis] != *stride * inner) return {};
    inner *= shape[axis];
  }
  return stride.value_or(0);
}

Access dense_operand(const Program& program, TermId operand) {
  const Shape& shape = program.shape(operand);
  const Layout layout = deepest_layout(program, operand, [&](const Layout& candidate) {
    return !candidate.is_conjugated &&
           joint_stride(candidate, shape, static_cast<int>(shape.size())) == 1;
  });
  return {layout.term, {}, layout.offset};
}

std::optional<GemmOperand> as_matrix(const Layout& layout, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  const std::optional<std::int64_t> batch_stride = joint_stride(layout, shape, rank - 2);
  if (!batch_stride || *batch_stride < 0) return {};
  // The pitch of stored rows that lie along axis `along`.
  const auto pitch = [&](int along, int across) -> std::optional<std::int64_t> {
    if (shape[along] > 1 && layout.strides[along] != 1) return {};
    if (shape[across] == 1) return shape[along];
    return layout.strides[across] >= shape[along] ? std::optional(layout.strides[across])
                                                  : std::nullopt;
  };
  using Read = GemmOperand::Read;
  if (const auto plain = pitch(rank - 1, rank - 2); plain && !layout.is_conjugated) {
    return GemmOperand{Read::plain, *plain, *batch_stride};
  }
  if (const auto turned = pitch(rank - 2, rank - 1)) {
    return GemmOperand{layout.is_conjugated ? Read::adjoint : Read::transposed, *turned,
                       *batch_stride};
  }
  return {};
}

GemmCall gemm_call(const Program& program, const Term& term, std::vector<Access>& loads) {
  const Shape& result = term.operation.shape;
  const auto operand = [&](TermId input) {
    const Shape& shape = program.shape(input);
    const Layout layout = deepest_layout(program, input, [&](const Layout& candidate) {
      return as_matrix(candidate, shape).has_value();
    });
    loads.push_back({layout.term, {}, layout.offset});
    return as_matrix(layout, shape).value();
  };
  return {.dtype = term.operation.dtype,
          .batch = term.size() / (result[-2] * result[-1]),
          .m = result[-2],
          .n = result[-1],
          .k = program.shape(term.inputs[0])[-1],
          .a = operand(term.inputs[0]),
          .b = operand(term.inputs[1]),
          .allow_tf32 = term.operation.has(may_use_tf32)};
}

FftCall fft_call(const Program& program, const Term& term) {
  const Transform transform = transform_of(term, program);
  FftCall call{.op = transform.op,
               .precision = real_type(term.operation.dtype),
               .rank = 0,
               .batch = transform.batch(),
               .interleaved = !transform.is_trailing()};
  for (int axis = 0; axis < term.operation.rank(); ++axis) {
    if (has_axis(transform.axes, axis)) call.lengths.at(call.rank++) = transform.shape[axis];
  }
  return call;
}

}  // namespace

Task library_task(const Program& program, TermId id) {
  const Term& term = program[id];
  const Operation& operation = term.operation;
  Task task;
  task.terms = {id};
  task.stores = {{id}};
  if (operation.kind == Kind::gemm) {
    task.call = gemm_call(program, term, task.loads);
    return task;
  }
  for (int i = 0; i < operation.arity; ++i)
    task.loads.push_back(dense_operand(program, term.inputs[i]));
  if (operation.kind == Kind::fft) {
    task.call = fft_call(program, term);
  } else if (operation.kind == Kind::random) {
    task.call = RandomCall{operation.as<RandomOp>(),
                           static_cast<std::int64_t>((byte_count(operation) + 15) / 16)};
  } else {
    task.call = SolverCall{operation.as<SolverOp>(), operation.dtype, operation.steps[0],
                           operation.steps[1], operation.steps[2]};
  }
  return task;
}

}  // namespace lazuli::graph
