#include "runtime/exec/replays.hpp"

#include <algorithm>

#include "runtime/system/trace.hpp"

namespace lazuli::runtime {
namespace {

/// Enough for a ring of a few input buffers, with results that alternate between two blocks.
constexpr std::size_t most_graphs = 16;
/// Making a graph takes about as long as making its launches this many times.
constexpr std::int64_t replays_that_pay = 16;

LaunchGraph record(Backend& backend, Recording recording, Counters& counts,
                   const std::function<void(const Queue&)>& enqueue) {
  if (recording == Recording::of_stream)
    return backend.capture_stream([&](Stream stream) { enqueue({stream, &counts, true}); });
  std::vector<KeptLaunch> kept;
  enqueue({nullptr, &counts, true, &kept});
  std::vector<Launch> launches;
  launches.reserve(kept.size());
  for (const KeptLaunch& launch : kept)
    launches.push_back({launch.kernel, launch.blocks, launch.arguments});
  return backend.capture(launches);
}

}  // namespace

Replays::Entry& Replays::find(std::span<const std::uint64_t> key) {
  auto found = std::ranges::find_if(
      entries_, [key](const Entry& entry) { return std::ranges::equal(entry.key, key); });
  if (found == entries_.end()) {
    if (entries_.size() < most_graphs) entries_.emplace_back();
    found = entries_.end() - 1;
    if (found->is_tried && found->runs < patience_ + replays_that_pay) patience_ *= 2;
    found->runs = 0;
    found->is_tried = false;
    found->graph = nullptr;
    found->key.assign(key.begin(), key.end());
  }
  std::rotate(entries_.begin(), found, found + 1);
  return entries_.front();
}

void Replays::run(Backend& backend, std::span<const std::uint64_t> key, Recording recording,
                  const Queue& queue, const std::function<void(const Queue&)>& enqueue) {
  Entry& entry = find(key);
  if (entry.runs++ >= patience_ && !std::exchange(entry.is_tried, true)) {
    entry.counts = std::make_unique<Counters>();
    entry.graph = record(backend, recording, *entry.counts, enqueue);
  }
  if (entry.graph == nullptr) return enqueue(queue);
  const TraceRange range("lazuli: graph");
  backend.replay(entry.graph.get(), queue.stream);
  for (const auto count : {&Counters::kernel_launches, &Counters::fft_calls, &Counters::gemm_calls})
    (queue.counters->*count).fetch_add((*entry.counts).*count, std::memory_order_relaxed);
}

}  // namespace lazuli::runtime
