// Writing the .npy format.
#include <span>

#include "runtime/io/npy.hpp"
#include "runtime/io/npy_header.hpp"

namespace lazuli::runtime::npy {
namespace {

template <Number N>
void copy_as(const Array& x, char* to) {
  x.copy_to(std::span(reinterpret_cast<N*>(to), static_cast<std::size_t>(x.size())));
}

void copy_bytes(const Array& x, char* to) {
  switch (x.dtype()) {
    case boolean:
      return copy_as<bool>(x, to);
    case int8:
      return copy_as<std::int8_t>(x, to);
    case int16:
      return copy_as<std::int16_t>(x, to);
    case int32:
      return copy_as<std::int32_t>(x, to);
    case int64:
      return copy_as<std::int64_t>(x, to);
    case uint8:
      return copy_as<std::uint8_t>(x, to);
    case uint16:
      return copy_as<std::uint16_t>(x, to);
    case uint32:
      return copy_as<std::uint32_t>(x, to);
    case uint64:
      return copy_as<std::uint64_t>(x, to);
    case float16:
      return copy_as<std::uint16_t>(x.view(uint16), to);
    case bfloat16:
    case float32:
      return copy_as<float>(x, to);
    case float64:
      return copy_as<double>(x, to);
    case complex64:
      return copy_as<std::complex<float>>(x, to);
    case complex128:
      return copy_as<std::complex<double>>(x, to);
  }
}

}  // namespace

std::string file_contents(const Array& x) {
  // NumPy has no bfloat16, and float32 holds every such value.
  const DType dtype = x.dtype() == bfloat16 ? float32 : x.dtype();
  std::string contents = format_header(dtype, x.shape());
  const std::size_t header_bytes = contents.size();
  contents.resize(header_bytes + static_cast<std::size_t>(x.size()) * itemsize(dtype));
  copy_bytes(x, contents.data() + header_bytes);
  return contents;
}

}  // namespace lazuli::runtime::npy
