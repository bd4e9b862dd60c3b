// The element types, and the bits of the floating ones.

typedef unsigned char lz_bool;

typedef signed char lz_i8;

typedef short lz_i16;

typedef int lz_i32;

typedef long long lz_i64;

typedef unsigned char lz_u8;

typedef unsigned short lz_u16;

typedef unsigned lz_u32;

typedef unsigned long long lz_u64;

typedef unsigned short lz_f16;

typedef unsigned short lz_bf16;

typedef struct lz_c64 {
  float re, im;
} lz_c64;

typedef struct lz_c128 {
  double re, im;
} lz_c128;

LZ_FUNCTION lz_u32 lz_to_bitsf(float x) {
  union { float value; lz_u32 bits; } both = {x};
  return both.bits;
}

LZ_FUNCTION lz_u64 lz_to_bits(double x) {
  union { double value; lz_u64 bits; } both = {x};
  return both.bits;
}

LZ_FUNCTION float lz_from_bitsf(lz_u32 bits) {
  union { lz_u32 bits; float value; } both = {bits};
  return both.value;
}

LZ_FUNCTION double lz_from_bits(lz_u64 bits) {
  union { lz_u64 bits; double value; } both = {bits};
  return both.value;
}

LZ_FUNCTION $real lz_infinity$f(void) { return lz_from_bitsf(0x7f800000U); }

LZ_FUNCTION $real lz_nan$f(void) { return lz_from_bitsf(0x7fc00000U); }
