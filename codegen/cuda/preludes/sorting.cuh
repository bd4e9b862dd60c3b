// Sorts of rows that are on chip. Elements become unsigned keys, which are sorted in ascending
// order.

// See codegen/sort/order.hpp.
template <class Unsigned, lz_u64 infinity, lz_u64 flip>
struct lz_order {
  typedef Unsigned Bits;
  static constexpr bool is_float = infinity != 0;
  static constexpr Bits flipped = flip;

  static LZ_FUNCTION Bits key(Bits bits) {
#ifdef __CUDA_ARCH__
    if constexpr (is_float && sizeof(Bits) == 4) {
      // Adding 0 leaves one zero and one NaN, 0x7fffffff, and spares the busy integer units.
      const int plain = __float_as_int(__fadd_rn(__int_as_float(bits), 0)), sign = plain >> 31;
      return ((plain ^ (sign | 0x80000000)) - sign) ^ flipped;
    }
#endif
    if constexpr (sizeof(Bits) == 8)
      return lz_key_of_bits_u64(bits, infinity) ^ flipped;
    else
      return lz_key_of_bits_u32(bits, infinity) ^ flipped;
  }
  template <class T>
  static LZ_FUNCTION Bits bits_of(T x) {
    Bits bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
  }
};

// Keys from which the elements can be had again. Equal floating numbers differ only if they are
// zeros, and those must stay in order. So negative keys move down, into the room that NaN's many
// patterns leave, and the gap holds each zero's position and sign.
template <class Order, class T>
struct lz_value_keys {
  typedef typename Order::Bits Bits;
  typedef decltype(Bits() + 0u) Key;
  static constexpr Bits middle = (Bits)1 << (8 * sizeof(Bits) - 1);
  static constexpr int gap = 1 << 20;

  static LZ_FUNCTION Key last() { return ~(Key)0; }
  static LZ_FUNCTION Key encode(T x, int position) {
    const Bits bits = Order::bits_of(x);
    if constexpr (!Order::is_float) return Order::key(bits);
    const Key key = Order::key(bits) ^ Order::flipped;
    const int place = 2 * position ^ (int)(Order::flipped & (gap - 2));
    return (key > middle ? key : key - gap + (key == middle ? place + (bits != 0) : 0)) ^
           Order::flipped;
  }
  static LZ_FUNCTION T decode(Key sorted) {
    const Bits key = sorted ^ Order::flipped;
    Bits bits = key;
    if constexpr (Order::is_float)
      bits = key >= middle         ? key - middle
             : key >= middle - gap ? (key & 1) * middle
                                   : 0 - (key + gap);
    T x;
    memcpy(&x, &bits, sizeof x);
    return x;
  }
};

struct lz_wide_key {
  lz_u64 key;
  unsigned position;

  LZ_FUNCTION bool operator<(const lz_wide_key& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

// Keys that end in a position, so that no two are equal.
template <class Order, class T, bool is_wide = sizeof(T) == 8>
struct lz_position_keys {
  typedef lz_u64 Key;
  static LZ_FUNCTION Key last() { return ~0ULL; }
  static LZ_FUNCTION Key join(unsigned key, unsigned position) { return (Key)key << 32 | position; }
  static LZ_FUNCTION Key encode(T x, int position) {
    return join(Order::key(Order::bits_of(x)), position);
  }
  static LZ_FUNCTION unsigned decode(Key key) { return (unsigned)key; }
};
template <class Order, class T>
struct lz_position_keys<Order, T, true> {
  typedef lz_wide_key Key;
  static LZ_FUNCTION Key last() { return {~0ULL, ~0u}; }
  static LZ_FUNCTION Key join(lz_u64 key, unsigned position) { return {key, position}; }
  static LZ_FUNCTION Key encode(T x, int position) {
    return join(Order::key(Order::bits_of(x)), position);
  }
  static LZ_FUNCTION unsigned decode(Key key) { return key.position; }
};

// Where entry `i` lies in shared memory. Threads that are 1 entry apart, or 32, use different
// banks.
LZ_FUNCTION int lz_padded(int i) { return i + (int)((unsigned)i / 32); }

template <class Key>
LZ_FUNCTION void lz_put_in_order(Key& a, Key& b) {
  const Key low = b < a ? b : a;
  b = b < a ? a : b;
  a = low;
}

// Batcher's odd-even merge of the two sorted halves of `x[0]`, `x[step]`, ... below `x[size]`.
template <int size, int step, class Key>
LZ_FUNCTION void lz_merge_registers(Key* x) {
  if constexpr (2 * step < size) {
    lz_merge_registers<size, 2 * step>(x);
    lz_merge_registers<size, 2 * step>(x + step);
    LZ_UNROLLED(i, size / (2 * step) - 1)
    lz_put_in_order(x[(2 * i + 1) * step], x[(2 * i + 2) * step]);
  } else {
    lz_put_in_order(x[0], x[step]);
  }
}

template <int size, class Key>
LZ_FUNCTION void lz_sort_registers(Key* x) {
  if constexpr (size > 1) {
    lz_sort_registers<size / 2>(x);
    lz_sort_registers<size / 2>(x + size / 2);
    lz_merge_registers<size, 1>(x);
  }
}

// Sorts keys that rise and then fall, or a rotation of such.
template <int size, class Key>
LZ_FUNCTION void lz_sort_bitonic(Key* x) {
  if constexpr (size > 1) {
    LZ_UNROLLED(e, size / 2) lz_put_in_order(x[e], x[e + size / 2]);
    lz_sort_bitonic<size / 2>(x);
    lz_sort_bitonic<size / 2>(x + size / 2);
  }
}

// Each key meets one of the thread whose number differs by `bits`: the same one of its `size`, or
// the `mirrored` one. The earlier thread keeps the lesser.
template <class Rows, int size, bool mirrored, class Key>
LZ_FUNCTION void lz_meet_partner(Key* x, int bits, bool is_earlier, Key* shared) {
  constexpr int threads = Rows::row_threads * Rows::row_count;
  const auto keep = [&](Key& own, Key other) { own = (other < own) == is_earlier ? other : own; };
  if (Rows::row_threads > 32 && bits >= 32) {
    __syncthreads();
    LZ_UNROLLED(e, size) shared[e * threads + threadIdx.x] = x[e];
    __syncthreads();
    LZ_UNROLLED(e, size)
    keep(x[e], shared[(mirrored ? size - 1 - e : e) * threads + (threadIdx.x ^ bits)]);
  } else if constexpr (mirrored && size > 1) {
    LZ_UNROLLED(e, size / 2) {
      const Key late = lz_shuffle(x[size - 1 - e], threadIdx.x % 32 ^ bits);
      keep(x[size - 1 - e], lz_shuffle(x[e], threadIdx.x % 32 ^ bits));
      keep(x[e], late);
    }
  } else {
    LZ_UNROLLED(e, size) keep(x[e], lz_shuffle(x[e], threadIdx.x % 32 ^ bits));
  }
}

// A sorting network. Each thread has any `size` keys of its row. It sorts those, and bitonic merges
// then join 2, 4, 8 and more threads. The sorted row ends in shared memory.
template <class Rows, int size, class Keys>
struct lz_network {
  typedef typename Keys::Key Key;
  unsigned char* shared;
  Key x[size];

  LZ_FUNCTION void clear() { LZ_UNROLLED(e, size) x[e] = Keys::last(); }
  template <class T>
  LZ_FUNCTION void set(int e, int position, T value) {
    x[e] = Keys::encode(value, position);
  }

  LZ_FUNCTION void run() {
    lz_sort_registers<size>(x);
    LZ_ROLLED for (int half = 1; half < Rows::row_threads; half *= 2) {
      lz_meet_partner<Rows, size, true>(x, 2 * half - 1, (threadIdx.x & half) == 0, (Key*)shared);
      LZ_ROLLED for (int bit = half / 2; bit > 0; bit /= 2)
          lz_meet_partner<Rows, size, false>(x, bit, (threadIdx.x & bit) == 0, (Key*)shared);
      lz_sort_bitonic<size>(x);
    }
    __syncthreads();
    LZ_UNROLLED(e, size)((Key*)shared)[lz_padded(threadIdx.x * size + e)] = x[e];
    __syncthreads();
  }

  LZ_FUNCTION auto get(int rank) const {
    return Keys::decode(
        ((Key*)shared)[lz_padded(Rows::across() * Rows::row_threads * size + rank)]);
  }
};

// The least key among the row's threads, which are within one warp.
template <int threads, class Key>
LZ_FUNCTION Key lz_least_in_row(Key key) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (threads == 32 && sizeof(Key) == 8) {
    const unsigned high = __reduce_min_sync(~0u, (unsigned)(key >> 32));
    return (Key)high << 32 | __reduce_min_sync(~0u, key >> 32 == high ? (unsigned)key : ~0u);
  }
#endif
  return lz_reduce_lanes<threads>(key, [](Key a, Key b) { return b < a ? b : a; });
}

// The positions of the first `count` elements of a row, with no sort. Each thread stands for every
// `threads`th element, and offers the least that has not won yet. After a round only the winner
// needs a new offer, and all the threads search its elements together.
template <class Rows, int size, class Keys, class Order, int length, int count>
struct lz_tournament {
  typedef typename Keys::Key Key;
  typedef decltype(typename Order::Bits() + 0u) Word;
  static constexpr int threads = Rows::row_threads;
  unsigned char* shared;

  LZ_FUNCTION Word& word(int position) const {
    return ((Word*)shared)[lz_padded(Rows::across() * threads * size + position)];
  }
  LZ_FUNCTION int& winner(int rank) const {
    const int words = lz_padded(Rows::row_count * threads * size);
    return ((int*)((Word*)shared + words))[Rows::across() * count + rank];
  }
  LZ_FUNCTION Key entry(int position) const {
    return position < length ? Keys::join(word(position), position) : Keys::last();
  }

  LZ_FUNCTION void clear() { __syncthreads(); }
  template <class T>
  LZ_FUNCTION void set(int, int position, T value) {
    word(position) = Order::key(Order::bits_of(value));
  }

  LZ_FUNCTION void run() {
    const int along = Rows::along();
    __syncwarp();
    Key offer = Keys::last();
    LZ_UNROLLED(e, size) offer = lz_least(entry(e * threads + along), offer);
    LZ_ROLLED for (int rank = 0; rank < count; ++rank) {
      const Key best = lz_least_in_row<threads>(offer);
      const int owner = Keys::decode(best) % threads;
      if (along == 0) winner(rank) = Keys::decode(best);
      Key next = Keys::last();
      LZ_UNROLLED(u, (size + threads - 1) / threads) {
        const Key other = entry((u * threads + along) * threads + owner);
        if (best < other && other < next) next = other;
      }
      next = lz_least_in_row<threads>(next);
      if (along == owner) offer = next;
    }
    __syncwarp();
  }

  LZ_FUNCTION int get(int rank) const { return winner(rank); }
};
