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

// Smith's method: dividing through by the divisor's larger part avoids squaring it.
LZ_FUNCTION $complex lz_cdivide$f($complex a, $complex b) {
  const int is_wide = fabs$f(b.re) >= fabs$f(b.im);
  const $real larger = is_wide ? b.re : b.im;
  const $real smaller = is_wide ? b.im : b.re;
  const $real ratio = smaller / larger;
  const $real re = is_wide ? a.re + a.im * ratio : a.re * ratio + a.im;
  const $real im = is_wide ? a.im - a.re * ratio : a.im * ratio - a.re;
  const $complex quotient = lz_cscale$f(lz_complex$f(re, im), 1 / (larger + smaller * ratio));
  return lz_cwhere$f(is_wide & (larger == 0), lz_cscale$f(a, lz_infinity$f()), quotient);
}

LZ_FUNCTION $complex lz_csign$f($complex z) {
  if (lz_isinf$f(z.re) != lz_isinf$f(z.im)) {
    return lz_isinf$f(z.re) ? lz_complex$f(copysign$f(1.0$f, z.re), 0)
                            : lz_complex$f(0, copysign$f(1.0$f, z.im));
  }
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
