// Where the elements of a `kind::File` lie, and how they reach a device.
#pragma once

#include <array>
#include <filesystem>
#include <mutex>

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
Array array_of(const std::shared_ptr<Source>& source, Device device);
/// The source behind the input of a `kind::File`.
const Source& source_of(const Array& handle);

/// An evaluated array on the CPU, as a lazy one on `device`.
Array left_on_host(const Array& x, Device device);

/// For a GPU, each thread reads into a slot of pinned memory, and starts its copy. It takes the
/// first of its slots that is free, which is then still in cache. The others let it read
/// ahead while the GPU computes on the piece before.
class Loader {
 public:
  explicit Loader(Device device) : device_(device) {}
  Loader(const Loader&) = delete;
  Loader& operator=(const Loader&) = delete;
  ~Loader() { wait_for_copies(); }

  Array load(const Source& source, const Box& box);

 private:
  static constexpr int most_readers = 16, slots_of_reader = 12;

  void copy_to_gpu(const Source& source, const Box& box, Storage& storage);
  int free_slot(std::int64_t reader);
  std::byte* memory_of(std::int64_t reader, int slot);
  void wait_for_copies() noexcept;

  Device device_;
  std::array<std::array<Event, slots_of_reader>, most_readers> copied_;
  std::mutex mutex_;
  std::array<std::shared_ptr<void>, slots_of_reader> pinned_;  // taken as they are needed
};

}  // namespace lazuli::runtime
