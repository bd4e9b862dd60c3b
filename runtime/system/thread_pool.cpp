#include "runtime/system/thread_pool.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <fstream>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "graph/base/environment.hpp"

namespace lazuli::runtime {
namespace {

/// Kernels come in bursts, and waking a thread costs more than a small kernel does.
constexpr std::chrono::microseconds spin_time{100};

template <class Condition>
bool spin_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + spin_time;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

int usable_cores() {
  int cores = static_cast<int>(std::thread::hardware_concurrency());
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  // A container may see every core of its host, yet be given the time of a few.
  std::ifstream limit("/sys/fs/cgroup/cpu.max");
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (limit >> quota >> period && period > 0) {
    cores = static_cast<int>(std::min<std::int64_t>(cores, (quota + period - 1) / period));
  }
  return std::max(cores, 1);
}

struct Job {
  const std::function<void(std::int64_t)>& task;
  const std::int64_t count;
  std::atomic<std::int64_t> next{0};
  /// Threads of the pool that may still touch the job.
  std::atomic<int> helpers{0};
  std::atomic<bool> failed{false};
  std::exception_ptr error{};

  /// Shares shrink as the job goes on: long runs of memory first, and an even finish.
  void work() noexcept {
    const std::int64_t shares = std::int64_t{4} * thread_count();
    try {
      while (true) {
        const std::int64_t left = count - next.load(std::memory_order_relaxed);
        const std::int64_t share = std::max<std::int64_t>(left / shares, 1);
        const std::int64_t first = next.fetch_add(share, std::memory_order_relaxed);
        if (first >= count) return;
        for (std::int64_t i = first; i < std::min(first + share, count); ++i) task(i);
      }
    } catch (...) {
      next.store(count, std::memory_order_relaxed);
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

class ThreadPool {
 public:
  ThreadPool() {
    try {
      for (int i = 1; i < thread_count(); ++i) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Callers do their own work, so fewer threads only cost time.
    }
  }

  void run(Job& job) {
    offer(job);
    job.work();
    {
      const std::scoped_lock lock(mutex_);
      withdraw(job);
    }
    const auto is_done = [&job] { return job.helpers.load(std::memory_order_acquire) == 0; };
    if (spin_until(is_done)) return;
    std::unique_lock lock(mutex_);
    helper_left_.wait(lock, is_done);
  }

 private:
  void offer(Job& job) {
    {
      const std::scoped_lock lock(mutex_);
      jobs_.push_back(&job);
      has_jobs_.store(true, std::memory_order_relaxed);
    }
    if (job.count >= thread_count()) {
      job_offered_.notify_all();
    } else {
      for (std::int64_t i = 1; i < job.count; ++i) job_offered_.notify_one();
    }
  }

  void withdraw(Job& job) {
    std::erase(jobs_, &job);
    has_jobs_.store(!jobs_.empty(), std::memory_order_relaxed);
  }

  [[noreturn]] void serve() {
    pthread_setname_np(pthread_self(), "lazuli");
    while (true) {
      spin_until([this] { return has_jobs_.load(std::memory_order_relaxed); });
      std::unique_lock lock(mutex_);
      job_offered_.wait(lock, [this] { return !jobs_.empty(); });
      Job& job = *jobs_.front();
      job.helpers.fetch_add(1, std::memory_order_relaxed);
      lock.unlock();
      job.work();
      lock.lock();
      withdraw(job);
      if (job.helpers.fetch_sub(1, std::memory_order_release) == 1) helper_left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable job_offered_, helper_left_;
  std::vector<Job*> jobs_;
  std::atomic<bool> has_jobs_{false};
};

}  // namespace

int thread_count() {
  static const int count = static_cast<int>(
      graph::environment_number("LAZULI_CPU_THREADS", 1, 4096).value_or(usable_cores()));
  return count;
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  if (count <= 1 || thread_count() == 1) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  static auto* const pool = new ThreadPool;
  Job job{task, count};
  pool->run(job);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace lazuli::runtime
