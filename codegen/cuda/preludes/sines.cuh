// The cosine and the sine of one angle. In float32, CUDA's own functions inline a hundred instructions
// for large angles at every call, and share little. These are within 1.6 ulp.

// An angle of at most about pi / 4, and the quarter turns that have been taken off it.
struct lz_reduced_angle {
  float rest;
  unsigned quarters;
};

// Payne and Hanek's method: only 96 bits of 1 / (2 pi) affect the fraction of a turn, and the
// exponent says which.
LZ_FUNCTION lz_reduced_angle lz_reduce_large(float angle) {
  static const unsigned digits[8] = {0,          0x28be60db, 0x9391054a, 0x7f09d5f4,
                                     0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea};
  const unsigned bits = __float_as_uint(angle), skipped = (bits >> 23 & 0xff) - 118;
  const lz_u64 mantissa = (bits & 0x7fffff) | 0x800000;
  lz_u64 parts[3];
  LZ_UNROLLED(i, 3) {
    const unsigned* const pair = digits + skipped / 32 + i;
    parts[i] = mantissa * (unsigned)(((lz_u64)pair[0] << 32 | pair[1]) << skipped % 32 >> 32);
  }
  const lz_u64 size = (parts[0] << 32) + parts[1] + (parts[2] >> 32);
  const lz_u64 phase = angle < 0 ? 0 - size : size;
  const float rest = (float)((double)(lz_i64)(phase << 2) * 0x1.921fb54442d18p-64);
  // An infinite angle gives NaN.
  return {fmaf(angle, 0.0f, rest), (unsigned)((phase + (1ull << 61)) >> 62)};
}

// Cody and Waite's method, with pi / 2 in three parts. Adding 1.5 * 2^23 rounds to an integer, and
// leaves it in the lowest bits.
LZ_FUNCTION lz_reduced_angle lz_reduce_angle(float angle) {
  const float shifted = fmaf(angle, 0x1.45f306p-1f, 0x1.8p23f), count = shifted - 0x1.8p23f;
  const float rough = fmaf(count, -0x1.4442dp-24f, fmaf(count, -0x1.921fb4p0f, angle));
  lz_reduced_angle reduced = {fmaf(count, -0x1.84698ap-48f, rough), __float_as_uint(shifted)};
  if (fabsf(angle) >= 0x1p17f) reduced = lz_reduce_large(angle);
  return reduced;
}

// Minimax polynomials. Adding 0 to the cube keeps the sine of -0 at -0.
LZ_FUNCTION lz_c64 lz_cisf(float angle) {
  const lz_reduced_angle reduced = lz_reduce_angle(angle);
  const float x = reduced.rest, s = x * x;
  const float sine = fmaf(s, fmaf(s, -0x1.9912aep-13f, 0x1.1106b4p-7f), -0x1.555544p-3f);
  const float cosine = fmaf(s, fmaf(s, 0x1.999116p-16f, -0x1.6c0af4p-10f), 0x1.555548p-5f);
  return lz_quarter_turnsf(reduced.quarters, fmaf(s, fmaf(s, cosine, -0.5f), 1.0f),
                           fmaf(fmaf(s, x, 0.0f), sine, x));
}

LZ_FUNCTION lz_c128 lz_cis(double angle) {
  double sine, cosine;
  sincos(angle, &sine, &cosine);
  return lz_complex(cosine, sine);
}
