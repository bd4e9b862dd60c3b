// Writing the .npy format.
#include <unistd.h>

#include <system_error>

#include "runtime/io/npy.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/pieces/download.hpp"
#include "runtime/system/replace_file.hpp"

namespace lazuli::runtime::npy {
namespace {

/// NumPy has no bfloat16, and float32 holds every such value.
DType saved_type(DType dtype) { return dtype == bfloat16 ? float32 : dtype; }

}  // namespace

std::string file_contents(const Array& x) {
  const DType dtype = saved_type(x.dtype());
  std::string contents = format_header(dtype, x.shape());
  const std::size_t header_bytes = contents.size();
  contents.resize(header_bytes + static_cast<std::size_t>(x.size()) * itemsize(dtype));
  if (x.size() != 0) download_all(x.astype(dtype), contents.data() + header_bytes);
  return contents;
}

void write_box(const Descriptor& file, const Array& x, const Box& box, bool with_header) {
  const DType dtype = saved_type(x.dtype());
  const std::string header = format_header(dtype, box.whole);
  check_file_size(header.size() +
                  static_cast<std::size_t>(graph::element_count(box.whole)) * itemsize(dtype));
  std::int64_t position = 0;  // a pipe cannot seek, and need not if the runs come in order
  const auto write = [&](std::int64_t offset, std::string_view bytes) {
    if ((offset != position && lseek(file.number(), offset, SEEK_SET) < 0) ||
        !file.write_all(bytes))
      throw std::system_error(errno, std::generic_category());
    position = offset + std::ssize(bytes);
  };
  if (with_header) write(0, header);
  download_box(x.astype(dtype), box, [&](std::int64_t offset, std::string_view bytes) {
    write(std::ssize(header) + offset, bytes);
  });
}

}  // namespace lazuli::runtime::npy
