// A loop can be cut along an axis of its state if a range of each turn needs only that same range
// of the turn before. The states with the shape of the largest are cut, and the others stay whole.
#include <algorithm>

#include "graph/base/check.hpp"
#include "graph/kinds/loop.hpp"
#include "graph/ops/loops.hpp"
#include "graph/partition/cutter.hpp"

namespace lazuli::graph::kind {
namespace {

class BodyCutter final : public Cutter {
 public:
  BodyCutter(const Program& body, int states, Device device)
      : Cutter(body, device), states_(states) {
    for (TermId state = 0; state < states; ++state) {
      if (body[state].size() > element_count(largest_)) largest_ = body.shape(state);
    }
    for (TermId id = 0; id < body.size(); ++id) {
      const auto comes = [this](TermId input) { return comes_from_state_[input]; };
      comes_from_state_.push_back(id < states ? body.shape(id) == largest_
                                              : std::ranges::any_of(body[id].inputs, comes));
    }
  }

  Part part_for(TermId id, const Part& part) const {
    return program_.shape(id) == largest_ ? part : Part{};
  }

  Job next_state(const Part& part) const {
    return [this, part](const Take& take) {
      Arrays next;
      for (const Output& output : program_.outputs)
        next.push_back(take(output.term, part_for(output.term, part)));
      return next;
    };
  }

  /// Whether a turn takes only that part of the state.
  bool keeps_to(const Part& part) {
    const Needs needs = trace(next_state(part));
    for (const auto& [id, parts] : needs.inner) {
      for (const Part& own : parts) {
        if (!own.is_whole() && moves_state(id, {own.axis, part.begin, part.end})) return false;
      }
    }
    std::vector<bool> is_whole(program_.terms.size());
    for (const auto& [id, parts] : needs.edges) {
      if (id < states_ && parts != std::vector{part_for(id, part)}) return false;
      is_whole[id] = !program_[id].operation.is<Buffer>();
    }
    for (TermId id = program_.size(); id-- > 0;) {
      if (!is_whole[id]) continue;
      if (id < states_ && program_.shape(id) == largest_) return false;
      for (const TermId input : program_[id].inputs) is_whole[input] = true;
    }
    return true;
  }

  /// `given` has the parts of the body's inputs.
  Array fetch(TermId id, const Part& part, const Take& given) {
    if (program_[id].operation.is<Buffer>()) return given(id, part);
    return part_of(
        piece(id, {}, [&](TermId input, const Part& whole) { return fetch(input, whole, given); })
            .value(),
        part);
  }

 private:
  /// Whether a term may take an element of the state to another place along the axis. Each term is
  /// asked by itself, since ranges that meet are merged, and `u[:-1]` would hide behind `u`.
  bool moves_state(TermId id, const Part& part) {
    if (!comes_from_state_[id]) return false;
    const std::int64_t extent = program_.shape(id)[part.axis];
    const std::optional<Parts> taken = part.end <= extent ? reads(id, part) : std::nullopt;
    if (!taken) return true;
    for (const auto& [input, parts] : *taken) {
      for (const Part& own : parts) {
        if (comes_from_state_[input] &&
            (own.is_whole() || own.begin != part.begin || own.end != part.end ||
             program_.shape(input)[own.axis] != extent))
          return true;
      }
    }
    return false;
  }

  int states_;
  Shape largest_;
  std::vector<bool> comes_from_state_;  // by term, of the states that are cut
};

}  // namespace

std::optional<Array> Loop::piece(const Cut& cut) const {
  const Program& body = *cut.term.body;
  const int own = result_index(cut.term), count = static_cast<int>(states);
  const Part part{cut.part.axis - (own < stacked ? 1 : 0), cut.part.begin, cut.part.end};
  BodyCutter cutter(body, count, cut.device);
  if (cutter.part_for(own, part).is_whole()) return {};
  // A flip needs all for all, and a clamped shift the first for the first.
  const std::int64_t extent = body.shape(own)[part.axis], middle = extent / 2;
  for (const auto& [begin, end] :
       {std::pair<std::int64_t, std::int64_t>{0, 1}, {middle, middle + 1}, {0, extent}}) {
    if (!cutter.keeps_to({part.axis, begin, end})) return {};
  }

  Arrays& results = cut.loops[{&body, part.axis, part.begin, part.end}];
  if (!results.empty()) return results[own];
  const Cutter::Job job = cutter.next_state(part);
  const auto step = [&](const Array& turn, const Arrays& state) {
    const Take given = [&](TermId id, const Part& its_part) {
      LAZULI_CHECK(id >= count || its_part == cutter.part_for(id, part),
                   "a piece of a loop needs more of its state than it has");
      return id < count ? state[id] : id == count ? turn : cut.take(id - 1, its_part);
    };
    Next next{cutter.build(job, cutter.trace(job), [&](TermId id, const Part& its_part) {
      return cutter.fetch(id, its_part, given);
    })};
    if (may_stop) next.goes_on = next.state.back();
    next.state.resize(state.size());
    return next;
  };
  Arrays first;
  for (int i = 0; i < count; ++i) first.push_back(cut.take(i, cutter.part_for(i, part)));
  results = make_loop("a loop", cut.term.values[0], first, step,
                      {static_cast<std::size_t>(stacked), is_reversed});
  return results[own];
}

}  // namespace lazuli::graph::kind
