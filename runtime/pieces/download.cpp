#include "runtime/pieces/download.hpp"

#include <cstring>

#include "lazuli/eval.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/pieces/pieces.hpp"

namespace lazuli::runtime {
namespace {

constexpr std::size_t staged_bytes = PinnedBuffers::bytes;

class Downloader {
 public:
  explicit Downloader(const RunWriter& write) : write_(write) {}

  void add(const Array& piece, Box box, const graph::Part& part) {
    if (!part.is_whole()) box.corner[part.axis] += part.begin;
    box.shape = piece.shape();
    Context& context = context_of(piece.device());
    const auto* data = static_cast<const char*>(finished(piece).data);
    const auto width = static_cast<std::int64_t>(itemsize(piece.dtype()));
    const std::int64_t step = static_cast<std::int64_t>(staged_bytes) / width;
    for (std::int64_t first = 0; first < piece.size(); first += step) {
      const std::int64_t end = std::min(first + step, piece.size());
      const char* bytes = data + first * width;
      if (context.target.gpu)
        bytes = staged(context, bytes, static_cast<std::size_t>((end - first) * width));
      box.for_each_run(
          first, end, [&](std::int64_t position, std::int64_t own, std::int64_t count) {
            write_(position * width,
                   {bytes + (own - first) * width, static_cast<std::size_t>(count * width)});
          });
    }
  }

 private:
  const char* staged(Context& context, const char* from, std::size_t bytes) {
    // A small array is not worth pinning a buffer for.
    if (!pinned_ && bytes == staged_bytes) pinned_ = context.pinned.take();
    if (!pinned_) plain_.resize(bytes);
    char* const to = pinned_ ? static_cast<char*>(pinned_.get()) : plain_.data();
    context.backend->download(to, from, bytes);
    return to;
  }

  const RunWriter& write_;
  std::shared_ptr<void> pinned_;
  std::string plain_;
};

}  // namespace

const Storage& finished(const Array& x) {
  eval(x);
  Context& context = context_of(x.device());
  Storage& storage = storage_of(*graph::node_of(x)->memory);
  if (storage.borrowed) {
    // The caller may have filled it on the current stream since it was wrapped.
    Work(context.streams, false).reads(storage);
    context.streams.wait_until_idle(storage);
  }
  context.streams.wait_for(storage);
  return storage;
}

void download_box(const Array& x, const Box& box, const RunWriter& write) {
  if (x.size() == 0) return;
  Downloader downloader(write);
  for_each_piece(
      x, [&](const graph::Part& part, const Array& piece) { downloader.add(piece, box, part); });
}

void download_all(const Array& x, void* to) {
  const RunWriter copy = [to](std::int64_t offset, std::string_view run) {
    std::memcpy(static_cast<char*>(to) + offset, run.data(), run.size());
  };
  Downloader downloader(copy);
  for_each_piece(x, [&](const graph::Part& part, const Array& piece) {
    if (!part.is_whole()) return downloader.add(piece, {x.shape(), {}, {}}, part);
    context_of(x.device())
        .backend->download(to, finished(piece).data,
                           graph::byte_count(graph::node_of(x)->operation));
  });
}

}  // namespace lazuli::runtime
