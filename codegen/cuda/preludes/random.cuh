// One block of the stream: four Philox words, or the 16 bytes of values made from them.
struct lz_block {
  alignas(16) unsigned w[4];
};

// Philox4x32-10 in cuRAND's order. The keys are the same for every thread, so a round costs two
// wide multiplies and two three-way XORs. A product written in 64 bits would cost an add more.
LZ_FUNCTION lz_block lz_philox(unsigned long long seed, unsigned long long block) {
  unsigned x0 = (unsigned)(block >> 16), x1 = (unsigned)(block >> 48);
  unsigned x2 = (unsigned)block & 0xffffu, x3 = 0;
  unsigned key0 = (unsigned)seed, key1 = (unsigned)(seed >> 32);
#pragma unroll
  for (int i = 0; i < 10; ++i) {
    const unsigned a = x0, b = x2;
    x0 = __umulhi(b, 0xCD9E8D57u) ^ x1 ^ key0;
    x1 = b * 0xCD9E8D57u;
    x2 = __umulhi(a, 0xD2511F53u) ^ x3 ^ key1;
    x3 = a * 0xD2511F53u;
    key0 += 0x9E3779B9u;
    key1 += 0xBB67AE85u;
  }
  return lz_block{{x0, x1, x2, x3}};
}

// The bits of the logarithm that cuRAND uses, for a normal number in (0, 1]. `logf` would spend a
// third of its instructions on zero, subnormals and infinity.
LZ_FUNCTION float lz_log_of_uniform(float u) {
  const unsigned exponent = (__float_as_uint(u) - 0x3f2aaaabu) & 0xff800000u;
  const float f = __uint_as_float(__float_as_uint(u) - exponent) - 1.0f;
  float p = -0x1.0aa04ep-3f;
  p = fmaf(p, f, 0x1.2073ecp-3f);
  p = fmaf(p, f, -0x1.f19b98p-4f);
  p = fmaf(p, f, 0x1.1e52aap-3f);
  p = fmaf(p, f, -0x1.55b172p-3f);
  p = fmaf(p, f, 0x1.99da16p-3f);
  p = fmaf(p, f, -0x1.fffe44p-3f);
  p = fmaf(p, f, 0x1.5554fp-2f);
  p = fmaf(p, f, -0.5f);
  return fmaf((float)(int)exponent, 0x1.62e43p-24f, fmaf(f * p, f, f));
}

// A correctly rounded root of zero or of a number from 2^-100 up, with no branch for other numbers.
LZ_FUNCTION float lz_root_of_moderate(float x) {
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaxf(x, 0x1p-100f)));
  const float root = x * inverse;
  return fmaf(fmaf(-root, root, x), 0.5f * inverse, root);
#else
  return sqrtf(x);
#endif
}

// Four floats by Box-Muller, with the bits of curandGenerateNormal. That adds a mean of 0, which
// turns -0 into 0.
LZ_FUNCTION lz_block lz_normal32(lz_block x) {
#pragma unroll
  for (int i = 0; i < 4; i += 2) {
    const float uniform = fmaf((float)x.w[i], 0x1p-32f, 0x1p-33f);
    const float angle = fmaf((float)x.w[i + 1], 0x1.921fb6p-30f, 0x1.921fb6p-31f);
    const float radius = lz_root_of_moderate(-2.0f * lz_log_of_uniform(uniform));
    x.w[i] = __float_as_uint(fmaf(__sinf(angle), radius, 0.0f));
    x.w[i + 1] = __float_as_uint(fmaf(__cosf(angle), radius, 0.0f));
  }
  return x;
}

// Two doubles by Box-Muller, from the top 53 bits of each pair of words.
LZ_FUNCTION lz_block lz_normal64(lz_block x) {
  const unsigned long long first = ((unsigned long long)x.w[1] << 32 | x.w[0]) >> 11;
  const unsigned long long second = ((unsigned long long)x.w[3] << 32 | x.w[2]) >> 11;
  const double radius = sqrt(-2.0 * log(fma((double)first, 0x1p-53, 0x1p-54)));
  double sine, cosine;
  sincospi((double)second * 0x1p-52, &sine, &cosine);
  const unsigned long long a = (unsigned long long)__double_as_longlong(sine * radius);
  const unsigned long long b = (unsigned long long)__double_as_longlong(cosine * radius);
  return lz_block{{(unsigned)a, (unsigned)(a >> 32), (unsigned)b, (unsigned)(b >> 32)}};
}
