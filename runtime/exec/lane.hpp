// The numbered work on one stream, and the events that tell how far it has got.
//
// `begin` and `end` are lock-free; the rest is guarded by the mutex of `Streams`. A lane may serve
// one stream after another, but its work always finishes in the order of its numbers.
//
// Lane 0 has the device's own stream. Only the thread that opened another lane touches its stream,
// since that thread may start to capture it at any time, and `cudaStreamPerThread` names another
// stream elsewhere. So each piece of work on such a lane is fenced as it ends.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <thread>

#include "runtime/exec/backend.hpp"
#include "runtime/memory/storage.hpp"

namespace lazuli::runtime {

/// Throws `ArgumentError` if `stream` is being captured into a graph.
void refuse_if_capturing(Backend& backend, Stream stream);

class Lane {
 public:
  Lane(Backend& backend, std::size_t index) : backend_(backend), index_(index) {}

  std::size_t index() const { return index_; }
  Stream stream() const { return stream_; }
  bool is_callers() const { return index_ != 0; }
  /// Whether the stream may be touched. A caller may destroy theirs once its scope has ended.
  bool is_open() const { return is_open_; }

  /// Goes on on `stream`, after the lane's earlier work.
  void open(Stream stream);
  void close();

  Point begin();
  void end();
  /// The latest work that has begun.
  std::uint64_t latest() const;

  /// Records an event after all that is on the stream now.
  Event fence();
  // These two throw `ArgumentError` where an event is needed on a stream that is being captured.
  /// The earliest event that follows work `number`, recording one if need be; null if it is done.
  Event event_after(std::uint64_t number);
  /// An event that follows all the lane's work; null if that is known to be done.
  Event event_after_all();

  /// What is known without asking the device.
  bool is_done(std::uint64_t number) const { return number <= done_; }
  /// Asks the device how far it has got.
  void poll();
  /// Notes that `event`, from this lane, has passed.
  void passed(const Event& event);

  /// Whether the handle names another stream on each thread.
  bool is_bound_to_thread() const;

 private:
  struct Fence {
    std::uint64_t through;  ///< all work up to this number precedes the event
    Event event;
  };

  Backend& backend_;
  const std::size_t index_;
  Stream stream_ = nullptr;
  bool is_open_ = false;
  std::thread::id opener_;

  /// The latest number, above a count of the pieces of work that are still being enqueued.
  std::atomic<std::uint64_t> state_{0};
  /// A number up to which all work has been enqueued.
  std::atomic<std::uint64_t> enqueued_{0};
  std::uint64_t done_ = 0;
  std::deque<Fence> fences_;  // earliest first
};

}  // namespace lazuli::runtime
