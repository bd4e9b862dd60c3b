// The conversions that C lacks or leaves undefined, free of branches so that they vectorise.

LZ_FUNCTION $int lz_saturate$f_$i($real x) {
  const $real low = ($real)$min;
  const $real high = ($real)$max;
  const $int inside = ($int)((x > low) & (x < high) ? x : 0);
  return x >= high ? ($int)$max : x <= low ? ($int)$min : inside;
}

LZ_FUNCTION float lz_from_f16(lz_f16 half) {
#ifdef __CUDA_ARCH__
  float single;
  asm("cvt.f32.f16 %0, %1;" : "=f"(single) : "h"(half));
  return single;
#else
  const lz_u32 shifted = ((lz_u32)half & 0x7fff) << 13;
  const lz_u32 exponent = shifted >> 23;
  const lz_u32 normal = shifted + (exponent == 31 ? 224U << 23 : 112U << 23);
  const lz_u32 subnormal = lz_to_bitsf(lz_from_bitsf(shifted + (113U << 23)) - 0x1p-14f);
  return lz_from_bitsf((exponent == 0 ? subnormal : normal) | ((lz_u32)half & 0x8000) << 16);
#endif
}

LZ_FUNCTION lz_f16 lz_to_f16(float single) {
#ifdef __CUDA_ARCH__
  lz_f16 half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(single));
  return half;
#else
  const lz_u32 bits = lz_to_bitsf(single);
  const lz_u32 size = bits & 0x7fffffff;
  // The last bit of 0.5f is worth one subnormal half, so the addition does the rounding.
  const lz_u32 subnormal = lz_to_bitsf(lz_from_bitsf(size) + 0.5f) - lz_to_bitsf(0.5f);
  const lz_u32 normal = (size - (112U << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  const lz_u32 finite = size < 113U << 23 ? subnormal : normal;
  const lz_u32 other = size > 0x7f800000 ? 0x7e00 : 0x7c00;
  return (lz_f16)((size < 143U << 23 ? finite : other) | (bits >> 16 & 0x8000));
#endif
}

LZ_FUNCTION float lz_from_bf16(lz_bf16 half) { return lz_from_bitsf((lz_u32)half << 16); }

LZ_FUNCTION lz_bf16 lz_to_bf16(float single) {
#if defined __CUDA_ARCH__ && __CUDA_ARCH__ >= 800
  lz_bf16 half;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(half) : "f"(single));
  return half;
#else
  const lz_u32 bits = lz_to_bitsf(single);
  const lz_u32 rounded = bits + 0x7fff + (bits >> 16 & 1);
  return (lz_bf16)((single != single ? bits | 0x400000 : rounded) >> 16);
#endif
}

// Truncates, and sets the last bit if anything was lost. Rounding that to a much narrower type
// gives what rounding the original would.
LZ_FUNCTION float lz_round_to_odd(double x) {
  const float nearest = (float)x;
  const lz_u32 went_up = fabs((double)nearest) > fabs(x);
  const lz_u32 went_down = fabs((double)nearest) < fabs(x);
  return lz_from_bitsf((lz_to_bitsf(nearest) - went_up) | went_up | went_down);
}

LZ_FUNCTION double lz_round_to_odd_$i($int x) {
  const $int odd = (x & ~($int)0xfff) | ((x & 0xfff) != 0 ? 0x1000 : 0);
  return fabs((double)x) < 0x1p53 ? (double)x : (double)odd;
}
