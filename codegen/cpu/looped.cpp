#include "codegen/cpu/looped.hpp"

namespace lazuli::codegen::cpu {
namespace {

class TurnsPrinter {
 public:
  TurnsPrinter(const Turns& turns, ValuePrinter& printer, Chunk chunk)
      : turns_(turns), printer_(printer), chunk_(std::move(chunk)) {}

  void run(Block& out) {
    load(out);
    const Loop turns = printer_.open_turns(out);
    const Expr flags = take_turn(turns.body);
    store(turns.body, true);
    store(out, false);
    if (turns_.goes_on == none) return;
    const Expr goes_on = turns.body.variable(type_of(boolean), "goes_on");
    turns.body.assign(goes_on, 0);
    const Loop lanes = lane_loop(turns.body, chunk_.count);
    lanes.body.assign(goes_on, Expr(text(goes_on.code(), " | ", flags[lanes.index].code())));
    turns.body.when(equal(goes_on, 0)).run(Expr("break"));
  }

 private:
  Expr declare(Block& out, ValueId id, std::string_view stem, bool is_single) {
    return out.array(printer_.type(id), printer_.new_name(stem), is_single ? 1 : chunk_.capacity);
  }

  static Sink fill(ValueId id, const Expr& array) {
    return {{id}, [array](Block& out, const Exprs& values, const Expr& lane) {
              out.assign(array[lane], values[0]);
            }};
  }

  void print(Block& out, const std::vector<Sink>& sinks, bool is_single) {
    Chunk chunk = chunk_;
    if (is_single) chunk.axis = none;
    if (!sinks.empty()) print_chunk(turns_.kernel, printer_, out.scope(), chunk, sinks);
  }

  void load(Block& out) {
    for (const Carry& carry : turns_.carried) {
      states_.push_back(declare(out, carry.now, "state", carry.is_single));
      if (carry.is_read) print(out, {fill(carry.now, states_.back())}, carry.is_single);
    }
    for (std::size_t i = 0; i < states_.size(); ++i) {
      chunk_.known[turns_.carried[i].now] = [this, i](const Expr& lane) {
        return states_[i][turns_.carried[i].is_single ? 0 : lane];
      };
    }
  }

  /// Gives the array that says which lanes go on.
  Expr take_turn(Block& out) {
    std::vector<Sink> singles, others;
    Exprs next;
    for (const Carry& carry : turns_.carried) {
      next.push_back(declare(out, carry.now, "next", carry.is_single));
      (carry.is_single ? singles : others).push_back(fill(carry.next.value, next.back()));
    }
    Expr flags;
    if (turns_.goes_on != none)
      others.push_back(fill(turns_.goes_on, flags = declare(out, turns_.goes_on, "flags", false)));
    print(out, singles, true);
    print(out, others, false);

    // Only now, since one state may be made from another.
    for (std::size_t i = 0; i < next.size(); ++i) {
      const Loop lanes = turns_.carried[i].is_single ? Loop{0, out} : lane_loop(out, chunk_.count);
      lanes.body.assign(states_[i][lanes.index], next[i][lanes.index]);
    }
    return flags;
  }

  void store(Block& out, bool are_stacked) {
    std::vector<Sink> sinks;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      const Carry& carry = turns_.carried[i];
      if (carry.is_stacked != are_stacked) continue;
      if (are_stacked) printer_.stack_by_turn(carry.next.pointer, turns_.loop.is_reversed);
      const Expr memory = printer_.pointer(carry.next.pointer);
      if (carry.is_single) {
        out.when(equal(chunk_.coordinates.at(outer_axis), 0)).assign(memory[0], states_[i][0]);
        continue;
      }
      sinks.push_back({{carry.now, carry.next.address},
                       [memory](Block& block, const Exprs& values, const Expr& /*lane*/) {
                         block.assign(memory[values[1]], values[0]);
                       }});
    }
    print(out, sinks, false);
  }

  const Turns& turns_;
  ValuePrinter& printer_;
  Chunk chunk_;
  Exprs states_;
};

}  // namespace

void print_turns(const Turns& turns, ValuePrinter& printer, Block& out, const Chunk& chunk) {
  TurnsPrinter(turns, printer, chunk).run(out);
}

}  // namespace lazuli::codegen::cpu
