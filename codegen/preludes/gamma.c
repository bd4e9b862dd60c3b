// Gamma variates, by Marsaglia and Tsang's rejection method. A value may need any number of tries,
// so its 64 bits of the stream seed a SplitMix64 sequence of its own.

// In (0, 1].
LZ_FUNCTION $real lz_next_uniform$f(lz_u64* state) {
  lz_u64 z = *state += 0x9e3779b97f4a7c15ULL;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
  z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
  return ($real)(lz_i64)((z ^ z >> 31) >> 11 | 1) * ($real)0x1p-53;
}

LZ_OUTLINED $real lz_gamma_variate$f($real shape, lz_u64 state) {
  // A shape under 1 is drawn as one that is 1 more, times a power of a uniform.
  const $real factor = shape < 1 ? exp$f(log$f(lz_next_uniform$f(&state)) / shape) : 1;
  const $real d = (shape < 1 ? shape + 1 : shape) - ($real)1 / 3, c = 1 / (3 * sqrt$f(d));
  for (;;) {
    const $real radius = sqrt$f(-2 * log$f(lz_next_uniform$f(&state)));
    const $real z = radius * cos$f(($real)6.283185307179586 * lz_next_uniform$f(&state)), w = c * z;
    // This is 1 - v + log(v) for v = (1 + w)^3, which would cancel for a large shape.
    const $real bend = 3 * (log1p$f(w) - w) - w * w * (3 + w);
    if (log$f(lz_next_uniform$f(&state)) < z * z / 2 + d * bend)
      return d * (1 + w) * (1 + w) * (1 + w) * factor;
  }
}
