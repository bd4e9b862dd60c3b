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
