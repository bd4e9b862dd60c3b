// Loops, indices, and moving a group of lanes to and from memory.

#define LZ_UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); ++i)

#define LZ_ROLLED _Pragma("unroll 1")

#define LZ_UNROLLED_BY_16 _Pragma("unroll 16")

#ifndef LZ_SHARED_BYTES
#define LZ_SHARED_BYTES(name) extern __shared__ __align__(16) unsigned char name[]
#endif

// A kernel may start while the one before it in the stream is finishing, and waits for it here.
LZ_FUNCTION void lz_follow_earlier_work() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

LZ_FUNCTION void lz_prefetch(const void* memory) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(memory));
#endif
}

template <class A, class B>
LZ_FUNCTION A lz_least(A a, B b) {
  return a < b ? a : b;
}

LZ_FUNCTION int lz_most(int a, int b) { return a > b ? a : b; }

// Division of a number that is not negative, by a reciprocal that the host has worked out.
LZ_FUNCTION int lz_quotient(int n, int reciprocal, int shift) {
  return (int)(__umulhi((unsigned)n, (unsigned)reciprocal) >> shift);
}
LZ_FUNCTION lz_i64 lz_quotient(lz_i64 n, lz_i64 reciprocal, int shift) {
  return (lz_i64)(__umul64hi((lz_u64)n, (lz_u64)reciprocal) >> shift);
}

// What one instruction moves.
template <int bytes>
struct lz_bytes {
  alignas(bytes < 16 ? bytes : 16) unsigned words[bytes / 4];
};
template <>
struct lz_bytes<2> {
  unsigned short half_word;
};
template <>
struct lz_bytes<1> {
  unsigned char byte;
};

template <int width, class T>
LZ_FUNCTION void lz_load(T* lanes, const T* memory) {
  const auto moved = *(const lz_bytes<width * sizeof(T)>*)memory;
  memcpy(lanes, &moved, sizeof moved);
}

template <class T>
LZ_FUNCTION T lz_fetch(const T* memory) {
  T value;
  lz_load<1>(&value, memory);
  return value;
}

template <int width, class T>
LZ_FUNCTION void lz_store(T* memory, const T* lanes) {
  lz_bytes<width * sizeof(T)> moved;
  memcpy(&moved, lanes, sizeof moved);
  *(decltype(moved)*)memory = moved;
}

// Narrow elements at any address, through the aligned pieces that hold the `left` that exist. A
// branch here would make each group wait for its loads before the next could start its own.
template <int width, class T, class Index>
LZ_FUNCTION void lz_load_shifted(T* lanes, const T* memory, Index left) {
  constexpr int length = width * sizeof(T) / 4, step = length > 1 ? 2 : 1;
  const int skew = (unsigned)(lz_u64)memory % (4 * step);
  const int end = skew + (int)lz_least(left, width) * (int)sizeof(T);
  const unsigned* aligned = (const unsigned*)((const char*)memory - skew);
  unsigned words[length + step] = {};
  LZ_UNROLLED(i, length / step + 1) {
    if (i == 0 || 4 * step * i < end) lz_load<step>(words + step * i, aligned + step * i);
  }
  if constexpr (step > 1) LZ_UNROLLED(i, length + 1) words[i] = skew < 4 ? words[i] : words[i + 1];
  LZ_UNROLLED(i, length) words[i] = __funnelshift_r(words[i], words[i + 1], 8 * (skew % 4));
  memcpy(lanes, words, 4 * length);
}

// Where the address may be unaligned, or only `left` elements may exist.
template <int width, class T, class Index>
LZ_FUNCTION void lz_load_any(T* lanes, const T* memory, Index left) {
  if (left >= width && (lz_u64)memory % (width * sizeof(T)) == 0) {
    return lz_load<width>(lanes, memory);
  }
  LZ_UNROLLED(l, width) lanes[l] = memory[l < left ? l : 0];
}

template <int width, class T, class Index>
LZ_FUNCTION void lz_store_any(T* memory, const T* lanes, Index left) {
  if (left >= width && (lz_u64)memory % (width * sizeof(T)) == 0) {
    return lz_store<width>(memory, lanes);
  }
  LZ_UNROLLED(l, width) {
    if (l < left) lz_store<1>(memory + l, lanes + l);
  }
}

// Writes a square of narrow elements, given by columns, to lines that are `pitch` apart.
template <int side, class T>
LZ_FUNCTION void lz_store_turned(T* memory, int pitch, const T* columns) {
  constexpr int at_once = 4 / sizeof(T);
  LZ_UNROLLED(i, side) {
    T line[side];
    LZ_UNROLLED(j, side) line[j] = columns[j * side + i];
    LZ_UNROLLED(k, side / at_once)
    lz_store<at_once>(memory + i * pitch + k * at_once, line + k * at_once);
  }
}

// The lanes from element `index` of a draw on, out of the block that holds them.
template <int width, class T, class Index>
LZ_FUNCTION void lz_draw(T* lanes, lz_block block, Index index) {
  constexpr int count = 16 / sizeof(T);
  T all[count];
  memcpy(all, &block, 16);
  LZ_UNROLLED(l, width) {
    lanes[l] = all[l];
    LZ_UNROLLED(group, count / width) {
      if ((unsigned)index % count == group * width) lanes[l] = all[group * width + l];
    }
  }
}

template <class T, class Index>
LZ_FUNCTION T lz_drawn(lz_block block, Index index) {
  T value;
  lz_draw<1>(&value, block, index);
  return value;
}
