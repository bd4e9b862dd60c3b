// The threads of a row, working together. Each function that uses shared memory begins with a
// barrier, since the last user may still be reading.

// A block of `count` rows with `threads` threads each. Neighbouring threads share a row, or are in
// neighbouring rows if those are `strided`.
template <int threads, int count, bool strided>
struct lz_rows {
  static constexpr int row_threads = threads, row_count = count;
  static constexpr bool is_strided = strided;
  static constexpr bool can_shuffle =
      !strided && (threads & (threads - 1)) == 0 && threads * count % 32 == 0;
  // From one thread of a row to the next.
  static constexpr int step = strided ? count : 1;

  static LZ_FUNCTION unsigned along() {
    return strided ? threadIdx.x / count : count == 1 ? threadIdx.x : threadIdx.x % threads;
  }
  static LZ_FUNCTION unsigned across() {
    return count == 1 ? 0 : strided ? threadIdx.x % count : threadIdx.x / threads;
  }
};

// A value of any type from another lane of the warp.
template <class T>
LZ_FUNCTION T lz_shuffle(T value, unsigned lane) {
  unsigned words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &value, sizeof value);
  LZ_UNROLLED(i, (int)(sizeof words / 4)) words[i] = __shfl_sync(0xffffffffu, words[i], lane);
  memcpy(&value, words, sizeof value);
  return value;
}

template <int lanes, class State, class Merge>
LZ_FUNCTION State lz_reduce_lanes(State state, Merge merge) {
  if constexpr (lanes > 1) {
    state = merge(state, lz_shuffle(state, threadIdx.x % 32 ^ lanes / 2));
    return lz_reduce_lanes<lanes / 2>(state, merge);
  } else {
    return state;
  }
}

// Every thread of the row gets the result.
template <class Rows, class State, class Merge>
LZ_FUNCTION State lz_reduce_row(State state, Merge merge, unsigned char* shared) {
  constexpr int threads = Rows::row_threads;
  State* const states = (State*)shared;
  if constexpr (threads == 1) {
    return state;
  } else if constexpr (Rows::can_shuffle && threads <= 32) {
    return lz_reduce_lanes<threads>(state, merge);
  } else if constexpr (Rows::can_shuffle) {
    constexpr int warps = threads / 32;
    state = lz_reduce_lanes<32>(state, merge);
    __syncthreads();
    if (threadIdx.x % 32 == 0) states[threadIdx.x / 32] = state;
    __syncthreads();
    return lz_reduce_lanes<warps>(states[Rows::across() * warps + threadIdx.x % warps], merge);
  } else {
    const int along = Rows::along();
    __syncthreads();
    states[threadIdx.x] = state;
    for (int left = threads; left > 1; left = (left + 1) / 2) {
      const int half = (left + 1) / 2;
      __syncthreads();
      if (along + half < left) {
        states[threadIdx.x] = state = merge(state, states[threadIdx.x + half * Rows::step]);
      }
    }
    __syncthreads();
    return states[threadIdx.x - along * Rows::step];
  }
}

// For each group: in `before`, from this thread's total to that of the row's earlier threads; in
// `total`, that of all of them.
template <class Rows, int groups, class T, class Op>
LZ_FUNCTION void lz_prefix_by_shuffles(T* before, T* total, T identity, Op op, T* shared) {
  constexpr int lanes = Rows::row_threads < 32 ? Rows::row_threads : 32;
  constexpr int warps = Rows::row_threads / lanes;
  const unsigned lane = threadIdx.x % 32, place = lane % lanes;
  LZ_UNROLLED(u, groups) {
    T upto = before[u];
    _Pragma("unroll") for (int reach = 1; reach < lanes; reach *= 2) {
      const T earlier = lz_shuffle(upto, (lane - reach) % 32);
      if (place >= reach) upto = op(earlier, upto);
    }
    const T previous = lz_shuffle(upto, (lane - 1) % 32);
    before[u] = place == 0 ? identity : previous;
    total[u] = lz_shuffle(upto, lane - place + lanes - 1);
  }
  if constexpr (warps > 1) {
    T* const totals = shared + Rows::across() * warps * groups;
    const int warp = Rows::along() / 32;
    __syncthreads();
    LZ_UNROLLED(u, groups) {
      if (lane == 0) totals[u * warps + warp] = total[u];
    }
    __syncthreads();
    LZ_UNROLLED(u, groups) {
      total[u] = totals[u * warps];
      T earlier = identity;
      _Pragma("unroll 8") for (int other = 1; other < warps; ++other) {
        if (other == warp) earlier = total[u];
        total[u] = op(total[u], totals[u * warps + other]);
      }
      before[u] = op(earlier, before[u]);
    }
  }
}

template <class Rows, int groups, class T, class Op>
LZ_FUNCTION void lz_prefix_in_shared(T* before, T* total, T identity, Op op, T* shared) {
  const int along = Rows::along();
  T* const own = shared + threadIdx.x;
  LZ_UNROLLED(u, groups) {
    T upto = before[u];
    for (int reach = 1;; reach *= 2) {
      __syncthreads();
      *own = upto;
      __syncthreads();
      if (reach >= Rows::row_threads) break;
      if (along >= reach) upto = op(own[-reach * Rows::step], upto);
    }
    before[u] = along == 0 ? identity : own[-Rows::step];
    total[u] = own[(Rows::row_threads - 1 - along) * Rows::step];
  }
}

// Scans the row's elements in place, starting from `carry`, and returns their own total.
template <class Rows, int groups, int width, class T, class Op>
LZ_FUNCTION T lz_scan_row(T* x, T carry, T identity, Op op, unsigned char* shared) {
  T before[groups], total[groups];
  LZ_UNROLLED(u, groups) {
    LZ_UNROLLED(l, width - 1) x[u * width + l + 1] = op(x[u * width + l], x[u * width + l + 1]);
    before[u] = x[u * width + width - 1];
  }
  if constexpr (Rows::can_shuffle) {
    lz_prefix_by_shuffles<Rows, groups>(before, total, identity, op, (T*)shared);
  } else {
    lz_prefix_in_shared<Rows, groups>(before, total, identity, op, (T*)shared);
  }
  T all = identity;
  LZ_UNROLLED(u, groups) {
    const T offset = op(carry, op(all, before[u]));
    LZ_UNROLLED(l, width) x[u * width + l] = op(offset, x[u * width + l]);
    all = op(all, total[u]);
  }
  return all;
}

// Merges the block's rows, element by element, and stores the `length` results.
template <class Rows, int groups, int width, class T, class Index, class Merge>
LZ_FUNCTION void lz_store_combined(T* out, Index length, const T* x, Merge merge,
                                   unsigned char* shared) {
  constexpr int pitch = Rows::row_threads * groups * width;
  T* const rows = Rows::row_count == 1 ? out : (T*)shared;
  if constexpr (Rows::row_count > 1) __syncthreads();
  LZ_UNROLLED(e, groups * width) {
    const int r = (Rows::along() + e / width * Rows::row_threads) * width + e % width;
    if (r < length) rows[Rows::across() * pitch + r] = x[e];
  }
  if constexpr (Rows::row_count > 1) {
    __syncthreads();
    for (int r = threadIdx.x; r < length; r += Rows::row_threads * Rows::row_count) {
      T all = rows[r];
      for (int row = 1; row < Rows::row_count; ++row) all = merge(all, rows[row * pitch + r]);
      out[r] = all;
    }
  }
}

// Stores `length` elements of the block's first `count` rows, which lie end to end from `out`.
template <class Rows, int groups, int width, class T>
LZ_FUNCTION void lz_store_rows(T* out, int count, int length, const T* x, unsigned char* shared) {
  constexpr int threads = Rows::row_threads * Rows::row_count, lanes = 16 / sizeof(T);
  const int skew = (unsigned)(lz_u64)out % 16 / sizeof(T), total = count * length;
  T* const rows = (T*)shared + skew;
  __syncthreads();
  LZ_UNROLLED(e, groups * width) {
    const int r = (Rows::along() + e / width * Rows::row_threads) * width + e % width;
    if (r < length) lz_store<1>(rows + Rows::across() * length + r, x + e);
  }
  __syncthreads();
  const int head = lz_least(-skew & (lanes - 1), total), tail = total - (total - head) % lanes;
  LZ_UNROLLED(u, (groups * width + lanes - 1) / lanes) {
    const int at = head + (threadIdx.x + u * threads) * lanes;
    if (at >= tail) break;
    T vector[lanes];
    lz_load<lanes>(vector, rows + at);
    lz_store<lanes>(out + at, vector);
  }
  const int loose = (int)threadIdx.x < head ? threadIdx.x : threadIdx.x - head + tail;
  if (loose < total) lz_store<1>(out + loose, rows + loose);
}
