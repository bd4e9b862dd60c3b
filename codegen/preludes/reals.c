// Real functions that the C library lacks, or has in a form that does not vectorise.

LZ_FUNCTION int lz_isinf$f($real x) { return fabs$f(x) == lz_infinity$f(); }

LZ_FUNCTION int lz_isfinite$f($real x) { return fabs$f(x) < lz_infinity$f(); }

LZ_FUNCTION $real lz_sign$f($real x) { return x != x ? x : x == 0 ? 0 : copysign$f(1.0$f, x); }

// Zeros and subnormals count as the least normal number. The greatest numbers, infinities and NaN
// count as its reciprocal, so that the result can be negated and still be a normal exponent.
LZ_FUNCTION int lz_exponentf(float x) {
  const int stored = (int)(lz_to_bitsf(x) >> 23 & 0xff) - 127;
  const int raised = stored > -126 ? stored : -126;
  return raised < 126 ? raised : 126;
}

LZ_FUNCTION int lz_exponent(double x) {
  const int stored = (int)(lz_to_bits(x) >> 52 & 0x7ff) - 1023;
  const int raised = stored > -1022 ? stored : -1022;
  return raised < 1022 ? raised : 1022;
}

LZ_FUNCTION float lz_power_of_twof(int n) { return lz_from_bitsf((lz_u32)(n + 127) << 23); }

LZ_FUNCTION double lz_power_of_two(int n) { return lz_from_bits((lz_u64)(n + 1023) << 52); }

// IEEE 754's minimum: NaN wins and -0 is below 0, so the operands' order never matters. The two
// selections differ only in those cases, where the union of their bits is the answer.
LZ_FUNCTION $real lz_portable_minimum$f($real a, $real b) {
  return lz_from_bits$f(lz_to_bits$f(a < b ? a : b) | lz_to_bits$f(b < a ? b : a));
}

LZ_FUNCTION float lz_minimumf(float a, float b) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
  float least;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(least) : "f"(a), "f"(b));
  return least;
#else
  return lz_portable_minimumf(a, b);
#endif
}

LZ_FUNCTION float lz_maximumf(float a, float b) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
  float greatest;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(greatest) : "f"(a), "f"(b));
  return greatest;
#else
  return -lz_portable_minimumf(-a, -b);
#endif
}

LZ_FUNCTION double lz_minimum(double a, double b) { return lz_portable_minimum(a, b); }

LZ_FUNCTION double lz_maximum(double a, double b) { return -lz_portable_minimum(-a, -b); }

LZ_FUNCTION float lz_hypotf(float a, float b) {
#ifdef __CUDA_ARCH__
  return hypotf(a, b);
#else
  const float length = (float)sqrt((double)a * a + (double)b * b);
  return lz_isinff(a) | lz_isinff(b) ? lz_infinityf() : length;
#endif
}

// Also on the GPU, where CUDA's hypot overflows beside the largest double.
LZ_FUNCTION double lz_hypot(double a, double b) {
  const int is_large = (fabs(a) > 0x1p500) | (fabs(b) > 0x1p500);
  const int is_small = (fabs(a) < 0x1p-400) & (fabs(b) < 0x1p-400);
  const double scale = is_large ? 0x1p-600 : is_small ? 0x1p600 : 1;
  const double unscale = is_large ? 0x1p600 : is_small ? 0x1p-600 : 1;
  const double x = a * scale, y = b * scale;
  const double length = sqrt(x * x + y * y) * unscale;
  return lz_isinf(a) | lz_isinf(b) ? lz_infinity() : length;
}

LZ_FUNCTION $real lz_remainder$f($real a, $real b) {
  const $real rest = fmod$f(a, b);
  return rest == 0 ? copysign$f(0.0$f, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

// Built on the exact remainder, since a / b may round up to a whole number.
LZ_FUNCTION $real lz_floor_divide$f($real a, $real b) {
  const $real rest = fmod$f(a, b);
  const $real nearly = (a - rest) / b - ((rest != 0) & ((rest < 0) != (b < 0)) ? 1 : 0);
  const $real below = floor$f(nearly);
  const $real whole = nearly - below > 0.5$f ? below + 1 : below;
  return b == 0 ? a / b : nearly == 0 ? copysign$f(0.0$f, a / b) : whole;
}
