// The threads that CPU work is spread over. They start on first use and are never joined.
#pragma once

#include <cstdint>
#include <functional>

namespace lazuli::runtime {

/// LAZULI_CPU_THREADS, else the cores that this process may use. The calling thread is one of them.
int thread_count();

/// Calls `task` once for each index in [0, count), and returns when all are done. The caller works
/// too, so calls may nest or come from several threads; a single task runs inline. After a task
/// throws, the rest may be skipped, and the first exception is thrown here.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace lazuli::runtime
