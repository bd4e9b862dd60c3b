// Arrays that stay in their files. They are read with `pread`, since a mapped file that shrank
// would end the process with a signal.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "graph/ops/checks.hpp"
#include "lazuli/files.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/on_file.hpp"
#include "runtime/pieces/source.hpp"

namespace lazuli {
namespace {

using graph::text;

/// It stays open, so an array keeps its value when `save_npy` replaces the file.
class OpenFile {
 public:
  explicit OpenFile(const std::filesystem::path& path)
      : path_(std::filesystem::absolute(path)),
        file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (!file_) throw FileError(runtime::last_system_error());
    if (!S_ISREG(status().st_mode))
      throw FileError("it is not a regular file, so it cannot be read in pieces");
  }

  const std::filesystem::path& path() const { return path_; }
  std::int64_t size() const { return status().st_size; }

  /// Fewer than `bytes` only at the end of the file.
  std::size_t up_to(void* to, std::size_t bytes, std::int64_t offset) const {
    std::size_t done = 0;
    while (done < bytes) {
      const ssize_t count = pread(file_.number(), static_cast<char*>(to) + done, bytes - done,
                                  offset + static_cast<off_t>(done));
      if (count == 0) break;
      if (count < 0 && errno != EINTR) throw FileError(runtime::last_system_error());
      done += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    }
    return done;
  }

  void read(void* to, std::size_t bytes, std::int64_t offset) const {
    if (status().st_nlink == 0 && !std::filesystem::exists(path_))
      throw FileError("it has been removed since it was opened");
    if (up_to(to, bytes, offset) < bytes)
      throw FileError(text("it has shrunk to ", size(), " bytes since it was opened"));
  }

 private:
  struct stat status() const {
    struct stat found {};
    if (fstat(file_.number(), &found) != 0) throw FileError(runtime::last_system_error());
    return found;
  }

  std::filesystem::path path_;
  runtime::Descriptor file_;
};

/// The row-major elements from byte `offset` on.
Array array_in(const std::shared_ptr<OpenFile>& file, std::int64_t offset, const Shape& shape,
               DType dtype, bool is_swapped) {
  const auto source = std::make_shared<runtime::Source>();
  source->shape = shape;
  source->dtype = dtype == boolean ? uint8 : dtype;  // any byte but 0 is true
  source->read = [=](std::byte* to, std::int64_t first, std::int64_t count) {
    const auto width = static_cast<std::int64_t>(itemsize(dtype));
    runtime::on_file("cannot read", file->path(), [&] {
      file->read(to, static_cast<std::size_t>(count * width), offset + first * width);
    });
    const std::size_t number = itemsize(graph::real_type(dtype));
    for (std::byte* at = to; is_swapped && at != to + count * width; at += number)
      std::reverse(at, at + number);
  };
  return runtime::array_of(source, default_device()).astype(dtype);
}

}  // namespace

Array open_npy(const std::filesystem::path& path) {
  return runtime::on_file("open_npy: cannot open", path, [&] {
    const auto file = std::make_shared<OpenFile>(path);
    std::int64_t offset = 0;
    const auto read = [&](char* to, std::size_t bytes) {
      const std::size_t count = file->up_to(to, bytes, offset);
      offset += static_cast<std::int64_t>(count);
      return count;
    };
    const runtime::npy::Header header = runtime::npy::read_header({read, file->size()});
    if (header.long_double) throw FileError("it holds long doubles, which only load_npy reads");
    if (const auto left = static_cast<std::uint64_t>(file->size() - offset);
        left < header.data_bytes()) {
      throw FileError(text("it is truncated: ", header.dtype, " of shape ", header.shape, " needs ",
                           header.data_bytes(), " bytes, and only ", left, " are there"));
    }
    std::vector<std::int64_t> extents(header.shape.begin(), header.shape.end());
    if (header.fortran_order) std::ranges::reverse(extents);
    const Array stored = array_in(file, offset, extents, header.dtype, header.swapped);
    return header.fortran_order ? stored.T() : stored;
  });
}

Array open_raw(const std::filesystem::path& path, DType dtype, std::int64_t offset) {
  graph::check_dtype("open_raw", dtype);
  if (offset < 0) graph::refuse("open_raw", "the offset must be at least 0, but is ", offset);
  return runtime::on_file("open_raw: cannot open", path, [&] {
    const auto file = std::make_shared<OpenFile>(path);
    const std::int64_t bytes = file->size() - offset;
    const auto width = static_cast<std::int64_t>(itemsize(dtype));
    if (bytes < 0)
      throw FileError(text("it has only ", file->size(), " bytes, and the offset is ", offset));
    if (bytes % width != 0) {
      throw FileError(text("its ", bytes, " bytes from offset ", offset, " end ", bytes % width,
                           " into an element of ", dtype,
                           "; to drop them, open it as uint8, slice it, and view that as ", dtype));
    }
    return array_in(file, offset, {bytes / width}, dtype, false);
  });
}

}  // namespace lazuli
