#include "runtime/exec/context.hpp"

#include <utility>

#include "lazuli/eval.hpp"
#include "lazuli/inspect.hpp"

namespace lazuli {

runtime::Context::Context(std::unique_ptr<Backend> device_backend)
    : backend(std::move(device_backend)),
      target(backend->target()),
      streams(*backend),
      pool(*backend, streams),
      kernels(*backend) {}

std::shared_ptr<runtime::Storage> runtime::allocate(Context& context, std::size_t bytes) {
  try {
    return context.pool.allocate(bytes);
  } catch (const OutOfMemory&) {
    // Library plans and loaded kernels hold device memory that the pool does not see.
    clear_caches();
    return context.pool.allocate(bytes);
  }
}

void synchronize() {
  // One device's failure must not leave the others running.
  std::exception_ptr failure;
  for (runtime::Context* context : runtime::live_contexts()) {
    try {
      context->streams.wait_for_all();
    } catch (const DeviceError&) {
      if (!failure) failure = std::current_exception();
    }
    context->pool.collect();
  }
  if (failure) std::rethrow_exception(failure);
}

Stats stats() {
  runtime::Context& context = runtime::context_of(default_device());
  const runtime::Counters& counters = context.counters;
  const runtime::MemoryPool::Usage memory = context.pool.usage();
  return {.kernel_launches = counters.kernel_launches,
          .fft_calls = counters.fft_calls,
          .gemm_calls = counters.gemm_calls,
          .random_calls = counters.random_calls,
          .solver_calls = counters.solver_calls,
          .plans_built = counters.plans_built,
          .kernels_compiled = context.kernels.compiled,
          .kernels_loaded_from_disk = context.kernels.loaded_from_disk,
          .bytes_in_use = memory.in_use,
          .peak_bytes_in_use = memory.peak_in_use,
          .bytes_cached = memory.cached};
}

void reset_stats() {
  runtime::Context& context = runtime::context_of(default_device());
  runtime::Counters& counters = context.counters;
  for (auto* count : {&counters.kernel_launches, &counters.fft_calls, &counters.gemm_calls,
                      &counters.random_calls, &counters.solver_calls, &counters.plans_built,
                      &context.kernels.compiled, &context.kernels.loaded_from_disk}) {
    *count = 0;
  }
  context.pool.reset_peak();
}

}  // namespace lazuli
