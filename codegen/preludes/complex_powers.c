// Complex roots, exponentials, logarithms and powers. Branch cuts, signed zeros, infinities and NaN
// follow Annex G of the C standard, as NumPy's do, and no step overflows unless the result does.

LZ_FUNCTION $complex lz_csqrt$f($complex z) {
  if (lz_isinf$f(z.im)) return lz_complex$f(lz_infinity$f(), z.im);
  if ((z.re == 0) & (z.im == 0)) return lz_complex$f(0, z.im);
  const $real unscale = lz_is_huge$f(z) ? 2 : lz_is_tiny$f(z) ? 0x1p-32$f : 1;
  const $complex w = lz_cscale$f(z, lz_safe_scale$f(z));
  const $real larger = sqrt$f((fabs$f(w.re) + lz_hypot$f(w.re, w.im)) / 2) * unscale;
  const $real smaller = fabs$f(z.im) / (2 * larger);
  return z.re >= 0 ? lz_complex$f(larger, copysign$f(smaller, z.im))
                   : lz_complex$f(smaller, copysign$f(larger, z.im));
}

// z * factor * root^4, where that power alone may overflow.
LZ_FUNCTION $complex lz_times_fourth_power$f($complex z, $real factor, $real root) {
  return lz_cscale$f(lz_cscale$f(lz_cscale$f(lz_cscale$f(z, root), root * factor), root), root);
}

LZ_FUNCTION $complex lz_times_exp$f($complex z, $real factor, $real x) {
  return lz_times_fourth_power$f(z, factor, exp$f(x / 4));
}

LZ_FUNCTION $complex lz_cexp$f($complex z) {
  const $real length = exp$f(z.re);
  if (z.im == 0) return lz_complex$f(length, z.im);
  if (lz_isinf$f(z.re) & !lz_isfinite$f(z.im)) {
    return lz_complex$f(length, z.re < 0 ? copysign$f(0.0$f, z.im) : lz_nan$f());
  }
  const $complex direction = lz_cis$f(z.im);
  return lz_isinf$f(length) ? lz_times_exp$f(direction, 1, z.re) : lz_cscale$f(direction, length);
}

// The length comes from the real part as it is: times log 2, it would lose as many digits as it has.
LZ_FUNCTION $complex lz_cexp2$f($complex z) {
  const $real length = exp2$f(z.re), angle = z.im * 0.693147180559945309417$f;
  if (angle == 0) return lz_complex$f(length, angle);
  if (lz_isinf$f(z.re) & !lz_isfinite$f(angle)) {
    return lz_complex$f(length, z.re < 0 ? copysign$f(0.0$f, angle) : lz_nan$f());
  }
  const $complex direction = lz_cis$f(angle);
  return lz_isinf$f(length) ? lz_times_fourth_power$f(direction, 1, exp2$f(z.re / 4))
                            : lz_cscale$f(direction, length);
}

LZ_OUTLINED $complex lz_cexpm1$f($complex z) {
  if ((z.re > 1) & lz_isfinite$f(z.re)) return lz_csubtract$f(lz_cexp$f(z), lz_complex$f(1, 0));
  const $complex direction = lz_cis$f(z.im);
  const $real half_sine = sin$f(z.im / 2);
  return lz_complex$f(expm1$f(z.re) * direction.re - 2 * half_sine * half_sine,
                      exp$f(z.re) * direction.im);
}

LZ_FUNCTION $real lz_log_length$f($complex z) {
  const $real octaves = lz_is_huge$f(z) ? 2 : lz_is_tiny$f(z) ? -64 : 0;
  const $complex w = lz_cscale$f(z, lz_safe_scale$f(z));
  const $real length = lz_hypot$f(w.re, w.im);
  if ((length > 0.75$f) & (length < 1.5$f)) {
    // Near the unit circle, rounding the length would lose the digits that matter.
    const $real larger = lz_maximum$f(fabs$f(w.re), fabs$f(w.im));
    const $real smaller = lz_minimum$f(fabs$f(w.re), fabs$f(w.im));
    return log1p$f((larger - 1) * (larger + 1) + smaller * smaller) / 2;
  }
  return log$f(length) + octaves * 0.693147180559945309417$f;
}

LZ_OUTLINED $complex lz_clog$f($complex z) {
  return lz_complex$f(lz_log_length$f(z), atan2$f(z.im, z.re));
}

LZ_FUNCTION $complex lz_clog2$f($complex z) {
  return lz_cscale$f(lz_clog$f(z), 1.44269504088896340736$f);
}

LZ_FUNCTION $complex lz_clog10$f($complex z) {
  return lz_cscale$f(lz_clog$f(z), 0.434294481903251827651$f);
}

LZ_OUTLINED $complex lz_clog1p$f($complex z) {
  $complex result = lz_clog$f(lz_complex$f(1 + z.re, z.im));
  if (fabs$f(z.re) + fabs$f(z.im) < 0.5$f) result.re = log1p$f(z.re * (2 + z.re) + z.im * z.im) / 2;
  return result;
}

// Starts from the lowest factor rather than from 1, which would turn an infinite part into NaN.
LZ_FUNCTION $complex lz_cpow_whole$f($complex base, int exponent) {
  for (; (exponent & 1) == 0; exponent >>= 1) base = lz_cmultiply$f(base, base);
  $complex power = base;
  while ((exponent >>= 1) != 0) {
    base = lz_cmultiply$f(base, base);
    if (exponent & 1) power = lz_cmultiply$f(power, base);
  }
  return power;
}

LZ_OUTLINED $complex lz_cpow$f($complex base, $complex exponent) {
  if ((exponent.re == 0) & (exponent.im == 0)) return lz_complex$f(1, 0);
  if ((base.re == 0) & (base.im == 0)) {
    return exponent.re > 0 ? lz_complex$f(0, 0) : lz_complex$f(lz_nan$f(), lz_nan$f());
  }
  if ((exponent.im == 0) & (fabs$f(exponent.re) < 100) & (exponent.re == rint$f(exponent.re))) {
    const $complex power = lz_cpow_whole$f(base, (int)fabs$f(exponent.re));
    if (exponent.re > 0) return power;
    // Inverting last rounds less, but a power that has overflowed cannot be inverted.
    if (lz_isfinite$f(power.re) & lz_isfinite$f(power.im)) return lz_cdivide$f(lz_complex$f(1, 0), power);
    return lz_cpow_whole$f(lz_cdivide$f(lz_complex$f(1, 0), base), (int)-exponent.re);
  }
  return lz_cexp$f(lz_cmultiply$f(exponent, lz_clog$f(base)));
}
