// load_npy. Memory is taken only for bytes that the file really holds.
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <optional>

#include "graph/base/text.hpp"
#include "lazuli/creation.hpp"
#include "lazuli/npy.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/system/descriptor.hpp"

namespace lazuli {
namespace {

using graph::text;
namespace npy = runtime::npy;

class Reader {
 public:
  explicit Reader(const std::filesystem::path& path) : file_(std::fopen(path.c_str(), "rbe")) {
    struct stat status {};
    if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail();
    if (S_ISREG(status.st_mode)) left_ = status.st_size;
  }

  /// Fewer than `bytes` only at the end of the file.
  std::string up_to(std::uint64_t bytes) {
    // A pipe has no size, so its buffer grows with what has arrived.
    constexpr std::uint64_t first_step = 1 << 16;
    std::string data;
    while (data.size() < bytes) {
      const std::size_t had = data.size();
      data.resize(left_ ? bytes : std::min<std::uint64_t>(bytes, 2 * had + first_step));
      data.resize(had + std::fread(&data[had], 1, data.size() - had, file_.get()));
      if (std::ferror(file_.get()) != 0) fail();
      if (std::feof(file_.get()) != 0) break;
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

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  [[noreturn]] static void fail() { throw FileError(runtime::last_system_error()); }

  std::unique_ptr<std::FILE, Close> file_;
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

Array read_array(Reader& file) {
  const std::size_t field_bytes = npy::length_field_bytes(file.up_to(npy::signature_bytes));
  const std::size_t length =
      npy::dictionary_bytes(file.exactly(field_bytes, "its header's length"));
  const npy::Header header = npy::parse_dictionary(file.exactly(length, "its header"));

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

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  const auto because = [&path](std::string_view cause) {
    return text("load_npy: cannot load '", path.string(), "': ", cause);
  };
  try {
    Reader file(path);
    return read_array(file);
  } catch (const FileError& error) {
    throw FileError(because(error.what()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(because("the host has no room for its contents"));
  }
}

}  // namespace lazuli
