// Orders work across a device's streams. Each piece of work is a numbered point on its stream's
// lane; memory remembers the points that touched it. Work on one stream costs no driver call.
#pragma once

#include <cstdint>
#include <memory>

#include "runtime/backend.hpp"
#include "runtime/storage.hpp"

namespace lazuli::runtime {

/// One piece of work that this thread is putting on its current stream. Declare what it touches,
/// then enqueue; the destructor ends it.
class Work {
 public:
  /// Work that is `long_running` is fenced by events, so that a wait for what came before it, or
  /// for it alone, does not wait for more.
  Work(Streams& streams, bool long_running);
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;
  ~Work();

  Stream stream() const;
  /// Orders this work after the last write.
  void reads(Storage& storage);
  /// Orders this work after every earlier use, those before the block was pooled too.
  void writes(Storage& storage);
};

class Streams {
 public:
  explicit Streams(Backend& backend);

  /// Blocks until the last write to `storage` is done.
  void wait_for(const Storage& storage);
  /// Blocks until all started work is done.
  void wait_for_all();
};

}  // namespace lazuli::runtime
