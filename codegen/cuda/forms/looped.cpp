#include "codegen/cuda/forms/looped.hpp"

#include "codegen/cuda/forms/resident.hpp"

namespace lazuli::codegen::cuda {
namespace {

/// Memory is not the limit here, so a thread takes one vector at most. A warp turns until its last
/// element stops, so it takes single elements where they stop by themselves, unless a vector would
/// share a Philox block.
Layout choose_layout(const Turns& turns, const graph::Target& target) {
  const Workload work(turns.kernel, target);
  const bool diverges = turns.goes_on != none && turns.kernel[turns.goes_on].axes != 0;
  if (work.outer < 2 * work.one_wave() || (diverges && turns.kernel.live<Draw>().empty()))
    return {};
  return {1, work.vector_width(outer_axis, true)};
}

class LoopedEmitter {
 public:
  /// `phases`, if there are any, prints them for one turn.
  LoopedEmitter(const Turns& turns, KernelBuilder& builder, Sweep sweep,
                std::function<void()> phases = {})
      : turns_(turns),
        kernel_(turns.kernel),
        builder_(builder),
        printer_(builder.printer),
        sweeps_(builder.sweeps),
        sweep_(std::move(sweep)),
        size_(sweep_.layout.size()),
        phases_(std::move(phases)) {}

  void run() {
    load();
    const int group = turns_together();
    const Loop turns = printer_.open_turns(builder_.out(), group);
    builder_.inside(turns.body, [&] { group == 1 ? take_turn() : take_turns(turns.index, group); });
    store(false);
  }

 private:
  void load() {
    std::vector<Sink> sinks;
    std::map<ValueId, Held> held;
    for (const ValueId id : turns_.fixed) {
      if (!kernel_[id].varies(sweep_.axis)) {
        sweeps_.invariant(id);
      } else {
        held[id] = {sweeps_.collect(sweep_, id, "fixed", sinks), Held::Per::element};
      }
    }
    Block& out = builder_.out();
    for (const Carry& carry : turns_.carried) {
      const Expr type = printer_.type(carry.now);
      if (carry.is_single) {
        held[carry.now] = {out.variable(type, printer_.new_name("state"))};
        if (carry.is_read) out.assign(held[carry.now].variable, sweeps_.invariant(carry.now));
      } else {
        held[carry.now] = {carry.is_read ? sweeps_.collect(sweep_, carry.now, "state", sinks)
                                         : out.array(type, printer_.new_name("state"), size_),
                           Held::Per::element};
      }
    }
    sweeps_.run(sweep_, sinks);
    for (const auto& [id, variable] : held) sweeps_.known[id] = variable;
  }

  int turns_together() const {
    if (turns_.ahead.empty() || turns_.goes_on != none || phases_) return 1;
    int bytes = 0, instructions = 0;
    for (const ValueId id : turns_.ahead) bytes += bytes_of(kernel_[id].type);
    for (const ValueId id : kernel_.live()) instructions += kernel_[id].axes != 0 ? 1 : 0;
    if (!kernel_.live<Draw>().empty()) return 1;  // it is bound by arithmetic
    return power_of_two(std::max(1, std::min(2 * tuning::flight_bytes / (bytes * size_),
                                             tuning::most_unrolled / (instructions * size_))),
                        tuning::most_turns_ahead);
  }

  /// Makes the loads of `count` turns, and then takes those of them that there are.
  void take_turns(const Expr& first, int count) {
    const auto for_each_turn = [&](const std::function<void(Block&, const Expr&)>& build) {
      const Loop each = builder_.out().unrolled("ahead", count);
      printer_.set_turn(
          each.body.let(type_of(int64), "now", least(first + each.index, printer_.turns() - 1)));
      builder_.inside(each.body, [&] { build(each.body, each.index); });
    };
    std::map<ValueId, Expr> loaded;
    for (const ValueId id : turns_.ahead)
      loaded[id] = builder_.out().array(printer_.type(id), printer_.new_name("early"),
                                        std::int64_t{count} * size_);
    for_each_turn([&](Block& /*out*/, const Expr& ahead) {
      std::vector<Sink> sinks;
      for (const auto& [id, array] : loaded) {
        const auto keep = [&, to = array](Block& block, const Element& element) {
          block.assign(to[ahead * size_ + element.index], element.values[0]);
        };
        sinks.push_back({{id}, keep});
      }
      sweeps_.run(sweep_, sinks);
    });
    for_each_turn([&](Block& out, const Expr& ahead) {
      for (const auto& [id, array] : loaded)
        sweeps_.known[id] = {array + ahead * size_, Held::Per::element};
      builder_.inside(out.when(first + ahead < printer_.turns()), [this] { take_turn(); });
    });
  }

  void take_turn() {
    if (phases_) phases_();
    Block& out = builder_.out();
    std::vector<Sink> sinks;
    Exprs next;
    for (const Carry& carry : turns_.carried) {
      const ValueId value = carry.next.value;
      next.push_back(carry.is_single ? out.let(printer_.type(value), printer_.new_name("next"),
                                               sweeps_.invariant(value))
                                     : sweeps_.collect(sweep_, value, "next", sinks));
    }
    Expr goes_on;
    if (turns_.goes_on != none) {
      out.assign(goes_on = out.variable(type_of(boolean), "goes_on"), 0);
      sinks.push_back({{turns_.goes_on}, [goes_on](Block& block, const Element& element) {
                         block.assign(goes_on, goes_on || element.values[0]);
                       }});
    }
    sweeps_.run(sweep_, sinks);

    // Only now, since one state may be made from another.
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Carry& carry = turns_.carried[i];
      const Expr state = sweeps_.known.at(carry.now).variable;
      if (carry.is_single) {
        out.assign(state, next[i]);
      } else {
        const Loop lanes = out.unrolled("l", size_);
        lanes.body.assign(state[lanes.index], next[i][lanes.index]);
      }
      if (carry.is_stacked) printer_.stack_by_turn(carry.next.pointer, turns_.loop.is_reversed);
    }
    store(true);
    if (!goes_on.empty()) out.when(equal(goes_on, 0)).run(Expr("break"));
  }

  void store(bool are_stacked) {
    std::vector<Store> stores;
    for (const Carry& carry : turns_.carried) {
      if (carry.is_stacked != are_stacked) continue;
      if (carry.is_single) {
        builder_.out()
            .when(equal(builder_.block_index(), 0) && equal(KernelBuilder::thread_index(), 0))
            .assign(printer_.pointer(carry.next.pointer)[0], sweeps_.invariant(carry.now));
      } else {
        stores.push_back(carry.next);
        stores.back().value = carry.now;
      }
    }
    if (!stores.empty()) sweeps_.run(sweep_, {}, stores);
  }

  const Turns& turns_;
  const Kernel& kernel_;
  KernelBuilder& builder_;
  ValuePrinter& printer_;
  SweepPrinter& sweeps_;
  Sweep sweep_;
  int size_;  // the elements of a thread
  std::function<void()> phases_;
};

GeneratedKernel emit_looped_rows(const Turns& turns, const graph::Target& target) {
  const Kernel& kernel = turns.kernel;
  const ResidentSchedule schedule = choose_resident(Workload(kernel, target));
  schedule.verify(kernel);
  RowBuilder builder(kernel, schedule, false);
  const Grid grid{builder.place_rows(builder.block_index())};
  LoopedEmitter(turns, builder, builder.sweep_over(kernel.rows()[0]), [&] {
    for (const RowLoop& loop : schedule.loops) {
      if (!loop.phases.empty()) schedule.print(builder, {loop.row, loop.phases});
    }
  }).run();
  return builder.finish(grid, schedule.threads());
}

}  // namespace

GeneratedKernel emit_looped(const Turns& turns, const graph::Target& target) {
  const Kernel& kernel = turns.kernel;
  if (!kernel.rows().empty()) return emit_looped_rows(turns, target);
  constexpr int threads = tuning::looped_block_threads;
  const Layout layout = choose_layout(turns, target);
  KernelBuilder builder(kernel);
  const Expr first =
      builder.out().let(builder.printer.index_type(), "first",
                        builder.block_index() * (threads * layout.width) +
                            cast(int_type(), KernelBuilder::thread_index()) * layout.width);
  LoopedEmitter(turns, builder,
                {layout, outer_axis, [&](Block&, const Expr&) { return Group{first}; },
                 builder.printer.end(outer_axis), kernel.outer() % layout.width != 0})
      .run();
  return builder.finish({std::int64_t{threads} * layout.width}, threads);
}

}  // namespace lazuli::codegen::cuda
