// One pass of a radix sort, by a digit of 8 bits: see codegen/sort/radix_sort.hpp. Blocks have 256
// threads, one for each digit. A row has `tiles` tiles of `256 * size` elements, in `parts` parts.

template <class Order>
LZ_FUNCTION unsigned lz_digit(typename Order::Bits bits, int shift) {
  return (unsigned)(Order::key(bits) >> shift) & 255;
}

// The sum over the lanes up to this one.
template <class Count>
LZ_FUNCTION Count lz_running_sum(Count x) {
  const unsigned lane = threadIdx.x % 32;
  LZ_UNROLLED(level, 5) {
    const Count earlier = lz_shuffle(x, (lane - (1 << level)) % 32);
    if (lane >= 1 << level) x += earlier;
  }
  return x;
}

// The sum over the block's threads before this one.
template <class Count>
LZ_FUNCTION Count lz_sum_before(Count x, Count* of_warps) {
  Count sum = lz_running_sum(x);
  if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = sum;
  __syncthreads();
  LZ_UNROLLED(warp, 7) sum += warp < threadIdx.x / 32 ? of_warps[warp] : 0;
  return sum - x;
}

// Writes `counts[row][digit][part]`, and `earlier[row][tile][digit]`: the count in the part before
// that tile. Lanes count in different copies, and so seldom share a bank.
template <class Order, int size, class Count>
static LZ_FUNCTION void lz_count_digits(const typename Order::Bits* items, Count* counts,
                                        unsigned* earlier, lz_i64 length, unsigned tiles,
                                        unsigned part_tiles, unsigned parts, int shift) {
  constexpr int copies = 8, tile = 256 * size;
  __shared__ unsigned table[256 * copies];
  const lz_i64 row = blockIdx.x / parts, part = blockIdx.x % parts;
  LZ_UNROLLED(copy, copies) table[copy * 256 + threadIdx.x] = 0;

  const auto count = [&](typename Order::Bits bits) {
    atomicAdd(table + lz_digit<Order>(bits, shift) * copies + threadIdx.x % copies, 1u);
  };
  unsigned total = 0;
  const lz_i64 end = lz_least((part + 1) * part_tiles, (lz_i64)tiles);
  LZ_ROLLED for (lz_i64 next = part * part_tiles; next < end; ++next) {
    earlier[(row * tiles + next) * 256 + threadIdx.x] = total;
    const typename Order::Bits* own = items + row * length + next * tile;
    if ((next + 1) * tile <= length) {
      typename Order::Bits x[size];
      LZ_UNROLLED(e, size) x[e] = own[e * 256 + threadIdx.x];
      __syncthreads();
      LZ_UNROLLED(e, size) count(x[e]);
    } else {
      __syncthreads();
      for (int i = threadIdx.x; i < length - next * tile; i += 256) count(own[i]);
    }
    __syncthreads();
    total = 0;
    LZ_UNROLLED(copy, copies)
    total += table[threadIdx.x * copies + (copy + threadIdx.x / (32 / copies)) % copies];
  }
  counts[(row * 256 + threadIdx.x) * parts + part] = total;
}

// A warp for each digit of each row. Each count becomes the sum of those of earlier parts.
template <class Count>
LZ_FUNCTION void lz_scan_counts(Count* counts, Count* totals, unsigned parts) {
  constexpr int size = 16;
  const lz_i64 line = (lz_i64)blockIdx.x * 8 + threadIdx.x / 32;
  counts += line * parts;
  Count earlier = 0;
  LZ_ROLLED for (unsigned first = 0; first < parts; first += 32 * size) {
    const unsigned own = first + threadIdx.x % 32 * size;
    Count x[size], sum = 0;
    LZ_UNROLLED(e, size) sum += x[e] = own + e < parts ? counts[own + e] : 0;
    const Count through = earlier + lz_running_sum(sum);
    earlier = lz_shuffle(through, 31);
    sum = through - sum;
    LZ_UNROLLED(e, size) {
      if (own + e < parts) counts[own + e] = sum;
      sum += x[e];
    }
  }
  if (threadIdx.x % 32 == 0) totals[line] = earlier;
}

// The same for few parts, with a thread for each digit of each row.
template <class Count>
LZ_FUNCTION void lz_scan_few_counts(Count* counts, Count* totals, unsigned parts) {
  const lz_i64 line = (lz_i64)blockIdx.x * 256 + threadIdx.x;
  Count sum = 0;
  for (unsigned part = 0; part < parts; ++part) {
    const Count count = counts[line * parts + part];
    counts[line * parts + part] = sum;
    sum += count;
  }
  totals[line] = sum;
}

// The lanes of the warp that have this lane's digit.
LZ_FUNCTION unsigned lz_lanes_with(unsigned digit) {
  unsigned lanes = ~0u;
  LZ_UNROLLED(bit, 8) {
#ifdef __CUDA_ARCH__
    // From C++, the compiler tests each bit twice.
    unsigned alike;
    asm volatile(
        "{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
        "  vote.sync.ballot.b32 %0, p, 0xffffffff; @!p not.b32 %0, %0; }"
        : "=r"(alike)
        : "r"(digit), "r"(1 << bit));
    lanes &= alike;
#else
    lanes &= __ballot_sync(~0u, digit >> bit & 1) ^ (digit >> bit & 1 ? 0 : ~0u);
#endif
  }
  return lanes;
}

template <class T>
struct lz_is_null {
  static constexpr bool value = false;
};
template <>
struct lz_is_null<decltype(nullptr)> {
  static constexpr bool value = true;
};

// Moves each element to its digit's place in the row. A block takes one tile, which is
// first sorted in shared memory, so that its stores are runs. A null pointer type leaves an array
// out: positions that are not read count from 0.
template <class Order, int size, class Count, class ItemsOut, class PositionsIn, class PositionsOut>
static LZ_FUNCTION void lz_move_by_digit(const typename Order::Bits* items, ItemsOut items_out,
                                         PositionsIn positions, PositionsOut positions_out,
                                         const Count* counts, const unsigned* earlier,
                                         const Count* totals, lz_i64 length, unsigned tiles,
                                         unsigned part_tiles, unsigned parts, int shift) {
  typedef typename Order::Bits Bits;
  constexpr bool moves_items = !lz_is_null<ItemsOut>::value;
  constexpr bool moves_positions = !lz_is_null<PositionsOut>::value;
  constexpr int tile = 256 * size;
  __shared__ Bits staged[tile];
  __shared__ Count staged_positions[moves_positions ? tile : 1];
  __shared__ unsigned of_warp[8][256], sums[8];
  __shared__ Count targets[256], row_sums[8];

  const unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const lz_i64 row = blockIdx.x / tiles, origin = row * length;
  const unsigned number = blockIdx.x % tiles;
  // The elements with this thread's digit: in the row, and in its earlier tiles.
  const Count in_row = totals[row * 256 + threadIdx.x];
  const Count before = counts[(row * 256 + threadIdx.x) * parts + number / part_tiles] +
                       earlier[(lz_i64)blockIdx.x * 256 + threadIdx.x];

  const auto move_tile = [&](lz_i64 first, int left, bool is_whole) {
    const int own = warp * 32 * size + lane;
    const auto exists = [&](int i) { return is_whole || i < left; };
    Bits x[size];
    Count from[size];
    LZ_UNROLLED(e, size) {
      x[e] = exists(own + e * 32) ? items[origin + first + own + e * 32] : 0;
      from[e] = first + own + e * 32;
      if constexpr (!lz_is_null<PositionsIn>::value)
        from[e] = exists(own + e * 32) ? positions[origin + first + own + e * 32] : 0;
    }
    // What lies past the end has the last digit, and so stays past the end.
    const auto digit_of = [&](int e) {
      return exists(own + e * 32) ? lz_digit<Order>(x[e], shift) : 255;
    };
    LZ_UNROLLED(i, 8) of_warp[warp][i * 32 + lane] = 0;
    __syncwarp();
    LZ_UNROLLED(e, size) atomicAdd(&of_warp[warp][digit_of(e)], 1u);
    __syncthreads();

    // Each warp's count of a digit becomes its first place in the sorted tile.
    unsigned counted[8], total = 0;
    LZ_UNROLLED(w, 8) total += counted[w] = of_warp[w][threadIdx.x];
    unsigned start = lz_sum_before(total, sums);
    targets[threadIdx.x] = lz_sum_before(in_row, row_sums) + before - start;
    LZ_UNROLLED(w, 8) {
      of_warp[w][threadIdx.x] = start;
      start += counted[w];
    }
    __syncthreads();

    LZ_UNROLLED(e, size) {
      const unsigned digit = digit_of(e), alike = lz_lanes_with(digit);
      const unsigned leader = 31 - __clz(alike), through = __popc(alike << (31 - lane));
      unsigned place = 0;
      if (lane == leader) place = atomicAdd(&of_warp[warp][digit], through);
      place = __shfl_sync(~0u, place, leader) + through - 1;
      staged[place] = x[e];
      if constexpr (moves_positions) staged_positions[place] = from[e];
    }
    __syncthreads();

    LZ_UNROLLED(e, size) {
      const int i = e * 256 + threadIdx.x;
      if (!exists(i)) break;
      const Bits item = staged[i];
      const Count to = targets[lz_digit<Order>(item, shift)] + i;
      if constexpr (moves_items) (items_out + origin)[to] = item;
      if constexpr (moves_positions) (positions_out + origin)[to] = staged_positions[i];
    }
  };
  const lz_i64 first = (lz_i64)number * tile;
  first + tile <= length ? move_tile(first, tile, true) : move_tile(first, length - first, false);
}
