#include "runtime/cache/kernel_cache.hpp"

#include <algorithm>
#include <chrono>

#include "graph/base/log.hpp"
#include "graph/base/text.hpp"
#include "runtime/cache/disk_cache.hpp"
#include "runtime/system/thread_pool.hpp"
#include "runtime/system/trace.hpp"

namespace lazuli::runtime {
namespace {

using Clock = std::chrono::steady_clock;

/// A loaded kernel carries the shape of its blocks, which the text alone need not fix.
std::string key_of(const codegen::Source& source) {
  return graph::text(source.threads, " ", source.shared_bytes, "\n", source.text);
}

void log_kernel(std::string_view how, const Backend& backend, const codegen::Source& source,
                Clock::time_point start) {
  if (!graph::is_logging()) return;
  const auto time = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - start);
  graph::log("kernel", graph::text(how, " for ", backend.name(), " in ", time.count() / 1000, ".",
                                   time.count() / 100 % 10, " ms, from ",
                                   graph::byte_size(source.text.size()), " of source"));
}

}  // namespace

std::vector<LoadedKernel> KernelCache::get(std::span<const codegen::Source* const> sources) {
  std::vector<std::shared_future<LoadedKernel>> promised;
  std::vector<Claim> claims;
  Entries evicted;
  // Read now, because a bad setting must not throw once other threads rely on the claims.
  thread_count();
  {
    const std::scoped_lock lock(mutex_);
    for (const codegen::Source* source : sources) {
      Entry& entry = entries_[key_of(*source)];
      if (!entry.kernel.valid()) {
        claims.push_back({source});
        entry.kernel = claims.back().kernel.get_future();
      }
      entry.used_at = ++uses_;
      promised.push_back(entry.kernel);
    }
    evicted = take_excess();
  }
  parallel_for(std::ssize(claims), [&](std::int64_t i) { fulfil(claims[i]); });

  std::vector<LoadedKernel> kernels;
  kernels.reserve(promised.size());
  for (const auto& kernel : promised) kernels.push_back(kernel.get());
  return kernels;
}

void KernelCache::fulfil(Claim& claim) {
  try {
    claim.kernel.set_value(build(*claim.source));
  } catch (...) {
    // The failure may pass, so it is not kept.
    Entries::node_type failed;
    {
      const std::scoped_lock lock(mutex_);
      failed = entries_.extract(key_of(*claim.source));
    }
    claim.kernel.set_exception(std::current_exception());
  }
}

LoadedKernel KernelCache::build(const codegen::Source& source) {
  const Clock::time_point start = Clock::now();
  const std::string key = graph::text(backend_.compiler_identity(), "\n", source.text);
  const DiskCache disk;
  if (const auto binary = disk.find(key)) {
    try {
      LoadedKernel kernel = backend_.load(*binary, source);
      ++loaded_from_disk;
      log_kernel("loaded from disk", backend_, source, start);
      return kernel;
    } catch (const DeviceError& error) {
      graph::log("cache", graph::text("compiling again: ", error.what()));
    }
  }
  const TraceRange range("lazuli: compile");
  const std::string binary = backend_.compile(source);
  ++compiled;
  LoadedKernel kernel = backend_.load(binary, source);
  disk.store(key, binary);
  log_kernel("compiled", backend_, source, start);
  return kernel;
}

KernelCache::Entries KernelCache::take_excess() {
  Entries evicted;
  if (entries_.size() <= capacity) return evicted;
  // A quarter goes at once, so that the wait for the device is rare.
  std::vector<std::uint64_t> times;
  for (const auto& [key, entry] : entries_) times.push_back(entry.used_at);
  const auto oldest_kept = times.end() - capacity * 3 / 4;
  std::nth_element(times.begin(), oldest_kept, times.end());
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const auto current = entry++;
    if (current->second.used_at < *oldest_kept) evicted.insert(entries_.extract(current));
  }
  return evicted;
}

void KernelCache::clear() {
  Entries evicted;
  const std::scoped_lock lock(mutex_);
  evicted.swap(entries_);
}

std::size_t KernelCache::size() {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

}  // namespace lazuli::runtime
