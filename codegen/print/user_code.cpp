#include "codegen/print/user_code.hpp"

#include "codegen/print/expression.hpp"

namespace lazuli::codegen {

// Both make a missing `return` an error. In C, tgmath.h gives `exp(x)` the type of `x`, as CUDA
// does, and brings two macros that users may well want as names.
std::string_view user_code_preamble(Dialect dialect) {
  if (dialect == Dialect::cuda) {
    return "#ifdef __CUDACC_RTC__\n"
           "#pragma nv_diag_error 117, 940\n"
           "#endif\n";
  }
  return "#undef sqrt\n#undef fabs\n#undef copysign\n#undef floor\n#undef ceil\n#undef trunc\n"
         "#undef rint\n#undef fma\n"
         "#include <stdbool.h>\n"
         "#include <tgmath.h>\n"
         "#undef I\n"
         "#undef complex\n"
         "#pragma GCC diagnostic error \"-Wreturn-type\"\n"
         "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n";
}

std::string define_user_code(const graph::UserCode& code, std::string_view symbol,
                             std::span<const DType> parameters, DType result) {
  // Ours is a byte, to which `return 256` would give false.
  const auto name_of = [](DType dtype) {
    return dtype == boolean ? std::string("bool") : std::string(type_name(dtype));
  };
  std::string list;
  for (std::size_t i = 0; i < parameters.size(); ++i)
    list += text(i == 0 ? "" : ", ", name_of(parameters[i]), " ", code.parameters[i]);
  return text("#line 1 \"", code.name, "\"\nLZ_FUNCTION ", name_of(result), " ", symbol, "(", list,
              ") { ", code.body, "\n}\n#line 1 \"kernel\"\n");
}

}  // namespace lazuli::codegen
