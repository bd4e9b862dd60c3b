#include "runtime/exec/lane.hpp"

#include <algorithm>

#include "lazuli/errors.hpp"

namespace lazuli::runtime {
namespace {

constexpr int count_bits = 16;
constexpr std::uint64_t count_mask = (1U << count_bits) - 1;
constexpr std::size_t max_fences = 256;
/// The value of `cudaStreamPerThread`.
constexpr std::uintptr_t per_thread_stream = 2;

}  // namespace

void refuse_if_capturing(Backend& backend, Stream stream) {
  if (!backend.is_capturing(stream)) return;
  throw ArgumentError(
      "the stream is being captured into a CUDA graph, and Lazuli's work cannot be part of one: "
      "evaluate and wait before the capture, after it, or on another stream");
}

void Lane::open(Stream stream) {
  // Even the same handle may be a new stream, made after the old one was destroyed.
  if (!fences_.empty()) backend_.wait_on_stream(stream, fences_.back().event);
  stream_ = stream;
  is_open_ = true;
  opener_ = std::this_thread::get_id();
}

void Lane::close() {
  is_open_ = false;
  if (!backend_.is_capturing(stream_)) fence();
}

Point Lane::begin() {
  const std::uint64_t before = state_.fetch_add((1U << count_bits) + 1, std::memory_order_relaxed);
  return {index_, (before >> count_bits) + 1};
}

void Lane::end() {
  const std::uint64_t before = state_.fetch_sub(1, std::memory_order_acq_rel);
  if ((before & count_mask) == 1) enqueued_.store(before >> count_bits, std::memory_order_release);
}

std::uint64_t Lane::latest() const { return state_.load(std::memory_order_acquire) >> count_bits; }

Event Lane::fence() {
  // Work that is still being enqueued may land on either side of the event.
  const std::uint64_t state = state_.load(std::memory_order_acquire);
  std::uint64_t through =
      (state & count_mask) == 0 ? state >> count_bits : enqueued_.load(std::memory_order_acquire);
  if (!fences_.empty()) through = std::max(through, fences_.back().through);
  Event event = backend_.record(stream_, false);
  if (fences_.size() == max_fences) poll();
  // The earliest ones stay, or a host that keeps far ahead would never see any pass.
  if (fences_.size() == max_fences) fences_.pop_back();
  fences_.push_back({through, event});
  return event;
}

Event Lane::event_after(std::uint64_t number) {
  if (is_done(number)) return nullptr;
  const auto found = std::partition_point(fences_.begin(), fences_.end(),
                                          [number](const Fence& f) { return f.through < number; });
  if (found != fences_.end()) return found->event;
  return event_after_all();
}

Event Lane::event_after_all() {
  if (!is_callers() && latest() > (fences_.empty() ? done_ : fences_.back().through)) {
    refuse_if_capturing(backend_, stream_);
    return fence();
  }
  // Lazuli's work has an event after it. Another, if it can be had, covers the caller's own too.
  const bool may_touch = is_open_ && (!is_callers() || opener_ == std::this_thread::get_id());
  if (may_touch && !backend_.is_capturing(stream_)) return fence();
  return fences_.empty() ? nullptr : fences_.back().event;
}

void Lane::poll() {
  while (!fences_.empty() && backend_.has_passed(fences_.front().event)) {
    done_ = std::max(done_, fences_.front().through);
    fences_.pop_front();
  }
}

void Lane::passed(const Event& event) {
  const auto found = std::find_if(fences_.begin(), fences_.end(),
                                  [&event](const Fence& f) { return f.event == event; });
  if (found == fences_.end()) return;
  done_ = std::max(done_, found->through);
  fences_.erase(fences_.begin(), found + 1);
}

bool Lane::is_bound_to_thread() const {
  return reinterpret_cast<std::uintptr_t>(stream_) == per_thread_stream;
}

}  // namespace lazuli::runtime
