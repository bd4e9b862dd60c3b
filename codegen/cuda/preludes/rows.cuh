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

// A scan joins neighbouring runs of elements by putting the left one's last output before each
// output of the right one (Sklansky's network). Adding up offsets first would take fewer
// operations, but would round each thread's differently, and a sum of positive numbers could fall.
template <int width, class T, class Op>
LZ_FUNCTION void lz_prepend(T earlier, T* x, Op op) {
  LZ_UNROLLED(l, width) x[l] = op(earlier, x[l]);
}

// Joins the threads of each group, and gives that group's last output in `total`. Unless the scan
// must be `monotone`, only each thread's last element goes through the levels within a warp.
template <class Rows, int groups, int width, bool monotone, class T, class Op, class Settle>
LZ_FUNCTION void lz_scan_by_shuffles(T* x, T* total, Op op, Settle settle, T* shared) {
  constexpr int lanes = Rows::row_threads < 32 ? Rows::row_threads : 32;
  constexpr int warps = Rows::row_threads / lanes;
  constexpr int late = monotone ? 0 : width - 1;
  const int lane = threadIdx.x % 32;
  const T* const last = x + width - 1;
  LZ_UNROLLED(u, groups) {
    _Pragma("unroll") for (int reach = 1; reach < lanes; reach *= 2) {
      const T earlier = lz_shuffle(last[u * width], (lane & -2 * reach) + reach - 1);
      if (lane & reach) lz_prepend<width - late>(earlier, x + u * width + late, op);
    }
    if constexpr (late > 0) {
      const T earlier = lz_shuffle(last[u * width], (lane + 31) % 32);
      if (lane % lanes > 0) lz_prepend<late>(earlier, x + u * width, op);
    }
    if constexpr (warps == 1) total[u] = lz_shuffle(last[u * width], lane | (lanes - 1));
  }
  if constexpr (warps > 1) {
    T* const totals = shared + Rows::across() * warps * groups;
    const int warp = Rows::along() / 32;
    __syncthreads();
    LZ_UNROLLED(u, groups) {
      if (lane == 31) totals[u * warps + warp] = settle(last[u * width]);
    }
    __syncthreads();
    LZ_UNROLLED(u, groups) {
      T earlier = total[u] = totals[u * warps];
      _Pragma("unroll 8") for (int other = 1; other < warps; ++other) {
        if (other == warp) earlier = total[u];
        total[u] = op(total[u], totals[u * warps + other]);
      }
      if (warp > 0) lz_prepend<width>(earlier, x + u * width, op);
    }
  }
}

template <class Rows, int groups, int width, class T, class Op, class Settle>
LZ_FUNCTION void lz_scan_in_shared(T* x, T* total, Op op, Settle settle, T* shared) {
  const int along = Rows::along();
  T* const row = shared + threadIdx.x - along * Rows::step;
  LZ_UNROLLED(u, groups) {
    for (int reach = 1;; reach *= 2) {
      __syncthreads();
      shared[threadIdx.x] = settle(x[u * width + width - 1]);
      __syncthreads();
      if (reach >= Rows::row_threads) break;
      if (along & reach) lz_prepend<width>(row[((along & -reach) - 1) * Rows::step], x + u * width, op);
    }
    total[u] = row[(Rows::row_threads - 1) * Rows::step];
  }
}

// Scans the row's elements in place, and returns the last output. Where `op` merges loosely, as a
// product's does, `settle` comes after every 4 elements and every 32 settled states at most.
template <class Rows, int groups, int width, bool monotone, class T, class Op, class Settle>
LZ_FUNCTION T lz_scan_row(T* x, Op op, Settle settle, unsigned char* shared) {
  T total[groups];
  LZ_UNROLLED(e, groups * width) {
    if (e % width > 0) x[e] = op(x[e - 1], x[e]);
    if (e % width % 4 == 3 || e % width == width - 1) x[e] = settle(x[e]);
  }
  if constexpr (Rows::can_shuffle) {
    lz_scan_by_shuffles<Rows, groups, width, monotone>(x, total, op, settle, (T*)shared);
  } else {
    lz_scan_in_shared<Rows, groups, width>(x, total, op, settle, (T*)shared);
  }
  LZ_UNROLLED(u, groups - 1) {
    const T earlier = settle(total[u]);
    lz_prepend<width>(earlier, x + (u + 1) * width, op);
    total[u + 1] = op(earlier, total[u + 1]);
  }
  return total[groups - 1];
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
