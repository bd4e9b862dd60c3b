#include "runtime/cpu/openblas.hpp"

#include <climits>

#include "graph/base/text.hpp"
#include "runtime/system/shared_library.hpp"

namespace lazuli::runtime::cpu {

void* openblas_symbol(std::string_view prefix, DType dtype, std::string_view name) {
  static const auto* const library = new SharedLibrary(
      "OpenBLAS", {"libopenblas.so.0"}, "install OpenBLAS (libopenblas0 on Debian and Ubuntu)");
  const char real_letter = dtype == float32 ? 's' : 'd';
  const char complex_letter = dtype == complex64 ? 'c' : 'z';
  return library->require(
      graph::text(prefix, is_complex(dtype) ? complex_letter : real_letter, name).c_str());
}

int blas_int(std::int64_t count) {
  if (count > INT_MAX) {
    throw DeviceError(graph::text("OpenBLAS takes extents and work areas of up to ", INT_MAX,
                                  " elements, and this call needs ", count));
  }
  return static_cast<int>(count);
}

}  // namespace lazuli::runtime::cpu
