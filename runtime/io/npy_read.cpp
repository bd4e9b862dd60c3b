// Reading the .npy format. Memory is taken only for bytes that the source really holds.
#include <algorithm>
#include <cstring>
#include <utility>

#include "graph/base/text.hpp"
#include "lazuli/creation.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/npy_header.hpp"

namespace lazuli::runtime::npy {
namespace {

using graph::text;

class Reader {
 public:
  explicit Reader(Source source) : source_(std::move(source)), left_(source_.size) {}

  /// Fewer than `bytes` only at the end of the file.
  std::string up_to(std::uint64_t bytes) {
    // Unless the bytes are known to be there, the buffer grows with what has arrived.
    constexpr std::uint64_t first_step = 1 << 16;
    const bool are_there = left_ && !source_.size_is_claimed;
    std::string data;
    while (data.size() < bytes) {
      const std::size_t had = data.size();
      const std::size_t room = are_there ? bytes : std::min(bytes, 2 * had + first_step);
      data.resize(room);
      data.resize(had + source_.read(&data[had], room - had));
      if (data.size() < room) break;
    }
    if (left_) *left_ -= std::min<std::uint64_t>(*left_, data.size());
    return data;
  }

  std::string exactly(std::uint64_t bytes, std::string_view what) {
    const auto truncated = [&](std::uint64_t found) {
      return FileError(text("it is truncated: ", what, " needs ", bytes, " bytes, and only ", found,
                            " are there"));
    };
    if (left_ && *left_ < bytes) throw truncated(*left_);
    std::string data = up_to(bytes);
    if (data.size() < bytes) throw truncated(data.size());
    return data;
  }

  Header header() {
    const std::size_t field_bytes = length_field_bytes(up_to(signature_bytes));
    const std::size_t length = dictionary_bytes(exactly(field_bytes, "its header's length"));
    return parse_dictionary(exactly(length, "its header"));
  }

 private:
  Source source_;
  std::optional<std::uint64_t> left_;
};

void swap_bytes(std::string& data, std::size_t width) {
  for (char* at = data.data(); at != data.data() + data.size(); at += width) {
    std::reverse(at, at + width);
  }
}

void narrow_long_doubles(std::string& data) {
  const std::size_t count = data.size() / sizeof(long double);
  for (std::size_t i = 0; i < count; ++i) {
    long double wide = 0;
    std::memcpy(&wide, &data[i * sizeof wide], sizeof wide);
    const auto narrow = static_cast<double>(wide);
    std::memcpy(&data[i * sizeof narrow], &narrow, sizeof narrow);
  }
  data.resize(count * sizeof(double));
}

}  // namespace

Header read_header(Source source) { return Reader(std::move(source)).header(); }

Array read_array(Source source) {
  Reader file(std::move(source));
  const Header header = file.header();
  std::string data =
      file.exactly(header.data_bytes(), text(header.dtype, " of shape ", header.shape));
  if (header.swapped) swap_bytes(data, header.number_bytes());
  if (header.long_double) narrow_long_doubles(data);
  if (header.dtype == boolean) {
    // Kernels count on true being 1, and NumPy takes any other byte but 0 for true as well.
    for (char& byte : data) byte = static_cast<char>(byte != 0);
  }

  std::vector<std::int64_t> extents(header.shape.begin(), header.shape.end());
  if (header.fortran_order) std::ranges::reverse(extents);
  const Array stored = detail::upload(data.data(), header.count(), extents, header.dtype);
  return header.fortran_order ? stored.T() : stored;
}

}  // namespace lazuli::runtime::npy
