// What the shared preludes leave to the dialect, and the C library without its headers.

#define LZ_FUNCTION static inline __attribute__((always_inline))

#define LZ_OUTLINED static __attribute__((noinline))

LZ_FUNCTION $real lz_lgamma$f($real x) {
  int sign;  // plain lgamma writes it to a global
  return lgamma$f_r(x, &sign);
}

// These are single instructions, whatever the compiler's flags say of built-in functions.

#define fabs$f __builtin_fabs$f

#define copysign$f __builtin_copysign$f

#define sqrt$f __builtin_sqrt$f

#define floor$f __builtin_floor$f

#define ceil$f __builtin_ceil$f

#define trunc$f __builtin_trunc$f

#define rint$f __builtin_rint$f

#define fma$f __builtin_fma$f

// These are calls.

$real cbrt$f($real);

$real exp$f($real);

$real exp2$f($real);

$real expm1$f($real);

$real log$f($real);

$real log2$f($real);

$real log10$f($real);

$real log1p$f($real);

$real sin$f($real);

$real cos$f($real);

$real tan$f($real);

$real asin$f($real);

$real acos$f($real);

$real atan$f($real);

$real sinh$f($real);

$real cosh$f($real);

$real tanh$f($real);

$real asinh$f($real);

$real acosh$f($real);

$real atanh$f($real);

$real erf$f($real);

$real erfc$f($real);

$real j0$f($real);

$real j1$f($real);

$real atan2$f($real, $real);

$real pow$f($real, $real);

$real fmod$f($real, $real);

$real lgamma$f_r($real, int*);

void sincos$f($real, $real*, $real*);

LZ_FUNCTION $complex lz_cis$f($real angle) {
  $real sine, cosine;
  sincos$f(angle, &sine, &cosine);
  return lz_complex$f(cosine, sine);
}

LZ_FUNCTION lz_u64 lz_multiply_high(lz_u64 a, lz_u64 b) {
  return (lz_u64)((unsigned __int128)a * b >> 64);
}

LZ_FUNCTION $int lz_opaque_$i($int x) { return x; }
