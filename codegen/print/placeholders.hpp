// The placeholders that let the op table and the preludes write one text for many types.
//
//   Floating and complex types         Integer types
//   $real     float or double          $int         the type, such as lz_i8
//   $complex  lz_c64 or lz_c128        $wrap        an unsigned type that C does not promote
//   $f        f or nothing, as in C    $i, $s, $u   a suffix, such as i8
//                                      $bits, $min, $max
#pragma once

#include <string>
#include <string_view>

#include "lazuli/dtype.hpp"

namespace lazuli::codegen {

void replace_all(std::string& text, std::string_view placeholder, std::string_view value);

/// `text` with the placeholders of the class of `dtype` filled in, and any others left alone.
std::string specialised(std::string_view text, DType dtype);

}  // namespace lazuli::codegen
