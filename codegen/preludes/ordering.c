// Unsigned keys that compare as a sort orders their elements.

// From the bits of a floating number, whose type has these bits for `infinity`. Both zeros get the
// middle key, and NaN the greatest. An `infinity` of 0 stands for an integer, which is left alone.
LZ_FUNCTION $int lz_key_of_bits_$u($int bits, $int infinity) {
  const $int middle = ($int)1 << ($bits - 1), magnitude = bits & (middle - 1);
  const $int key = bits >= middle ? middle - magnitude : bits + middle;
  return infinity == 0 ? bits : magnitude > infinity ? ($int)-1 : key;
}

LZ_FUNCTION lz_u32 lz_order_keyf(float x) {
  return lz_key_of_bits_u32(lz_to_bitsf(x), 0x7f800000U);
}

LZ_FUNCTION lz_u64 lz_order_key(double x) {
  return lz_key_of_bits_u64(lz_to_bits(x), 0x7ff0000000000000ULL);
}

LZ_FUNCTION $int lz_bits_of_key_$u($int key) {
  const $int middle = ($int)1 << ($bits - 1);
  return key >= middle ? key - middle : 0 - key;
}

LZ_FUNCTION float lz_from_order_key_u32(lz_u32 key) {
  return lz_from_bitsf(lz_bits_of_key_u32(key));
}

LZ_FUNCTION double lz_from_order_key_u64(lz_u64 key) {
  return lz_from_bits(lz_bits_of_key_u64(key));
}
