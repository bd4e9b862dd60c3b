// Points of the unit circle, from a phase in fixed point. Whole quarter turns come off exactly,
// which leaves an angle within pi / 4 for the Taylor series.

LZ_FUNCTION $complex lz_quarter_turns$f(unsigned count, $real cosine, $real sine) {
  const $real re = count & 1 ? -sine : cosine, im = count & 1 ? cosine : sine;
  return lz_complex$f(count & 2 ? -re : re, count & 2 ? -im : im);
}

LZ_FUNCTION lz_c64 lz_phasor_u32(lz_u32 phase) {
  const float x = (float)(lz_i32)(phase << 2) * (float)(1.5707963267948966 / 4294967296.0);
  const float s = -x * x;
  float sine = fmaf(s, 1.0f / 362880, 1.0f / 5040);
  sine = fmaf(s, fmaf(s, sine, 1.0f / 120), 1.0f / 6);
  float cosine = fmaf(s, fmaf(s, 1.0f / 3628800, 1.0f / 40320), 1.0f / 720);
  cosine = fmaf(s, fmaf(s, cosine, 1.0f / 24), 0.5f);
  return lz_quarter_turnsf((phase + (1u << 29)) >> 30, fmaf(s, cosine, 1), fmaf(s * x, sine, x));
}

LZ_FUNCTION lz_c128 lz_phasor_u64(lz_u64 phase) {
  const double x = (double)(lz_i64)(phase << 2) * (1.5707963267948966 / 18446744073709551616.0);
  const double s = -x * x;
  double sine = fma(s, 1 / 355687428096000.0, 1 / 1307674368000.0);
  sine = fma(s, fma(s, sine, 1 / 6227020800.0), 1 / 39916800.0);
  sine = fma(s, fma(s, sine, 1 / 362880.0), 1 / 5040.0);
  sine = fma(s, fma(s, sine, 1 / 120.0), 1 / 6.0);
  double cosine = fma(s, 1 / 20922789888000.0, 1 / 87178291200.0);
  cosine = fma(s, fma(s, cosine, 1 / 479001600.0), 1 / 3628800.0);
  cosine = fma(s, fma(s, cosine, 1 / 40320.0), 1 / 720.0);
  cosine = fma(s, fma(s, cosine, 1 / 24.0), 0.5);
  const unsigned quarters = (unsigned)((phase + (1ull << 61)) >> 62);
  return lz_quarter_turns(quarters, fma(s, cosine, 1), fma(s * x, sine, x));
}
