// Complex circular and hyperbolic functions and their inverses, under the same rules as
// complex_powers.c. Exchanging the parts of the argument and of the result turns each odd function
// into its counterpart in the other family.

LZ_FUNCTION $complex lz_cswap$f($complex z) { return lz_complex$f(z.im, z.re); }

// Past 22, cosh and sinh both equal half the exponential in either precision.
LZ_OUTLINED $complex lz_csinh$f($complex z) {
  if (z.im == 0) return lz_complex$f(sinh$f(z.re), z.im);
  if ((z.re == 0) & !lz_isfinite$f(z.im)) return lz_complex$f(z.re, lz_nan$f());
  if (lz_isinf$f(z.re) & !lz_isfinite$f(z.im)) return lz_complex$f(lz_infinity$f(), lz_nan$f());
  const $complex turn = lz_cis$f(z.im);
  if (fabs$f(z.re) > 22) {
    const $complex direction = lz_complex$f(z.re < 0 ? -turn.re : turn.re, turn.im);
    return lz_times_exp$f(direction, 0.5$f, fabs$f(z.re));
  }
  return lz_complex$f(sinh$f(z.re) * turn.re, cosh$f(z.re) * turn.im);
}

LZ_OUTLINED $complex lz_ccosh$f($complex z) {
  if (z.im == 0) {
    return lz_complex$f(cosh$f(z.re), z.re != z.re ? z.im : z.im * copysign$f(1.0$f, z.re));
  }
  if ((z.re == 0) & !lz_isfinite$f(z.im)) return lz_complex$f(lz_nan$f(), 0);
  if (lz_isinf$f(z.re) & !lz_isfinite$f(z.im)) return lz_complex$f(lz_infinity$f(), lz_nan$f());
  const $complex turn = lz_cis$f(z.im);
  if (fabs$f(z.re) > 22) {
    const $complex direction = lz_complex$f(turn.re, z.re < 0 ? -turn.im : turn.im);
    return lz_times_exp$f(direction, 0.5$f, fabs$f(z.re));
  }
  return lz_complex$f(cosh$f(z.re) * turn.re, sinh$f(z.re) * turn.im);
}

LZ_OUTLINED $complex lz_ctanh$f($complex z) {
  if (z.im == 0) return lz_complex$f(tanh$f(z.re), z.im);
  if (!lz_isfinite$f(z.im)) {
    if (lz_isinf$f(z.re)) return lz_complex$f(copysign$f(1.0$f, z.re), copysign$f(0.0$f, z.im));
    return lz_complex$f(z.re == 0 ? z.re : lz_nan$f(), lz_nan$f());
  }
  const $complex turn = lz_cis$f(z.im);
  if (fabs$f(z.re) > 22) {
    return lz_complex$f(copysign$f(1.0$f, z.re), 4 * turn.re * turn.im * exp$f(-2 * fabs$f(z.re)));
  }
  const $real stretch = sinh$f(z.re);
  const $real divisor = stretch * stretch + turn.re * turn.re;
  return lz_complex$f(stretch * cosh$f(z.re) / divisor, turn.re * turn.im / divisor);
}

LZ_FUNCTION $complex lz_csin$f($complex z) { return lz_cswap$f(lz_csinh$f(lz_cswap$f(z))); }

LZ_FUNCTION $complex lz_ccos$f($complex z) { return lz_ccosh$f(lz_complex$f(-z.im, z.re)); }

LZ_FUNCTION $complex lz_ctan$f($complex z) { return lz_cswap$f(lz_ctanh$f(lz_cswap$f(z))); }

// Whether 1 is lost beside the square of z.
LZ_FUNCTION int lz_is_far$f($complex z) {
  return (fabs$f(z.re) > 0x1p30$f) | (fabs$f(z.im) > 0x1p30$f);
}

// Kahan's forms of the inverse sine and cosine use the roots of 1 - z and 1 + z, and do not cancel.
LZ_OUTLINED $complex lz_casin$f($complex z) {
  if (lz_is_far$f(z)) {
    const $real height = lz_log_length$f(z) + 0.693147180559945309417$f;
    return lz_complex$f(atan2$f(z.re, fabs$f(z.im)), copysign$f(height, z.im));
  }
  if (z.re == 0) return lz_complex$f(z.re, asinh$f(z.im));
  const $complex below = lz_csqrt$f(lz_complex$f(1 - z.re, -z.im));
  const $complex above = lz_csqrt$f(lz_complex$f(1 + z.re, z.im));
  return lz_complex$f(atan2$f(z.re, below.re * above.re - below.im * above.im),
                      asinh$f(below.re * above.im - below.im * above.re));
}

LZ_OUTLINED $complex lz_cacos$f($complex z) {
  if (lz_is_far$f(z)) {
    const $real height = lz_log_length$f(z) + 0.693147180559945309417$f;
    return lz_complex$f(atan2$f(fabs$f(z.im), z.re), -copysign$f(height, z.im));
  }
  if (z.re == 0) return lz_complex$f(1.57079632679489661923$f, -asinh$f(z.im));
  const $complex below = lz_csqrt$f(lz_complex$f(1 - z.re, -z.im));
  const $complex above = lz_csqrt$f(lz_complex$f(1 + z.re, z.im));
  return lz_complex$f(2 * atan2$f(below.re, above.re),
                      asinh$f(above.re * below.im - above.im * below.re));
}

LZ_OUTLINED $complex lz_catanh$f($complex z) {
  const $real quarter_turn = copysign$f(1.57079632679489661923$f, z.im);
  if (lz_isinf$f(z.re) | lz_isinf$f(z.im)) {
    return lz_complex$f(copysign$f(0.0$f, z.re), z.im != z.im ? z.im : quarter_turn);
  }
  if (z.re == 0) return lz_complex$f(z.re, atan$f(z.im));
  if (lz_is_far$f(z) & !lz_cisnan$f(z)) {
    const $real length = lz_hypot$f(z.re / 2, z.im / 2);
    return lz_complex$f(z.re / length / length / 4, quarter_turn - z.im / length / length / 4);
  }
  const $real x = fabs$f(z.re), y = fabs$f(z.im);
  // Beside the poles the square of y may underflow.
  const $real width = (x == 1) & (y < 0x1p-30$f) ? (0.693147180559945309417$f - log$f(y)) / 2
                                                 : log1p$f(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
  return lz_complex$f(copysign$f(width, z.re), atan2$f(2 * z.im, (1 - x) * (1 + x) - y * y) / 2);
}

LZ_FUNCTION $complex lz_casinh$f($complex z) { return lz_cswap$f(lz_casin$f(lz_cswap$f(z))); }

LZ_FUNCTION $complex lz_cacosh$f($complex z) {
  const $complex angle = lz_cacos$f(z);
  return lz_complex$f(fabs$f(angle.im), copysign$f(angle.re, z.im));
}

LZ_FUNCTION $complex lz_catan$f($complex z) { return lz_cswap$f(lz_catanh$f(lz_cswap$f(z))); }
