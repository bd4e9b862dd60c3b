// Complex arithmetic and order. Numbers are ordered by real part, then imaginary part.

LZ_FUNCTION $complex lz_complex$f($real re, $real im) {
  $complex z = {re, im};
  return z;
}

LZ_FUNCTION $complex lz_cwhere$f(int condition, $complex a, $complex b) {
  return lz_complex$f(condition ? a.re : b.re, condition ? a.im : b.im);
}

LZ_FUNCTION $complex lz_cadd$f($complex a, $complex b) {
  return lz_complex$f(a.re + b.re, a.im + b.im);
}

LZ_FUNCTION $complex lz_csubtract$f($complex a, $complex b) {
  return lz_complex$f(a.re - b.re, a.im - b.im);
}

LZ_FUNCTION $complex lz_cmultiply$f($complex a, $complex b) {
  return lz_complex$f(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

LZ_FUNCTION $complex lz_cscale$f($complex z, $real factor) {
  return lz_complex$f(z.re * factor, z.im * factor);
}

LZ_FUNCTION int lz_cexponent$f($complex z) {
  const int re = lz_exponent$f(z.re), im = lz_exponent$f(z.im);
  return re > im ? re : im;
}

// Whether a length computed from z could overflow.
LZ_FUNCTION int lz_is_huge$f($complex z) { return lz_isinf$f(4 * z.re) | lz_isinf$f(4 * z.im); }

// Whether a length computed from z could lose digits to underflow.
LZ_FUNCTION int lz_is_tiny$f($complex z) { return fabs$f(z.re) + fabs$f(z.im) < 0x1p-100$f; }

// A power of two that keeps z from both.
LZ_FUNCTION $real lz_safe_scale$f($complex z) {
  return lz_is_huge$f(z) ? 0.25$f : lz_is_tiny$f(z) ? 0x1p64$f : 1;
}

// Smith's method: dividing through by the divisor's larger part avoids squaring it.
LZ_FUNCTION $complex lz_cdivide$f($complex a, $complex b) {
  const $real unscale = (lz_is_huge$f(a) ? 4 : lz_is_tiny$f(a) ? 0x1p-64$f : 1) * lz_safe_scale$f(b);
  a = lz_cscale$f(a, lz_safe_scale$f(a));
  b = lz_cscale$f(b, lz_safe_scale$f(b));
  const int is_wide = fabs$f(b.re) >= fabs$f(b.im);
  const $real larger = is_wide ? b.re : b.im;
  const $real smaller = is_wide ? b.im : b.re;
  const $real ratio = smaller / larger;
  const $real re = is_wide ? a.re + a.im * ratio : a.re * ratio + a.im;
  const $real im = is_wide ? a.im - a.re * ratio : a.im * ratio - a.re;
  const $complex quotient = lz_cscale$f(lz_complex$f(re, im), 1 / (larger + smaller * ratio));
  return lz_cwhere$f(is_wide & (larger == 0), lz_cscale$f(a, lz_infinity$f()), lz_cscale$f(quotient, unscale));
}

LZ_FUNCTION $complex lz_csign$f($complex z) {
  if (lz_isinf$f(z.re) != lz_isinf$f(z.im)) {
    return lz_isinf$f(z.re) ? lz_complex$f(copysign$f(1.0$f, z.re), 0)
                            : lz_complex$f(0, copysign$f(1.0$f, z.im));
  }
  z = lz_cscale$f(z, lz_safe_scale$f(z));
  const $real length = lz_hypot$f(z.re, z.im);
  return length == 0 ? lz_complex$f(0, 0) : lz_complex$f(z.re / length, z.im / length);
}

LZ_FUNCTION int lz_cisnan$f($complex z) { return (z.re != z.re) | (z.im != z.im); }

LZ_FUNCTION int lz_cless$f($complex a, $complex b) {
  return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im < b.im));
}

LZ_FUNCTION int lz_cless_equal$f($complex a, $complex b) {
  return ((a.re < b.re) & (a.im == a.im) & (b.im == b.im)) | ((a.re == b.re) & (a.im <= b.im));
}

LZ_FUNCTION $complex lz_cmaximum$f($complex a, $complex b) {
  return lz_cwhere$f(lz_cisnan$f(a) | lz_cless_equal$f(b, a), a, b);
}

LZ_FUNCTION $complex lz_cminimum$f($complex a, $complex b) {
  return lz_cwhere$f(lz_cisnan$f(a) | lz_cless_equal$f(a, b), a, b);
}
