#include "runtime/exec/signature.hpp"

#include <algorithm>
#include <bit>

#include "graph/lazy/primitives.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/destinations.hpp"

namespace lazuli::runtime {
namespace {

using graph::node_of;

bool is_on_boundary(const void* data) {
  return std::bit_cast<std::uintptr_t>(data) % graph::gpu::vector_bytes == 0;
}

std::byte* start_of(const graph::Memory* memory) {
  return memory == nullptr ? nullptr : static_cast<std::byte*>(memory->data);
}

}  // namespace

Signature::Signature(const RandomBody& body, const Arrays& arguments, Device device)
    : context_(context_of(device)),
      device_(device),
      traced_(graph::trace_function(body, arguments, device)),
      offsets_(graph::packed_offsets(traced_.results)) {
  for (const Array& x : arguments) parameters_.push_back({x.dtype(), x.shape()});
}

bool Signature::fits(const Arrays& arguments, Device device) const {
  return device == device_ &&
         std::ranges::equal(arguments, parameters_,
                            [](const Array& x, const graph::ResultType& type) {
                              const graph::Operation& operation = node_of(x)->operation;
                              return operation.dtype == type.dtype && operation.shape == type.shape;
                            });
}

Signature::Variant& Signature::variant_for(const Arrays& arguments, bool is_capturing) {
  const bool are_aligned = std::ranges::all_of(arguments, [](const Array& x) {
    return !x.is_evaluated() || is_on_boundary(start_of(node_of(x)->memory.get()));
  });
  Variant& variant = variants_.at(are_aligned ? 0 : 1);
  if (variant.is_planned.load(std::memory_order_acquire)) return variant;
  if (is_capturing) refuse_first_call_under_capture();
  const std::scoped_lock lock(planning_);
  if (!variant.procedure && !traced_.program.outputs.empty()) {
    graph::Program program = traced_.program;
    for (graph::Term& term : program.terms) {
      if (are_aligned && term.operation.is<graph::kind::Buffer>() &&
          term.origin < std::ssize(arguments))
        term.marks |= graph::aligned;
    }
    variant.procedure.emplace(make_executable(
        context_, program, {}, [this](Executable& made) { load_kernels(context_, made); }));
  }
  variant.is_planned.store(true, std::memory_order_release);
  return variant;
}

const Executable* Signature::executable(const Arrays& arguments) {
  const Variant& variant = variant_for(arguments);
  return variant.procedure ? &variant.procedure->executable() : nullptr;
}

void Signature::bind_inputs(const Arrays& arguments, Work* work) {
  inputs_.clear();
  const auto add = [&](const std::shared_ptr<graph::Memory>& memory) {
    inputs_.push_back(start_of(memory.get()));
    if (memory == nullptr) return;
    if (work != nullptr) return work->reads(storage_of(*memory));
    captured_.insert(memory);
  };
  for (const Array& x : arguments) add(node_of(x)->memory);
  std::ranges::for_each(traced_.constants, add);
}

void Signature::run(Procedure& procedure, const Storage* scratch, const Queue& queue) {
  const Call call{
      inputs_, outputs_, start_of(scratch), {.table = traced_.values, .edition = edition_}};
  procedure.run_as_one(context_, {&call, 1}, 1, queue);
}

Arrays Signature::call(const Arrays& arguments, Generator* generator) {
  std::optional<Procedure>& procedure = variant_for(arguments).procedure;
  const auto allocate = [this](std::size_t bytes) {
    return bytes == 0 ? nullptr : runtime::allocate(context_, bytes);
  };
  Arrays results;
  results.reserve(traced_.results.size());
  for (const graph::ResultType& type : traced_.results)
    results.push_back(graph::buffer(allocate(byte_count(type)), type.shape, type.dtype, device_));
  const std::shared_ptr<Storage> scratch =
      allocate(procedure ? procedure->executable().scratch_bytes : 0);

  const std::scoped_lock lock(context_.evaluation);
  const Generator after = generator != nullptr ? traced_.draw_from(*generator) : Generator(0);
  if (!traced_.draws.empty()) ++edition_;
  if (procedure) {
    Work work(context_.streams, procedure->executable().is_long_running);
    bind_inputs(arguments, &work);
    outputs_.clear();
    for (const Array& x : results) {
      graph::Memory* const memory = node_of(x)->memory.get();
      if (memory != nullptr) work.writes(storage_of(*memory));
      outputs_.push_back(start_of(memory));
    }
    if (scratch != nullptr) work.writes(*scratch);
    run(*procedure, scratch.get(), {work.stream(), &context_.counters});
  }
  if (generator != nullptr) *generator = after;
  return results;
}

bool Signature::can_write(const std::vector<Destination>& results, const Arrays& arguments) const {
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::span<std::byte> to = bytes_at(results[i]);
    if (to.empty()) continue;
    const auto is_read = [&](const std::shared_ptr<graph::Memory>& memory) {
      return memory != nullptr && overlap(to, {start_of(memory.get()), memory->bytes});
    };
    if (!is_on_boundary(to.data()) || !context_.backend->is_device_memory(to.data()) ||
        std::ranges::any_of(traced_.constants, is_read) ||
        std::ranges::any_of(arguments, [&](const Array& x) { return is_read(node_of(x)->memory); }))
      return false;
  }
  return true;
}

void Signature::reserve(std::shared_ptr<Storage>& block, std::size_t bytes, bool is_capturing) {
  if (bytes == 0) return;
  const std::scoped_lock lock(planning_);
  if (block != nullptr) return;
  if (is_capturing) refuse_first_call_under_capture();
  block = allocate(context_, bytes);
}

void Signature::call_into(const std::vector<Destination>& results, const Arrays& arguments,
                          bool is_capturing) {
  check_destinations("Function::into", results, traced_.results);
  Variant& variant = variant_for(arguments, is_capturing);
  if (!variant.procedure) return;
  const Executable& executable = variant.procedure->executable();
  const bool is_direct = can_write(results, arguments);
  reserve(variant.scratch, executable.scratch_bytes, is_capturing);
  if (!is_direct) reserve(variant.staging, offsets_.back(), is_capturing);

  const std::scoped_lock lock(context_.evaluation);
  std::optional<Work> work;
  if (is_capturing) {
    is_captured_ = true;
  } else {
    work.emplace(context_.streams, executable.is_long_running);
    if (executable.scratch_bytes != 0) work->writes(*variant.scratch);
    if (!is_direct) work->writes(*variant.staging);
  }
  Stream stream = work ? work->stream() : context_.streams.current_stream();
  bind_inputs(arguments, work ? &*work : nullptr);
  outputs_.clear();
  for (std::size_t i = 0; i < results.size(); ++i)
    outputs_.push_back(is_direct ? bytes_at(results[i]).data()
                                 : start_of(variant.staging.get()) + offsets_[i]);
  run(*variant.procedure, variant.scratch.get(), {stream, &context_.counters, is_capturing});
  for (std::size_t i = 0; !is_direct && i < results.size(); ++i) {
    if (const std::span<std::byte> to = bytes_at(results[i]); !to.empty())
      context_.backend->copy(to.data(), outputs_[i], to.size(), stream);
  }
}

void refuse_first_call_under_capture() {
  graph::refuse("Function::into",
                "the stream is being captured, so nothing can be compiled or allocated: ",
                "call it once before the capture, with arguments and destinations like these");
}

}  // namespace lazuli::runtime
