// What the shared preludes leave to the dialect.

#define LZ_FUNCTION __device__ __forceinline__

#define LZ_OUTLINED static __device__ __attribute__((noinline))

LZ_FUNCTION $real lz_lgamma$f($real x) { return lgamma$f(x); }

LZ_FUNCTION lz_u64 lz_multiply_high(lz_u64 a, lz_u64 b) { return __umul64hi(a, b); }

// `x`, through an instruction that the assembler does not see through. It keeps a negation from
// the fault in runtime/cuda/assembler_fault.hpp, and its kernel from the slow way round that.
LZ_FUNCTION $int lz_opaque_$i($int x) {
#ifdef __CUDA_ARCH__
  if (sizeof x <= 4) {
    int word;  // a register of its own, or the search for the fault would take it for `x`
    asm("prmt.b32 %0, %1, 0, 0x3210;" : "=r"(word) : "r"((int)x));
    return ($int)word;
  }
#endif
  return x;
}
