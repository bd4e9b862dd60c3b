// `compile`: the signatures that a function keeps, and the checks on its calls.
#include "lazuli/function.hpp"

#include <algorithm>

#include "graph/ops/checks.hpp"
#include "lazuli/eval.hpp"
#include "runtime/api/report.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/signature.hpp"

namespace lazuli {
namespace {

using runtime::Signature;

/// Past this many, the least recently used is dropped, unless the caller has captured it.
constexpr std::size_t most_signatures = 32;

Device device_of_call(const Arrays& arguments) {
  for (const Array& x : arguments) graph::check_same_device("a compiled function", arguments[0], x);
  return arguments.empty() ? default_device() : arguments[0].device();
}

}  // namespace

struct Function::State {
  State(RandomBody its_body, bool does_draw) : body(std::move(its_body)), draws(does_draw) {}

  /// Null if there is none yet.
  std::shared_ptr<Signature> find(const Arrays& arguments, Device device) {
    const std::scoped_lock lock(listing);
    const auto found = std::ranges::find_if(
        signatures, [&](const auto& signature) { return signature->fits(arguments, device); });
    if (found == signatures.end()) return nullptr;
    std::rotate(signatures.begin(), found, found + 1);
    return signatures.front();
  }

  std::shared_ptr<Signature> find_or_trace(const Arrays& arguments, Device device) {
    if (auto known = find(arguments, device)) return known;
    const std::scoped_lock one_at_a_time(tracing);
    if (auto known = find(arguments, device)) return known;
    auto traced = std::make_shared<Signature>(body, arguments, device);
    std::shared_ptr<Signature> dropped;  // freeing it may wait, so it outlives the lock
    const std::scoped_lock lock(listing);
    if (signatures.size() >= most_signatures) {
      const auto oldest =
          std::find_if(signatures.rbegin(), signatures.rend(),
                       [](const auto& signature) { return !signature->is_captured(); });
      if (oldest != signatures.rend()) {
        dropped = *oldest;
        signatures.erase(oldest.base() - 1);
      }
    }
    return *signatures.insert(signatures.begin(), std::move(traced));
  }

  Arrays call(const Arrays& arguments, Generator* generator) {
    if (draws && generator == nullptr)
      graph::refuse("a compiled function", "its body takes a generator, so the call needs one");
    if (graph::is_in_body()) {
      Generator unused(0);
      return body(arguments, generator != nullptr ? *generator : unused);
    }
    const Device device = device_of_call(arguments);
    const std::shared_ptr<Signature> signature = find_or_trace(arguments, device);
    eval(arguments);
    Arrays results = signature->call(arguments, generator);
    runtime::context_of(device).pool.collect();
    return results;
  }

  const RandomBody body;
  const bool draws;
  std::mutex listing, tracing;
  std::vector<std::shared_ptr<Signature>> signatures;  // latest first
};

Function compile(Body body) {
  if (!body) graph::refuse("compile", "the body is empty");
  RandomBody plain = [inner = std::move(body)](const Arrays& arguments, Generator& /*unused*/) {
    return inner(arguments);
  };
  return Function(std::make_shared<Function::State>(std::move(plain), false));
}

Function compile(RandomBody body) {
  if (!body) graph::refuse("compile", "the body is empty");
  return Function(std::make_shared<Function::State>(std::move(body), true));
}

Arrays Function::operator()(const Arrays& arguments) const {
  return state_->call(arguments, nullptr);
}

Arrays Function::operator()(const Arrays& arguments, Generator& generator) const {
  return state_->call(arguments, &generator);
}

void Function::into(const std::vector<Destination>& results, const Arrays& arguments) const {
  if (state_->draws)
    graph::refuse("Function::into", "the body takes a generator, and this call has none");
  if (graph::is_in_body()) graph::refuse("Function::into", "a traced body cannot write to memory");
  const Device device = device_of_call(arguments);
  runtime::Context& context = runtime::context_of(device);
  const bool is_capturing = context.backend->is_capturing(context.streams.current_stream());
  const std::shared_ptr<Signature> signature =
      is_capturing ? state_->find(arguments, device) : state_->find_or_trace(arguments, device);
  if (signature == nullptr) runtime::refuse_first_call_under_capture();
  eval(arguments);
  signature->call_into(results, arguments, is_capturing);
  if (!is_capturing) context.pool.collect();
}

Report Function::explain(const Arrays& arguments) const {
  if (graph::is_in_body())
    graph::refuse("Function::explain", "it cannot be called in a traced body");
  const Device device = device_of_call(arguments);
  const std::shared_ptr<Signature> signature = state_->find_or_trace(arguments, device);
  Report report{{}, 0};
  if (const runtime::Executable* executable = signature->executable(arguments))
    runtime::add_steps(report, *executable, runtime::context_of(device).target.gpu, 0);
  return report;
}

}  // namespace lazuli
