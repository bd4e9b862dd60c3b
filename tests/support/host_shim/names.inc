// What CUDA gives a kernel, for the host's C++ compiler. This goes before the kernel's source, and
// includes no header, so that it compiles quickly.
//
// A loaded copy runs one block at a time, so its state is plain globals. They are in `.data`, which
// leaves `.bss` to the table and to static shared memory, where the runner can poison it.

#define SHIM_STATE static __attribute__((section(".data")))

namespace shim {
struct Dim {
  unsigned x, y, z;
};
SHIM_STATE unsigned char* dynamic_shared;

static void block_barrier();
static void warp_barrier();
static unsigned exchange(unsigned mask, unsigned value, int source_lane);
static unsigned ballot(bool vote);

template <class To, class From>
inline To cast_bits(From from) {
  return __builtin_bit_cast(To, from);
}
template <class T>
inline T shuffle(unsigned mask, T value, int source_lane) {
  return cast_bits<T>(exchange(mask, cast_bits<unsigned>(value), source_lane));
}
}  // namespace shim

SHIM_STATE shim::Dim threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
// A template with such arrays must be `static`, or every loaded copy would share them.
#define __shared__ static
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define LZ_SHARED_BYTES(name) unsigned char* const name = shim::dynamic_shared

// Synchronisation.

#define __syncthreads shim::block_barrier
inline void __syncwarp(unsigned = ~0u) { shim::warp_barrier(); }

template <class T>
inline T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
  const int lane = threadIdx.x % 32;
  return shim::shuffle(mask, value, (lane & -width) + (source & (width - 1)));
}
template <class T>
inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
  const int lane = threadIdx.x % 32;
  return shim::shuffle(mask, value, (lane ^ bits) < (lane & -width) + width ? lane ^ bits : lane);
}
template <class T>
inline T __shfl_up_sync(unsigned mask, T value, int delta, int width = 32) {
  const int lane = threadIdx.x % 32;
  return shim::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}
template <class T>
inline T __shfl_down_sync(unsigned mask, T value, int delta, int width = 32) {
  const int lane = threadIdx.x % 32;
  return shim::shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}

inline unsigned __ballot_sync(unsigned, int vote) { return shim::ballot(vote != 0); }

// Atomics. Blocks run on several of the host's threads.

template <class T>
inline T atomicAdd(T* address, T value) {
  return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}
template <class T>
inline T atomicCAS(T* address, T expected, T value) {
  __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}
template <class T>
inline T atomicMax(T* address, T value) {
  T seen = __atomic_load_n(address, __ATOMIC_RELAXED);
  for (T last = value; seen < value && seen != last;) seen = atomicCAS(address, last = seen, value);
  return seen;
}
template <class T>
inline T atomicMin(T* address, T value) {
  T seen = __atomic_load_n(address, __ATOMIC_RELAXED);
  for (T last = value; value < seen && seen != last;) seen = atomicCAS(address, last = seen, value);
  return seen;
}

// Integers and bits.

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __clz(unsigned x) { return x == 0 ? 32 : __builtin_clz(x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return (unsigned __int128)a * b >> 64;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return ((unsigned long long)high << 32 | low) >> (shift & 31);
}
template <class T>
inline T __ldg(const T* address) {
  return *address;
}
template <class A, class B>
inline auto min(A a, B b) {
  return b < a ? b : a;
}
template <class A, class B>
inline auto max(A a, B b) {
  return a < b ? b : a;
}

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline float __int_as_float(int x) { return __builtin_bit_cast(float, x); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

// Maths.

#define SHIM_UNARY(name)            \
  extern "C" double name(double);   \
  extern "C" float name##f(float);  \
  inline float name(float x) { return name##f(x); }
#define SHIM_BINARY(name)                  \
  extern "C" double name(double, double);  \
  extern "C" float name##f(float, float);  \
  inline float name(float x, float y) { return name##f(x, y); }

SHIM_UNARY(fabs) SHIM_UNARY(sqrt) SHIM_UNARY(cbrt) SHIM_UNARY(floor) SHIM_UNARY(ceil)
SHIM_UNARY(trunc) SHIM_UNARY(rint) SHIM_UNARY(round) SHIM_UNARY(exp) SHIM_UNARY(exp2)
SHIM_UNARY(expm1) SHIM_UNARY(log) SHIM_UNARY(log2) SHIM_UNARY(log10) SHIM_UNARY(log1p)
SHIM_UNARY(sin) SHIM_UNARY(cos) SHIM_UNARY(tan) SHIM_UNARY(asin) SHIM_UNARY(acos) SHIM_UNARY(atan)
SHIM_UNARY(sinh) SHIM_UNARY(cosh) SHIM_UNARY(tanh) SHIM_UNARY(asinh) SHIM_UNARY(acosh)
SHIM_UNARY(atanh) SHIM_UNARY(erf) SHIM_UNARY(erfc) SHIM_UNARY(lgamma) SHIM_UNARY(tgamma)
SHIM_UNARY(j0) SHIM_UNARY(j1)
SHIM_BINARY(atan2) SHIM_BINARY(pow) SHIM_BINARY(fmod) SHIM_BINARY(hypot) SHIM_BINARY(copysign)
SHIM_BINARY(fmin) SHIM_BINARY(fmax) SHIM_BINARY(nextafter)

extern "C" {
double fma(double, double, double);
float fmaf(float, float, float);
void sincos(double, double*, double*);
void sincosf(float, float*, float*);
void sincosl(long double, long double*, long double*);
}
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrt((double)x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
#define __sincosf sincosf

// Reduced to an eighth of a turn without rounding, so that it is exact on the axes as CUDA's is.
template <class T>
inline void sincospi(T x, T* sine, T* cosine) {
  const double quarters = rint(2.0 * x);
  long double s, c;
  sincosl((x - quarters / 2) * 3.14159265358979323846264338L, &s, &c);
  const int quadrant = (long long)quarters & 3;
  *sine = quadrant == 0 ? s : quadrant == 1 ? c : quadrant == 2 ? -s : -c;
  *cosine = quadrant == 0 ? c : quadrant == 1 ? -s : quadrant == 2 ? -c : s;
}
inline void sincospif(float x, float* sine, float* cosine) { sincospi(x, sine, cosine); }

#line 1 "kernel.cu"

#define memcpy __builtin_memcpy
