// Sorts of stored rows: see codegen/sort/radix_sort.hpp. Elements are their bits, and `infinity`
// and `flip` are as in codegen/sort/order.hpp. A null pointer leaves an array out: positions that
// are not read count from 0.

LZ_FUNCTION $int lz_key_$u($int bits, $int infinity, $int flip) {
  return lz_key_of_bits_$u(bits, infinity) ^ flip;
}

// The keys of up to 256 elements, in a loop of their own, which vectorises.
LZ_FUNCTION int lz_keys_$u($int* keys, const $int* items, lz_i64 left, $int infinity, $int flip) {
  const int count = left < 256 ? left : 256;
  for (int i = 0; i < count; ++i) keys[i] = lz_key_$u(items[i], infinity, flip);
  return count;
}

// The first `count` of a row, at most 64. Most elements only fail one comparison with the last.
LZ_FUNCTION void lz_select_row_$u(const $int* items, $int* items_out, lz_i64* positions_out,
                                  lz_i64 length, int count, $int infinity, $int flip) {
  $int keys[256], best[64];
  lz_i64 from[64];
  int found = 0;
  for (lz_i64 first = 0; first < length; first += 256) {
    const int n = lz_keys_$u(keys, items + first, length - first, infinity, flip);
    for (int i = 0; i < n; ++i) {
      if (found == count && keys[i] >= best[count - 1]) continue;
      int place = found < count ? found++ : count - 1;
      for (; place > 0 && keys[i] < best[place - 1]; --place) {
        best[place] = best[place - 1];
        from[place] = from[place - 1];
      }
      best[place] = keys[i];
      from[place] = first + i;
    }
  }
  for (int i = 0; i < count; ++i) {
    if (items_out) items_out[i] = items[from[i]];
    if (positions_out) positions_out[i] = from[i];
  }
}

// A row of up to 256. Each element counts those that go before it, with no branch.
LZ_FUNCTION void lz_rank_row_$u(const $int* items, $int* items_out, lz_i64* positions_out,
                                int length, $int infinity, $int flip) {
  $int keys[256] = {0}, ranks[256];
  lz_keys_$u(keys, items, length, infinity, flip);
  for (int first = 0; first < length; first += 16) {
    $int before[16] = {0};
    for (int other = 0; other < length; ++other) {
      LZ_VECTOR
      for (int l = 0; l < 16; ++l)
        before[l] += (keys[other] < keys[first + l]) |
                     ((keys[other] == keys[first + l]) & (other < first + l));
    }
    for (int l = 0; l < 16; ++l) ranks[first + l] = before[l];
  }
  for (int i = 0; i < length; ++i) {
    if (items_out) items_out[ranks[i]] = items[i];
    if (positions_out) positions_out[ranks[i]] = i;
  }
}

LZ_FUNCTION void lz_order_lanes_$u($int* restrict a, $int* restrict b) {
  LZ_VECTOR
  for (int l = 0; l < 256 / $bits; ++l) {
    const $int low = a[l] < b[l] ? a[l] : b[l], high = a[l] < b[l] ? b[l] : a[l];
    a[l] = low;
    b[l] = high;
  }
}

// Up to `256 / $bits` rows of at most 4096, each in one lane of a vector, by Batcher's merge
// exchange (Knuth's algorithm 5.2.2 M).
LZ_FUNCTION void lz_sort_lanes_$u(const $int* items, $int* items_out, int rows, lz_i64 length,
                                  $int infinity, $int flip) {
  enum { lanes = 256 / $bits };
  __attribute__((aligned(32))) $int x[4096 * lanes];
  const $int* row[lanes];
  for (int l = 0; l < lanes; ++l) row[l] = items + (l < rows ? l : 0) * length;
  for (lz_i64 i = 0; i < length; ++i) {
    for (int l = 0; l < lanes; ++l) x[i * lanes + l] = row[l][i];
  }
  int has_negative_zero = 0;
  for (lz_i64 i = 0; i < length * lanes; ++i) {
    has_negative_zero |= infinity != 0 && x[i] == ($int)1 << ($bits - 1);
    x[i] = lz_key_$u(x[i], infinity, flip);
  }
  const lz_i64 top = 1 << (31 - __builtin_clz(length - 1));
  for (lz_i64 p = top; p > 0; p /= 2) {
    for (lz_i64 q = 2 * top, r = 0, d = p; q > p; q /= 2, r = p, d = q - p) {
      // Every `i` whose bit `p` is as in `r`.
      for (lz_i64 k = 0, i = r; i < length - d; ++k, i = k + (k & -p) + r)
        lz_order_lanes_$u(x + i * lanes, x + (i + d) * lanes);
    }
  }
  for (lz_i64 i = 0; i < length * lanes; ++i)
    x[i] = infinity == 0 ? x[i] ^ flip : lz_bits_of_key_$u(x[i] ^ flip);
  for (int l = 0; l < rows; ++l, items_out += length) {
    for (lz_i64 i = 0; i < length; ++i) items_out[i] = x[i * lanes + l];
    // The two zeros have one key, so their signs are put back, in their order.
    for (lz_i64 from = 0, to = 0; has_negative_zero && from < length; ++from) {
      if (($int)(row[l][from] << 1) != 0) continue;
      while (items_out[to] != 0) ++to;
      items_out[to++] = row[l][from];
    }
  }
}

LZ_FUNCTION void lz_count_digits_$u(const $int* items, lz_i64* counts, lz_i64 begin, lz_i64 end,
                                    int shift, $int infinity, $int flip) {
  // Two tables, since a run of equal digits would wait on one counter.
  lz_i64 tables[2][256] = {{0}};
  $int keys[256];
  for (lz_i64 first = begin; first < end; first += 256) {
    const int n = lz_keys_$u(keys, items + first, end - first, infinity, flip);
    for (int i = 0; i < n; ++i) ++tables[i & 1][keys[i] >> shift & 255];
  }
  for (int digit = 0; digit < 256; ++digit) counts[digit] = tables[0][digit] + tables[1][digit];
}

// Moves one part of a row, given `counts[part][digit]` for all its parts.
LZ_FUNCTION void lz_move_by_digit_$u(const $int* items, $int* items_out, const lz_i64* positions,
                                     lz_i64* positions_out, const lz_i64* counts, lz_i64 part,
                                     lz_i64 parts, lz_i64 begin, lz_i64 end, int shift,
                                     $int infinity, $int flip) {
  lz_i64 targets[256], total = 0;
  for (int digit = 0; digit < 256; ++digit) {
    for (lz_i64 other = 0; other < parts; ++other) {
      if (other == part) targets[digit] = total;
      total += counts[other * 256 + digit];
    }
  }
  $int keys[256];
  for (lz_i64 first = begin; first < end; first += 256) {
    const int n = lz_keys_$u(keys, items + first, end - first, infinity, flip);
    for (int i = 0; i < n; ++i) {
      const lz_i64 to = targets[keys[i] >> shift & 255]++;
      // The hardware cannot follow 256 runs at once, so each asks for its next line of cache.
      if (items_out) __builtin_prefetch(items_out + to + 512 / $bits, 1);
      if (positions_out) __builtin_prefetch(positions_out + to + 8, 1);
      if (items_out) items_out[to] = items[first + i];
      if (positions_out) positions_out[to] = positions ? positions[first + i] : first + i;
    }
  }
}

// All the passes over one row, which stays in cache. They alternate, and end in the outputs.
LZ_FUNCTION void lz_sort_row_$u(const $int* items, $int* items_out, $int* spare_items,
                                lz_i64* positions_out, lz_i64* spare_positions, lz_i64 length,
                                $int infinity, $int flip) {
  const lz_i64* positions = 0;
  for (int shift = 0; shift < $bits; shift += 8) {
    const int is_spare = ($bits - shift) / 8 % 2 == 0;
    $int* const next = is_spare ? spare_items : items_out;
    lz_i64* const next_positions = is_spare ? spare_positions : positions_out;
    lz_i64 counts[256];
    lz_count_digits_$u(items, counts, 0, length, shift, infinity, flip);
    lz_move_by_digit_$u(items, next, positions, next_positions, counts, 0, 1, 0, length, shift,
                        infinity, flip);
    items = next;
    positions = next_positions;
  }
}
