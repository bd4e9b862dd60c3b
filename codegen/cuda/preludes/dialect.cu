// What the shared preludes leave to the dialect.

#define LZ_FUNCTION __device__ __forceinline__

#define LZ_OUTLINED static __device__ __attribute__((noinline))

LZ_FUNCTION $real lz_lgamma$f($real x) { return lgamma$f(x); }

LZ_FUNCTION lz_u64 lz_multiply_high(lz_u64 a, lz_u64 b) { return __umul64hi(a, b); }
