// Integer arithmetic with NumPy's results wherever C's are undefined: overflow wraps, division by
// zero gives 0, and a shift by the width or more, or by a negative count, shifts every bit out.

LZ_FUNCTION $int lz_abs_$s($int x) { return ($int)(x < 0 ? 0 - ($wrap)x : ($wrap)x); }

LZ_FUNCTION $int lz_abs_$u($int x) { return x; }

LZ_FUNCTION $int lz_sign_$s($int x) { return ($int)((x > 0) - (x < 0)); }

LZ_FUNCTION $int lz_sign_$u($int x) { return x != 0; }

// A divisor of -1 is avoided too, since the least value divided by it traps.
LZ_FUNCTION $int lz_fmod_$s($int a, $int b) { return ($int)(a % ((b == 0) | (b == -1) ? 1 : b)); }

LZ_FUNCTION $int lz_fmod_$u($int a, $int b) { return ($int)(a % (b == 0 ? 1 : b)); }

LZ_FUNCTION $int lz_remainder_$s($int a, $int b) {
  const $int rest = lz_fmod_$s(a, b);
  return ($int)(rest + ((rest != 0) & ((rest ^ b) < 0) ? b : 0));
}

LZ_FUNCTION $int lz_remainder_$u($int a, $int b) { return lz_fmod_$u(a, b); }

LZ_FUNCTION $int lz_floor_divide_$s($int a, $int b) {
  const int is_special = (b == 0) | (b == -1);
  const $int divisor = is_special ? 1 : b;
  const $int quotient = ($int)(a / divisor - ((a % divisor != 0) & ((a ^ b) < 0)));
  return is_special ? ($int)(($wrap)a * ($wrap)b) : quotient;
}

LZ_FUNCTION $int lz_floor_divide_$u($int a, $int b) {
  const $int quotient = ($int)(a / (b == 0 ? 1 : b));
  return b == 0 ? 0 : quotient;
}

LZ_FUNCTION $wrap lz_wrapping_pow_$i($wrap base, $wrap exponent) {
  $wrap power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) power *= exponent & 1 ? base : 1;
  return power;
}

// A negative power is truncated towards zero, so only those of 1 and -1 survive.
LZ_FUNCTION $int lz_pow_$s($int base, $int exponent) {
  const $int power = ($int)lz_wrapping_pow_$s(base, exponent < 0 ? exponent & 1 : exponent);
  return (exponent >= 0) | (base == 1) | (base == -1) ? power : 0;
}

LZ_FUNCTION $int lz_pow_$u($int base, $int exponent) {
  return ($int)lz_wrapping_pow_$u(base, exponent);
}

LZ_FUNCTION $int lz_left_shift_$i($int x, $int count) {
  return ($int)(($wrap)count < $bits ? ($wrap)x << (count & ($bits - 1)) : 0);
}

LZ_FUNCTION $int lz_right_shift_$s($int x, $int count) {
  return ($int)(x >> (($wrap)count < $bits ? count : $bits - 1));
}

LZ_FUNCTION $int lz_right_shift_$u($int x, $int count) {
  return ($int)(count < $bits ? x >> (count & ($bits - 1)) : 0);
}
