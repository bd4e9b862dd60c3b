#include "codegen/cuda/phases/combining.hpp"

#include <algorithm>

#include "codegen/cuda/phases/fused_sums.hpp"
#include "codegen/cuda/phases/staged_store.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Method = Intake::Method;

/// The low bits of a key, which hold an element's distance from the thread's first in the step.
constexpr int distance_bits = 15;

std::string member_name(std::size_t field) { return text("f", field); }

Exprs members_of(const Expr& object, const AccumulatorPrinter& fields) {
  Exprs members;
  for (std::size_t i = 0; i < fields.types().size(); ++i)
    members.push_back(object.member(member_name(i)));
  return members;
}

bool is_narrow_integer(DType type) { return !graph::is_inexact(type) && itemsize(type) <= 2; }

/// The narrow integer that a value is, or is widened from; otherwise `none`.
ValueId narrow_source(const Kernel& kernel, ValueId id) {
  const Value& value = kernel[id];
  if (is_narrow_integer(value.type)) return id;
  if (!value.is<Map>() || value.as<Map>().op != graph::Op::cast) return none;
  const DType from = kernel[value.operands[0]].type;
  // A negative number that becomes unsigned changes its order, though not its sum.
  const bool keeps_order = graph::is_signed(value.type) || !graph::is_signed(from);
  return is_narrow_integer(from) && graph::is_integer(value.type) && keeps_order ? value.operands[0]
                                                                                 : none;
}

bool takes_greatest(Combiner combiner) {
  return combiner == Combiner::max || combiner == Combiner::argmax;
}

Expr int_extreme(Combiner combiner, const Expr& a, const Expr& b) {
  return Expr(takes_greatest(combiner) ? "lz_most" : "lz_least")(a, b);
}

graph::Accumulator running_accumulator(const RowBuilder& builder, const Value& phase) {
  const std::vector<DType> state = graph::types_of(builder.kernel.as_inputs(phase.state()));
  if (phase.is<Scan>() && builder.is_streamed)
    return carry_of(phase.combiner(), state, builder.schedule.along == 1);
  return accumulator_of(phase.combiner(), state, builder.is_streamed);
}

}  // namespace

Intake choose_intake(const Kernel& kernel, const RowSchedule& schedule, ValueId reduce,
                     bool is_streamed) {
  const Value& phase = kernel[reduce];
  const Combiner combiner = phase.combiner();
  if (const ValueId narrow = narrow_source(kernel, phase.operands[0]); narrow != none) {
    const int step = schedule.along * schedule.layouts.at(kernel.row_in(phase.phase_row())).size();
    if (combiner == Combiner::sum && itemsize(phase.type) == 8) return {Method::int_sum, narrow};
    if ((combiner == Combiner::min || combiner == Combiner::max) && narrow == phase.operands[0])
      return {Method::int_extreme, narrow};
    // A thread with no element keeps a negative key, which an unsigned comparison would let win.
    if ((combiner == Combiner::argmin || combiner == Combiner::argmax) &&
        (narrow == phase.operands[0] || graph::is_signed(kernel[phase.operands[0]].type)) &&
        kernel[phase.operands[1]].is<Coordinate>() && step <= 1 << distance_bits)
      return {Method::int_keys, narrow};
  }
  const std::vector<DType> state = graph::types_of(kernel.as_inputs(phase.operands));
  const graph::Accumulator running = accumulator_of(combiner, state, is_streamed);
  const bool is_cheap = graph::types_of(running.empty) == state || !running.settle.empty();
  return {is_cheap ? Method::direct : Method::batched};
}

CombiningPhase::CombiningPhase(RowBuilder& builder, ValueId id)
    : builder_(builder),
      id_(id),
      phase_(builder.kernel[id]),
      running_(builder.printer, running_accumulator(builder, phase_)),
      plain_(builder.kernel, builder.printer, phase_.combiner(), phase_.state(), false),
      running_type_(declare_struct("state", running_)),
      states_(builder.out().array(running_type_, builder.printer.name(id),
                                  builder.schedule.rows_in_thread)) {
  builder.for_each_row(builder.out(),
                       [&](Block& out, const Expr& lane) { running_.clear(out, own(lane)); });
  const ValueIds seed(phase_.operands.begin() + std::ssize(phase_.state()), phase_.operands.end());
  if (seed.empty()) return;
  const auto take_seed = [&](Block& out, const Element& element) {
    running_.append(out, own(builder.row_lane(element)), element.values);
  };
  builder.sweeps.run(builder.sweep_over(outer_axis), {{seed, take_seed}});
}

Exprs CombiningPhase::own(const Expr& lane) const { return members_of(states_[lane], running_); }

ValueIds CombiningPhase::live_fields() const {
  ValueIds fields = builder_.kernel.live<Field>();
  std::erase_if(fields, [this](ValueId id) { return builder_.kernel[id].operands[0] != id_; });
  return fields;
}

Expr CombiningPhase::declare_struct(std::string_view stem, const AccumulatorPrinter& fields) {
  std::vector<Declaration> members;
  for (const DType type : fields.types())
    members.push_back({type_of(type), member_name(members.size())});
  return builder_.out().structure(builder_.printer.new_name(stem), members);
}

Expr CombiningPhase::declare_merge(const Expr& type, const AccumulatorPrinter& fields,
                                   bool is_loose) {
  const Expr earlier("x"), later("y");
  const Exprs own = members_of(earlier, fields), other = members_of(later, fields);
  Block body;
  is_loose ? fields.append_loosely(body, own, other) : fields.merge(body, own, other);
  body.give(earlier);
  return builder_.out().lambda(builder_.printer.new_name("merge"),
                               {{type, earlier.code()}, {type, later.code()}}, std::move(body));
}

Expr CombiningPhase::declare_settle(const Expr& type) {
  const Expr state("x");
  Block body;
  plain_.settle(body, members_of(state, plain_));
  body.give(state);
  return builder_.out().lambda(builder_.printer.new_name("settle"), {{type, state.code()}},
                               std::move(body));
}

/// How many elements of its row the thread has met in this step, before this one.
Expr CombiningPhase::place_in_step(const Element& element) const {
  return builder_.schedule.rows_in_thread > 1 ? element.group : element.index;
}

/// Appends each element to its row's accumulator, which is one of `states`.
Sink CombiningPhase::appending(const AccumulatorPrinter& fields, const Expr& states) {
  const auto of_row = [this, &fields, states](const Element& element) {
    return members_of(states[builder_.row_lane(element)], fields);
  };
  if (info(phase_.combiner()).fuses_products) {
    const FusedSums sums(builder_.kernel, id_);
    const auto add = [sums, of_row](Block& out, const Element& element) {
      sums.add(out.when(element.is_valid), of_row(element), element.values);
    };
    return {sums.inputs(), add, true};
  }
  const auto append = [this, &fields, of_row](Block& out, const Element& element) {
    fields.append_nth(out.when(element.is_valid), of_row(element), element.values,
                      place_in_step(element));
  };
  return {phase_.operands, append, true};
}

/// The shared memory through which a row's threads exchange states. Shuffles serve within a warp.
Expr CombiningPhase::borrow_exchange(const AccumulatorPrinter& fields, int per_warp) {
  const RowSchedule& schedule = builder_.schedule;
  std::size_t widest = 0;
  for (const DType type : fields.types()) widest = std::max(widest, itemsize(type));
  int states =
      schedule.can_shuffle() ? schedule.threads() / gpu::warp * per_warp : schedule.threads();
  if (schedule.along <= (schedule.can_shuffle() ? gpu::warp : 1)) states = 0;
  return builder_.borrow_shared(static_cast<std::size_t>(states) * widest * fields.types().size());
}

/// An `int` for each of the thread's rows.
Expr CombiningPhase::declare_int(const std::function<Expr(const Expr& lane)>& initial) {
  const Expr ints = builder_.out().array(int_type(), builder_.printer.new_name("step"),
                                         builder_.schedule.rows_in_thread);
  builder_.for_each_row(
      builder_.out(), [&](Block& out, const Expr& lane) { out.assign(ints[lane], initial(lane)); });
  return ints;
}

Sink CombiningPhase::batched_step(Block& afterwards) {
  const Expr type = declare_struct("batch", plain_);
  const Expr batches = builder_.out().array(type, builder_.printer.new_name("step"),
                                            builder_.schedule.rows_in_thread);
  const auto batch = [this, batches](const Expr& lane) {
    return members_of(batches[lane], plain_);
  };
  builder_.for_each_row(builder_.out(),
                        [&](Block& out, const Expr& lane) { plain_.clear(out, batch(lane)); });
  builder_.for_each_row(afterwards, [&](Block& out, const Expr& lane) {
    running_.append(out, own(lane), batch(lane));
  });
  return appending(plain_, batches);
}

Sink CombiningPhase::int_step(const Intake& intake, Block& afterwards) {
  const bool is_sum = intake.method == Method::int_sum;
  const Expr ints = declare_int([&](const Expr& lane) { return is_sum ? 0 : own(lane)[0]; });
  builder_.for_each_row(afterwards, [&](Block& out, const Expr& lane) {
    is_sum ? running_.append(out, own(lane), {ints[lane]}) : out.assign(own(lane)[0], ints[lane]);
  });
  const auto take = [this, ints, is_sum](Block& out, const Element& element) {
    const Expr held = ints[builder_.row_lane(element)];
    const Expr value = cast(int_type(), element.values[0]);
    out.when(element.is_valid)
        .assign(held, is_sum ? held + value : int_extreme(phase_.combiner(), held, value));
  };
  return {{intake.narrow}, take, true};
}

Sink CombiningPhase::key_step(const Intake& intake, const Sweep& sweep, Block& afterwards) {
  constexpr int mask = (1 << distance_bits) - 1;
  const bool is_max = takes_greatest(phase_.combiner());
  // Of equal values the earlier must win, so for argmax distances count down.
  const int flip = is_max ? mask : 0;
  const int width = builder_.schedule.layouts.at(sweep.axis).width;
  const Expr keys =
      declare_int([&](const Expr& /*lane*/) { return is_max ? Expr(-INT32_MAX) - 1 : INT32_MAX; });
  builder_.for_each_row(afterwards, [&](Block& out, const Expr& lane) {
    const Expr position =
        builder_.step_start + builder_.along * width + ((keys[lane] & mask) ^ flip);
    running_.append(out, own(lane), {keys[lane] >> distance_bits, position});
  });
  const auto take = [this, keys, width, flip](Block& out, const Element& element) {
    const Expr held = keys[builder_.row_lane(element)];
    const Expr distance =
        element.group * (builder_.schedule.along * width) + (width > 1 ? element.lane : 0);
    const Expr key = element.values[0] * (mask + 1) + (distance ^ flip);
    out.when(element.is_valid).assign(held, int_extreme(phase_.combiner(), held, key));
  };
  return {{intake.narrow}, take, true};
}

Sink CombiningPhase::scan_step(const Sweep& sweep, Block& afterwards) {
  const Expr type = declare_struct("element", plain_);
  scanned_ = builder_.out().array(type, builder_.printer.new_name("scanned"), sweep.layout.size());
  if (builder_.schedule.along == 1) {
    return {phase_.state(), [this](Block& out, const Element& element) {
              const Exprs carry = own(builder_.row_lane(element));
              running_.append_nth(out, carry, element.values, place_in_step(element));
              assign_each(out, members_of(scanned_[element.index], plain_),
                          running_.result(out, carry));
            }};
  }
  const Expr merge = declare_merge(type, plain_, plain_.is_loose());
  const Expr settle = declare_settle(type);
  const Expr scan_row = Expr("lz_scan_row")
                            .of(builder_.rows, sweep.layout.groups, sweep.layout.width,
                                is_monotone(phase_.combiner(), phase_.type));
  const Expr total = afterwards.let(
      type, builder_.printer.new_name("total"),
      scan_row(scanned_, merge, settle, borrow_exchange(plain_, sweep.layout.groups)));
  if (builder_.is_streamed) {
    running_.settle(afterwards, own(0));
    const Loop each = afterwards.unrolled("e", sweep.layout.size());
    const Expr copy = each.body.variable(running_type_, builder_.printer.new_name("carry"));
    const Exprs carry = members_of(copy, running_),
                prefix = members_of(scanned_[each.index], plain_);
    each.body.assign(copy, states_[0]);
    running_.append_loosely(each.body, carry, prefix);
    assign_each(each.body, prefix, running_.result(each.body, carry));
    running_.append_loosely(afterwards, own(0), members_of(total, plain_));
  }
  return {phase_.state(), [this](Block& out, const Element& element) {
            assign_each(out, members_of(scanned_[element.index], plain_), element.values);
          }};
}

Sink CombiningPhase::step(const Sweep& sweep, Block& afterwards) {
  if (phase_.is<Scan>()) return scan_step(sweep, afterwards);
  const Intake& intake = builder_.schedule.intakes.at(id_);
  switch (intake.method) {
    case Method::direct:
      return appending(running_, states_);
    case Method::batched:
      return batched_step(afterwards);
    case Method::int_sum:
    case Method::int_extreme:
      return int_step(intake, afterwards);
    case Method::int_keys:
      return key_step(intake, sweep, afterwards);
  }
  LAZULI_UNREACHABLE();
}

void CombiningPhase::end_step() {
  if (!phase_.is<Scan>()) return;
  for (const ValueId id : live_fields()) {
    const std::string member = member_name(builder_.kernel[id].as<Field>().position);
    builder_.sweeps.known[id] = {scanned_, Held::Per::element, member};
  }
}

void CombiningPhase::finish() {
  if (!phase_.is<Reduce>()) return;
  const int rows = builder_.schedule.rows_in_thread;
  const Expr merge = declare_merge(running_type_, running_, false);
  std::map<int, Expr> results;  // by field
  for (const ValueId id : live_fields()) {
    Expr& array = results[builder_.kernel[id].as<Field>().position];
    if (array.empty())
      array = builder_.out().array(builder_.printer.type(id), builder_.printer.name(id), rows);
    builder_.sweeps.known[id] = rows > 1 ? Held{array, Held::Per::lane} : Held{array[0]};
  }
  builder_.for_each_row(builder_.out(), [&](Block& out, const Expr& lane) {
    running_.settle(out, own(lane));
    out.assign(states_[lane],
               Expr("lz_reduce_row")
                   .of(builder_.rows)(states_[lane], merge, borrow_exchange(running_, 1)));
    const Exprs state = running_.result(out, own(lane));
    for (const auto& [field, array] : results) out.assign(array[lane], state[field]);
  });
}

void print_step(RowBuilder& builder, const RowLoop& loop, CombiningPhases& phases) {
  const Sweep sweep = builder.sweep_over(loop.row);
  std::vector<Sink> sinks;
  Block afterwards;
  for (const ValueId id : loop.phases) sinks.push_back(phases.at(id).step(sweep, afterwards));
  std::vector<Store> direct;
  for (const Store& store : loop.stores) {
    if (builder.schedule.staged.contains(store.pointer)) {
      stage_store(builder, store, sweep, sinks, afterwards);
    } else {
      direct.push_back(store);
    }
  }
  builder.sweeps.run(sweep, sinks, direct);
  builder.out().splice(afterwards);
  for (const ValueId id : loop.phases) phases.at(id).end_step();
}

}  // namespace lazuli::codegen::cuda
