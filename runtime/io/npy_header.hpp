// The header of a .npy file, to and from text. Nothing here touches a file or a device.
//
// Parsing trusts nothing: it does not recurse, allocates little, and throws a `FileError` whose
// message is the cause alone, for the caller to put after the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "lazuli/shape.hpp"

namespace lazuli::runtime::npy {

/// The magic string and the two bytes of the version.
inline constexpr std::size_t signature_bytes = 8;

struct Header {
  DType dtype = float32;
  Shape shape;
  bool fortran_order = false;
  bool swapped = false;      ///< the file's byte order is not this machine's
  bool long_double = false;  ///< the file holds long doubles, which load as `dtype`

  std::int64_t count() const;
  /// Of one real number in the file; a complex element has two.
  std::size_t number_bytes() const;
  std::uint64_t data_bytes() const;
};

/// From a file's first bytes, the size of the field that gives the dictionary's length.
std::size_t length_field_bytes(std::string_view signature);
/// Reads that field, and refuses a length that no numeric array needs.
std::size_t dictionary_bytes(std::string_view length_field);
Header parse_dictionary(std::string_view dictionary);

/// All that precedes the data of a row-major array in this machine's byte order.
std::string format_header(DType dtype, const Shape& shape);

}  // namespace lazuli::runtime::npy
