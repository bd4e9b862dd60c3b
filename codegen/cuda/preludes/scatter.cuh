// Where a scatter puts its values: see forms/scattered.hpp. `put` takes an element's number in the
// base. The ways of combining take integers of 32 or 64 bits.

template <class T>
struct lz_scatter_replace {
  T* base;
  LZ_FUNCTION void put(lz_i64 at, T value) const { lz_store<1>(base + at, &value); }
};

template <class Type>
struct lz_scatter_add {
  typedef Type T;
  static constexpr T identity = 0;
  T* base;

  LZ_FUNCTION void put(lz_i64 at, T value) const {
    if constexpr (sizeof(T) == 8)
      atomicAdd((lz_u64*)base + at, (lz_u64)value);
    else
      atomicAdd(base + at, value);
  }
  LZ_FUNCTION void put_repeated(lz_i64 at, T value) const { put(at, value); }
  // Shared memory adds only 32 bits at once. Each carry is seen by exactly one thread.
  static LZ_FUNCTION void put_shared(T* slot, T value) {
    const unsigned low = (unsigned)value, before = atomicAdd((unsigned*)slot, low);
    if constexpr (sizeof(T) == 8) {
      const unsigned high = (unsigned)((lz_u64)value >> 32) + (before + low < low);
      if (high != 0) atomicAdd((unsigned*)slot + 1, high);
    }
  }
  static LZ_FUNCTION T merge(T a, T b) { return (T)((lz_u64)a + (lz_u64)b); }
};

template <class Type, bool is_max>
struct lz_scatter_extreme {
  typedef Type T;
  static constexpr T lowest = (T)-1 < 0 ? (T)(1ULL << (8 * sizeof(T) - 1)) : 0;
  static constexpr T identity = is_max ? lowest : ~lowest;
  T* base;

  static LZ_FUNCTION void put_shared(T* slot, T value) {
    is_max ? atomicMax(slot, value) : atomicMin(slot, value);
  }
  LZ_FUNCTION void put(lz_i64 at, T value) const { put_shared(base + at, value); }
  // An extreme soon stops changing, and a read costs less than an update.
  LZ_FUNCTION void put_repeated(lz_i64 at, T value) const {
    const T seen = ((volatile T*)base)[at];
    if (merge(seen, value) != seen) put(at, value);
  }
  static LZ_FUNCTION T merge(T a, T b) { return (a < b) == is_max ? b : a; }
};

template <class T>
struct lz_scatter_min : lz_scatter_extreme<T, false> {};

template <class T>
struct lz_scatter_max : lz_scatter_extreme<T, true> {};

// Only slots that have changed reach the base, so those past its end never do.
template <class Op, int slots, int copies, int parts>
struct lz_scatter_table {
  typedef typename Op::T T;
  Op op;
  unsigned char* shared;

  static LZ_FUNCTION int first() { return blockIdx.x % parts * slots; }
  LZ_FUNCTION void clear() const {
    for (int i = threadIdx.x; i < slots * copies; i += blockDim.x) ((T*)shared)[i] = Op::identity;
    __syncthreads();
  }
  LZ_FUNCTION void put(int at, T value) const {
    const unsigned slot = at - first();
    if (parts == 1 || slot < slots)
      Op::put_shared((T*)shared + slot * copies + threadIdx.x % copies, value);
  }
  LZ_FUNCTION void flush() const {
    __syncthreads();
    for (int at = threadIdx.x; at < slots; at += blockDim.x) {
      T all = Op::identity;
      LZ_UNROLLED(copy, copies)
      all = Op::merge(all, ((T*)shared)[at * copies + (copy + threadIdx.x) % copies]);
      if (all != Op::identity) op.put(first() + at, all);
    }
  }
};

// The first address that hashes to a slot keeps it. Others go straight to the base.
template <class Op, int slots>
struct lz_scatter_cache {
  typedef typename Op::T T;
  Op op;
  unsigned char* shared;

  LZ_FUNCTION int* owners() const { return (int*)((T*)shared + slots); }
  LZ_FUNCTION void clear() const {
    for (int i = threadIdx.x; i < slots; i += blockDim.x) {
      ((T*)shared)[i] = Op::identity;
      owners()[i] = -1;
    }
    __syncthreads();
  }
  LZ_FUNCTION void put(int at, T value) const {
    const unsigned slot = __umulhi((unsigned)at * 0x9e3779b1u, slots);
    const int owner = atomicCAS(owners() + slot, -1, at);
    if (owner == -1 || owner == at)
      Op::put_shared((T*)shared + slot, value);
    else
      op.put_repeated(at, value);
  }
  LZ_FUNCTION void flush() const {
    __syncthreads();
    for (int i = threadIdx.x; i < slots; i += blockDim.x) {
      if (owners()[i] >= 0) op.put(owners()[i], ((T*)shared)[i]);
    }
  }
};
