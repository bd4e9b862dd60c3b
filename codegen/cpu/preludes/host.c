// What a kernel calls back for: `HostFunctions` in codegen/source.hpp.
typedef struct lz_host {
  void (*map_float)(int, float*, const float*, const float*, lz_i64);
  void (*map_double)(int, double*, const double*, const double*, lz_i64);
  void (*draw)(int, int, void*, const lz_i64*, lz_i64, lz_u64, lz_u64, const unsigned*);
  const void* (*fetch)(int, int, void*, const void*, lz_i64, lz_i64, lz_i64);
} lz_host;

// A result may share memory with an input, but only element for element.
#define LZ_INDEPENDENT LZ_INDEPENDENT_LOOP
#ifdef __clang__
#define LZ_INDEPENDENT_LOOP _Pragma("clang loop vectorize(assume_safety)")
#else
#define LZ_INDEPENDENT_LOOP _Pragma("GCC ivdep")
#endif

LZ_FUNCTION lz_i64 lz_least(lz_i64 a, lz_i64 b) { return a < b ? a : b; }

// Unrolling a short loop first would keep it from being vectorised.
#define LZ_VECTOR LZ_VECTOR_LOOP
#ifdef __clang__
#define LZ_VECTOR_LOOP _Pragma("clang loop unroll(disable)")
#else
#define LZ_VECTOR_LOOP _Pragma("GCC unroll 4")
#endif
