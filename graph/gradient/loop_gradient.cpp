#include "graph/gradient/loop_gradient.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/ops/loops.hpp"
#include "graph/ops/spectrum.hpp"

namespace lazuli::graph {
namespace {

Arrays joined(Arrays first, const Arrays& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Removes the first `count` arrays, and gives them.
Arrays split_off(Arrays& arrays, std::size_t count) {
  const auto end = arrays.begin() + static_cast<std::ptrdiff_t>(count);
  Arrays first(arrays.begin(), end);
  arrays = Arrays(end, arrays.end());
  return first;
}

Array blank_like(const Array& x) { return blank(x.shape(), type_of(x), device_of(x)); }

}  // namespace

LoopGradient::LoopGradient(const Term& term, const Arrays& inputs, const Marks& active_inputs,
                           const Marks& active_results, Device device)
    : term_(term),
      loop_(term.operation.as<kind::Loop>()),
      turns_(term.values[0]),
      device_(device),
      captured_(inputs) {
  first_ = split_off(captured_, static_cast<std::size_t>(loop_.states));
  trace_turn(active_inputs, active_states(term, active_inputs, active_results));
  choose_segments();
  const bool gives_results = segments_ > 0 && loop_.stacked == 0;
  results_ = gives_results ? forwards(last_checkpoint_, turn_number(segments_ * segment_),
                                      turns_ - segments_ * segment_, {})
                           : remake(term, inputs, device);
}

void LoopGradient::trace_turn(const Marks& active_inputs, const Marks& is_carried) {
  const QuietTrace trace(device_);
  const Program& body = *term_.body;
  const auto states = static_cast<int>(loop_.states);
  Arrays parameters;
  Cotangents seeds(first_.size());
  Shape largest;
  for (int i = 0; i < states; ++i) {
    parameters.push_back(trace.placeholder(body.shape(i), body.dtype(i)));
    if (is_carried[i]) carried_.push_back(i);
    if (body[i].size() > element_count(largest)) largest = body.shape(i);
  }
  parameters.push_back(trace.placeholder({}, int64));
  Marks active = is_carried;
  active.push_back(false);
  active.insert(active.end(), active_inputs.begin() + states, active_inputs.end());
  Backward backward(body, joined(parameters, captured_), active, is_carried, device_);
  for (const int i : carried_)
    parameters.push_back(seeds[i].emplace(trace.placeholder(body.shape(i), body.dtype(i))));

  // A sum over the elements, or a scatter, would keep the turns from being one kernel. Both wait
  // until the loop has ended.
  Arrays stacks;
  std::map<int, Array> unsummed;
  const Cotangents totals =
      backward.run(seeds, [&](TermId id, const Term& reader, const Array& part) {
        if (id < states) return false;
        if (const auto* read = std::get_if<kind::Gather>(&reader.operation.kind)) {
          TermId index = reader.inputs[1];
          if (body[index].size() != 1) return false;
          while (body[index].operation.is<kind::Reshape>()) index = body[index].inputs[0];
          slices_.push_back(
              {id - 1, read->axis, index == states && turns_ <= body.shape(id)[read->axis]});
          stacks.push_back(without_axes(part, axis_bit(read->axis)));
          if (!slices_.back().is_by_turn) stacks.push_back(reshaped(backward.value(index), {}));
          return true;
        }
        if (part.shape() != largest || body.shape(id) == largest) return false;
        const Array own = is_complex(body.dtype(id)) ? part : real(part);
        const auto [entry, is_new] = unsummed.try_emplace(id - 1, own);
        if (!is_new) rebind(entry->second, entry->second + own);
        return true;
      });

  stack_count_ = stacks.size();
  turn_results_ = std::move(stacks);
  for (const int i : carried_) turn_results_.push_back(totals[i].value_or(zeros_like(first_[i])));
  const auto add_sum = [this](int input, const Array& part) {
    summed_.push_back(input);
    // In bfloat16, 256 + 1 is 256.
    turn_results_.push_back(cast(part, widened(type_of(part))));
  };
  for (const auto& [input, part] : unsummed) add_sum(input, part);
  for (int id = states + 1; id < std::ssize(totals); ++id) {
    if (const std::optional<Array>& total = totals[id]) add_sum(id - 1, *total);
  }
  turn_ = extract(parameters, turn_results_);
  for (int i = 0; i < states; ++i) {
    const auto reads = [i](const Term& term) { return std::ranges::count(term.inputs, i) > 0; };
    if (std::ranges::any_of(turn_.program.terms, reads) ||
        std::ranges::count(turn_.program.outputs, i, &Output::term) > 0)
      needed_.push_back(i);
  }
}

void LoopGradient::choose_segments() {
  last_checkpoint_ = first_;
  std::size_t bytes = 0;
  for (const int i : needed_) bytes += byte_count((*term_.body)[i].operation);
  if (turns_ <= tuning::most_kept_turns ||
      bytes <= tuning::most_kept_state_bytes / static_cast<std::size_t>(turns_))
    return;
  segment_ = std::llround(std::sqrt(turns_));
  segments_ = turns_ / segment_;
  const auto step = [&](const Array& segment, Arrays state) {
    split_off(state, first_.size());
    return Next{joined(state, forwards(state, segment * segment_, segment_, {}))};
  };
  Arrays unset(first_.size());
  std::ranges::transform(first_, unset.begin(), blank_like);
  last_checkpoint_ = make_loop("grad", segments_, joined(unset, first_), step, {first_.size()});
  checkpoints_ = split_off(last_checkpoint_, first_.size());
}

Arrays LoopGradient::advanced(Arrays state, const Array& turn) const {
  state.push_back(turn);
  return replay(*term_.body, joined(std::move(state), captured_), device_);
}

Arrays LoopGradient::forwards(const Arrays& state, const Array& first, std::int64_t count,
                              const std::vector<int>& kept) const {
  const auto step = [&](const Array& turn, Arrays now) {
    split_off(now, kept.size());
    Arrays before;
    for (const int i : kept) before.push_back(now[i]);
    return Next{joined(before, advanced(now, first + turn))};
  };
  Arrays unset;
  for (const int i : kept) unset.push_back(blank_like(state[i]));
  return make_loop("grad", count, joined(unset, state), step, {kept.size()});
}

Arrays LoopGradient::backwards(const Arrays& state, const Array& first, std::int64_t count,
                               const Arrays& sums, const Cotangents& by_turn) const {
  const Arrays history = needed_.empty() ? Arrays{} : forwards(state, first, count, needed_);
  const auto step = [&](const Array& turn, Arrays now) {
    split_off(now, stack_count_);
    const Array number = first + (count - 1) - turn;
    Arrays parameters = state;
    for (std::size_t k = 0; k < needed_.size(); ++k)
      rebind(parameters[needed_[k]], slice_at(flip(history[k], 0), 0, turn));
    parameters.push_back(number);
    for (std::size_t k = 0; k < carried_.size(); ++k) {
      const std::optional<Array>& more = by_turn[carried_[k]];
      parameters.push_back(more ? now[k] + slice_at(*more, 0, number) : now[k]);
    }
    Arrays next = replay(turn_.program, turn_.inputs(parameters), device_);
    for (std::size_t k = carried_.size(); k < now.size(); ++k)
      rebind(next[stack_count_ + k], now[k] + next[stack_count_ + k]);
    return Next{next};
  };
  Arrays unset;
  for (std::size_t k = 0; k < stack_count_; ++k) unset.push_back(blank_like(turn_results_[k]));
  return make_loop("grad", count, joined(unset, sums), step, {stack_count_, true});
}

Arrays LoopGradient::backwards_by_segments(const Arrays& sums, const Cotangents& by_turn) const {
  const std::int64_t done = segments_ * segment_;
  Arrays later = backwards(last_checkpoint_, turn_number(done), turns_ - done, sums, by_turn);
  if (segments_ == 0) return later;
  const Arrays last_stacks = split_off(later, stack_count_);
  const auto step = [&](const Array& turn, Arrays now) {
    split_off(now, stack_count_);
    Arrays state;
    for (const Array& all : checkpoints_) state.push_back(slice_at(flip(all, 0), 0, turn));
    return Next{backwards(state, (segments_ - 1 - turn) * segment_, segment_, now, by_turn)};
  };
  Arrays unset;
  for (const Array& x : last_stacks)
    unset.push_back(blank(with_extent(x.shape(), 0, segment_), type_of(x), device_));
  Arrays all = make_loop("grad", segments_, joined(unset, later), step, {stack_count_, true});
  for (std::size_t k = 0; k < stack_count_; ++k) {
    const Array& last = last_stacks[k];
    rebind(all[k], concatenate({reshaped(all[k], with_extent(last.shape(), 0, done)), last}));
  }
  return all;
}

void LoopGradient::give_slices(const Pullback& at, const Arrays& stacks) const {
  auto next = stacks.begin();
  for (const auto& [input, axis, is_by_turn] : slices_) {
    const Array slices = moveaxis(*next++, 0, axis);
    const std::int64_t extent = at.inputs[input].shape(axis);
    at.add(input,
           is_by_turn
               ? resized(slices, axis, extent)
               : gathered_back(slices, reshaped(*next++, along_axis(slices.ndim(), axis, turns_)),
                               axis, extent));
  }
}

void LoopGradient::pull_back(const Pullback& at) const {
  Cotangents by_turn(first_.size());
  Arrays sums;
  for (const int i : carried_) {
    const std::optional<Array>& given = at.cotangents[i];
    const bool is_stacked = i < loop_.stacked;
    if (given && is_stacked) by_turn[i].emplace(loop_.is_reversed ? flip(*given, 0) : *given);
    sums.push_back(given && !is_stacked ? *given : zeros_like(first_[i]));
  }
  for (std::size_t k = stack_count_ + carried_.size(); k < turn_results_.size(); ++k)
    sums.push_back(zeros_like(turn_results_[k]));

  Arrays all = backwards_by_segments(sums, by_turn);
  give_slices(at, split_off(all, stack_count_));
  for (std::size_t k = 0; k < carried_.size(); ++k) at.give(carried_[k], [&] { return all[k]; });
  for (std::size_t k = 0; k < summed_.size(); ++k) at.add(summed_[k], all[carried_.size() + k]);
}

}  // namespace lazuli::graph
