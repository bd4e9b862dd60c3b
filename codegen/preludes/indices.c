// Bringing an index into [0, n), and the rest of what every kernel's frame needs.

#define LZ_WORD __attribute__((aligned(8)))

LZ_FUNCTION $int lz_index_rotate_$s($int i, $int n) { return i >= n ? i - n : i; }

LZ_FUNCTION $int lz_index_clamp_$s($int i, $int n) {
  const $int low = i < 0 ? 0 : i;
  return low < n - 1 ? low : n - 1;
}

// Padding is seldom wider than its array, so the division is seldom reached.
LZ_FUNCTION $int lz_index_wrap_$s($int i, $int n) {
  if (i < -n || i - n >= n) i %= n;
  return i < 0 ? i + n : i >= n ? i - n : i;
}

LZ_FUNCTION $int lz_index_reflect_once_$s($int i, $int n) { return i < n ? i : 2 * n - 2 - i; }

LZ_FUNCTION $int lz_index_symmetric_once_$s($int i, $int n) { return i < n ? i : 2 * n - 1 - i; }

LZ_FUNCTION $int lz_index_reflect_$s($int i, $int n) {
  return lz_index_reflect_once_$s(lz_index_wrap_$s(i, 2 * n - 2), n);
}

LZ_FUNCTION $int lz_index_symmetric_$s($int i, $int n) {
  return lz_index_symmetric_once_$s(lz_index_wrap_$s(i, 2 * n), n);
}

LZ_FUNCTION $int lz_index_of_$s($int i, $int n) { return lz_index_clamp_$s(i < 0 ? i + n : i, n); }

LZ_FUNCTION $int lz_index_of_$u($int i, $int n) { return i < n ? i : n - 1; }
