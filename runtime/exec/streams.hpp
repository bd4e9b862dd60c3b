// Orders work across a device's streams. Each piece of work is a numbered point on its stream's
// lane; memory remembers the points that touched it. The device's own stream needs no events.
//
// Others may rely on a mark as soon as they can reach the memory, so enqueue the last use of a
// block before dropping it, and a write before publishing it. No lock is held during a wait.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "runtime/exec/backend.hpp"
#include "runtime/exec/lane.hpp"
#include "runtime/memory/storage.hpp"

namespace lazuli::runtime {

class Streams;

/// One piece of work that this thread is putting on its current stream. Declare what it touches,
/// then enqueue; the destructor ends it.
class Work {
 public:
  /// Work that is `long_running` is fenced by events, so that a wait for what came before it, or
  /// for it alone, does not wait for more. Throws `ArgumentError` if the stream is being captured.
  Work(Streams& streams, bool long_running);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

  Stream stream() const { return lane_ != nullptr ? lane_->stream() : nullptr; }
  /// Orders this work after the last write.
  void reads(Storage& storage);
  /// Orders this work after every earlier use, those before the block was pooled too.
  void writes(Storage& storage);

 private:
  void follow(Point earlier);

  Streams& streams_;
  Lane* const lane_;  ///< null on a device without streams
  Point point_;
  bool is_fenced_ = false;
};

class Streams {
 public:
  explicit Streams(Backend& backend);

  // Once one of these has met a `DeviceError`, they all throw it.
  /// Blocks until the last write to `storage` is done.
  void wait_for(const Storage& storage);
  /// Blocks until every read and write of `storage` is done.
  void wait_until_idle(const Storage& storage);
  /// Blocks until all started work is done.
  void wait_for_all();

  /// The lane of this thread's stream; null on a device without streams.
  Lane* current_lane();
  /// That stream itself. Unlike the lane, it can be had while it is being captured.
  Stream current_stream();
  /// Whether all use of `storage`, other than on `lane`, is known to be done. Makes no driver call.
  bool is_idle(const Storage& storage, const Lane* lane = nullptr);
  /// Puts events after the uses of `storage`, so that `poll` can see them finish.
  void watch(const Storage& storage);
  /// Asks the device what has finished.
  void poll();

  std::size_t lane_count();

  /// Until the matching `leave`, this thread's work goes to `stream`, on the device that has it.
  static void enter(Stream stream);
  static void leave() noexcept;

 private:
  friend class Work;

  Lane& open_lane(Stream stream);
  Lane& free_lane(Stream stream);
  std::vector<Point> uses_of(const Storage& storage);
  void wait_for(Point point);
  void wait_on(Lane& lane, const Event& event);
  /// Runs `action` under the lock. A `DeviceError` from it is kept for the waits to throw. An
  /// `ArgumentError` leaves the device good, and is returned.
  template <class Action>
  std::exception_ptr guarded(Action action) noexcept;
  void note_failure(const std::exception& error);
  void throw_if_failed() const;

  Backend& backend_;
  std::mutex mutex_;
  std::deque<Lane> lanes_;
  Lane* own_lane_ = nullptr;
  std::string failure_;  ///< never changes once `has_failed_` is set
  std::atomic<bool> has_failed_{false};
};

}  // namespace lazuli::runtime
