// A libFuzzer target: any bytes give a header or a FileError, and a header survives a round trip.
#include <cstdlib>

#include "lazuli/errors.hpp"
#include "runtime/io/npy_header.hpp"

namespace npy = lazuli::runtime::npy;

namespace {

npy::Header parse(std::string_view file) {
  const std::size_t field = npy::length_field_bytes(file.substr(0, npy::signature_bytes));
  file.remove_prefix(npy::signature_bytes);
  const std::size_t length = npy::dictionary_bytes(file.substr(0, field));
  return npy::parse_dictionary(file.substr(std::min(field, file.size()), length));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  npy::Header header;
  try {
    header = parse({reinterpret_cast<const char*>(data), size});
  } catch (const lazuli::FileError&) {
    return 0;
  }
  const npy::Header again = parse(npy::format_header(header.dtype, header.shape));
  if (again.dtype != header.dtype || again.shape != header.shape || header.data_bytes() > INT64_MAX)
    std::abort();
  return 0;
}
