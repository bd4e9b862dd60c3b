// The public ways to start work.
#include "lazuli/eval.hpp"

#include <algorithm>
#include <bit>

#include "graph/lazy/primitives.hpp"
#include "lazuli/inspect.hpp"
#include "lazuli/interop.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/destinations.hpp"
#include "runtime/exec/evaluate.hpp"

namespace lazuli {
namespace {

using graph::Node;
using graph::node_of;
using runtime::Context;

void check(const std::vector<Output>& outputs) {
  std::vector<Destination> destinations;
  std::vector<graph::ResultType> values;
  for (const auto& [to, value] : outputs) {
    destinations.push_back(to);
    values.push_back({value.dtype(), value.shape()});
  }
  runtime::check_destinations("eval_into", destinations, values);
}

/// Has kernels write the destinations themselves, if they all can be.
bool write_directly(const std::vector<Output>& outputs) {
  const Device device = outputs[0].value.device();
  std::vector<Array> copies;
  std::vector<Node*> roots;
  std::vector<std::span<std::byte>> destinations;
  for (const Output& output : outputs) {
    const bool is_aligned =
        std::bit_cast<std::uintptr_t>(output.to.data) % itemsize(output.to.dtype) == 0;
    if (output.value.device() != device || !is_aligned ||
        !runtime::context_of(device).backend->is_device_memory(output.to.data))
      return false;
    roots.push_back(node_of(copies.emplace_back(graph::copied(output.value))));
    destinations.push_back(runtime::bytes_at(output.to));
  }
  // Making one copy may have cut a long chain, and evaluated the others with it.
  if (std::ranges::any_of(roots, &Node::is_evaluated)) return false;
  try {
    return runtime::evaluate({.roots = roots,
                              .trigger = graph::Trigger::eval_into,
                              .destinations = destinations}) != nullptr;
  } catch (const OutOfMemory&) {
    return false;  // an ordinary evaluation can go a piece at a time
  }
}

void write_by_copying(const std::vector<Output>& outputs) {
  std::vector<Array> values;
  values.reserve(outputs.size());
  for (const Output& output : outputs) values.push_back(output.value);
  eval(values);
  // Borrowed memory may be what a destination is about to overwrite.
  for (Array& value : values) {
    if (node_of(value)->memory->borrowed) value = copy(value);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Context& context = runtime::context_of(values[i].device());
    runtime::Storage& storage = runtime::storage_of(*node_of(values[i])->memory);
    runtime::Work work(context.streams, false);
    work.reads(storage);
    if (storage.data != outputs[i].to.data)
      context.backend->copy(outputs[i].to.data, storage.data,
                            runtime::bytes_at(outputs[i].to).size(), work.stream());
  }
}

}  // namespace

void detail::eval(std::span<const Array* const> arrays) {
  if (arrays.size() > 1) {
    std::vector<Array> all;
    all.reserve(arrays.size());
    for (const Array* x : arrays) all.push_back(*x);
    lazuli::eval(all);
  } else if (Node* root = node_of(*arrays[0]); !root->is_evaluated()) {
    runtime::evaluate({.roots = {&root, 1}});
  }
}

void eval(const std::vector<Array>& arrays) {
  for (const std::vector<Node*>& roots : runtime::roots_by_device(arrays))
    runtime::evaluate({.roots = roots});
}

void prepare(const std::vector<Array>& arrays) {
  for (const std::vector<Node*>& roots : runtime::roots_by_device(arrays))
    runtime::evaluate({.roots = roots, .stops_before_running = true});
}

void synchronize(const std::vector<Array>& arrays) {
  eval(arrays);
  for (const Array& x : arrays) {
    if (x.size() == 0) continue;
    Context& context = runtime::context_of(x.device());
    context.streams.wait_for(runtime::storage_of(*node_of(x)->memory));
    context.pool.collect();
  }
}

const void* Array::data() const& {
  eval(*this);
  if (size() == 0) return nullptr;
  runtime::Storage& storage = runtime::storage_of(*node_of(*this)->memory);
  runtime::Work(runtime::context_of(device()).streams, false).reads(storage);
  return storage.data;
}

Array copy(const Array& x) {
  Array result = graph::copied(x);
  eval(result);
  return result;
}

void eval_into(const std::vector<Output>& outputs) {
  check(outputs);
  std::vector<Output> filled = outputs;
  std::erase_if(filled, [](const Output& output) { return output.value.size() == 0; });
  if (!filled.empty() && !write_directly(filled)) write_by_copying(filled);
}

void eval_into(const Destination& to, const Array& value) { eval_into({{to, value}}); }

void clear_caches() {
  for (Context* context : runtime::live_contexts()) {
    runtime::PlanCache::Dropped plans;
    {
      const std::scoped_lock lock(context->evaluation);
      plans = context->plans.clear();
      context->irregular_loops = {};
    }
    plans.clear();
    context->kernels.clear();
    context->pool.collect();
    context->pool.trim();
    context->pinned.clear();
  }
}

}  // namespace lazuli
