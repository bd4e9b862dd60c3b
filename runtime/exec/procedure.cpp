#include "runtime/exec/procedure.hpp"

#include <algorithm>
#include <bit>

#include "runtime/exec/context.hpp"

namespace lazuli::runtime {

Procedure::Procedure(std::shared_ptr<Executable> executable)
    : executable_(std::move(executable)),
      output_of_(executable_->plan.buffers.size(), graph::none) {
  const graph::Plan& plan = executable_->plan;
  for (const graph::Output& output : plan.program.outputs) {
    const int buffer = plan.buffer_of(output.term);
    if (plan.buffers[buffer].place != graph::Buffer::Place::input &&
        output_of_[buffer] == graph::none) {
      output_of_[buffer] = output.entry;
    } else {
      shared_.push_back({output.entry, buffer, byte_count(plan.program[output.term].operation)});
    }
  }
  for (const graph::Term& term : plan.program.terms) {
    reads_turn_ |= term.origin == graph::turn_entry;
    note_values(term);
  }
}

void Procedure::note_values(const graph::Term& term) {
  if (term.origin >= 0 && term.operation.has_values()) value_entries_.push_back(term.origin);
  if (term.body == nullptr) return;
  for (const graph::Term& inner : term.body->terms) note_values(inner);
}

void Procedure::run(Context& context, const Call& call, const Queue& queue) {
  const std::vector<graph::Buffer>& buffers = executable_->plan.buffers;
  addresses_.resize(buffers.size());
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].place == graph::Buffer::Place::input) {
      addresses_[i] = call.inputs[buffers[i].entry];
    } else {
      addresses_[i] = output_of_[i] != graph::none ? call.outputs[output_of_[i]]
                                                   : call.scratch + buffers[i].offset;
    }
  }
  runtime::run(context, *executable_, {call.values, addresses_, call.scratch, queue}, nullptr);
  for (const Shared& shared : shared_) {
    context.backend->copy(call.outputs[shared.output], addresses_[shared.buffer], shared.bytes,
                          queue.stream);
  }
}

void Procedure::run_as_one(Context& context, std::span<const Call> calls, std::int64_t repeats,
                           const Queue& queue) {
  const auto enqueue = [&](const Queue& to) {
    for (std::int64_t repeat = 0; repeat < repeats; ++repeat) {
      for (const Call& call : calls) run(context, call, to);
    }
  };
  replay(context, calls, repeats, queue, std::cref(enqueue));
}

void Procedure::replay(Context& context, std::span<const Call> calls, std::int64_t repeats,
                       const Queue& queue, const std::function<void(const Queue&)>& enqueue) {
  const Recording recording = std::max(
      executable_->recording, shared_.empty() ? Recording::of_launches : Recording::of_stream);
  if (!context.target.gpu || queue.is_recorded || recording == Recording::impossible ||
      executable_->is_long_running || executable_->launches * std::ssize(calls) * repeats < 2)
    return enqueue(queue);

  key_.assign(1, static_cast<std::uint64_t>(repeats));
  const auto add = [this](const std::byte* address) {
    key_.push_back(std::bit_cast<std::uintptr_t>(address));
  };
  for (const Call& call : calls) {
    std::ranges::for_each(call.inputs, add);
    std::ranges::for_each(call.outputs, add);
    add(call.scratch);
  }
  const ValueSource& values = calls[0].values;
  if (values.entries.empty()) {
    key_.push_back(values.edition);
  } else {
    for (const int entry : value_entries_)
      key_.insert(key_.end(), values[entry].begin(), values[entry].end());
  }
  replays_.run(*context.backend, key_, recording, queue, enqueue);
}

}  // namespace lazuli::runtime
