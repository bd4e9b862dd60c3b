// Where the elements of a `kind::File` lie, and how they reach a device.
#pragma once

#include <array>
#include <filesystem>

#include "runtime/exec/backend.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/pieces/box.hpp"

namespace lazuli::runtime {

struct Source : Storage {
  Shape shape;
  DType dtype = float32;
  /// Copies `count` elements from position `first` on. Several threads call it at once.
  std::function<void(std::byte* to, std::int64_t first, std::int64_t count)> read;
};

/// `source` may lack `read`, for an array that is only ever explained.
Array array_of(std::shared_ptr<Source> source, Device device);
/// The source behind the input of a `kind::File`.
const Source& source_of(const Array& handle);

/// An evaluated array on the CPU, as a lazy one on `device`.
Array left_on_host(const Array& x, Device device);

/// Reads through a ring of pinned buffers, so that while one is filled, a GPU copies another and
/// computes on the piece before.
class Loader {
 public:
  explicit Loader(Device device) : device_(device) {}
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader();

  Array load(const Source& source, const Box& box);

 private:
  struct Slot {
    std::shared_ptr<void> memory;
    Event copied;
  };
  Slot& free_slot();

  Device device_;
  std::array<Slot, 6> slots_;
  std::size_t uses_ = 0;
};

}  // namespace lazuli::runtime
