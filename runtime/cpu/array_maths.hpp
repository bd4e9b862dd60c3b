// The C library's maths on whole arrays, for `codegen::HostFunctions`.
//
// Vector and scalar versions round differently, so where glibc has a vector version every element
// goes through it, the last few too. `out` may be the same memory as `a` or `b`.
#pragma once

namespace lazuli::runtime::cpu {

void map_float(int function, float* out, const float* a, const float* b, long long count);
void map_double(int function, double* out, const double* a, const double* b, long long count);

}  // namespace lazuli::runtime::cpu
