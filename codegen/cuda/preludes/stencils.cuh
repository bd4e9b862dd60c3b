// The edges of stencils, and the rows that they keep.

// The points of a block's box that lie outside the interior.
// They are numbered in slabs. That of axis `a` is outside along `a`, and inside along those before.
template <int rank, class Index>
struct lz_shell {
  Index begin[rank];
  int size[rank], before[rank], inside[rank];
  LZ_FUNCTION void set(int axis, Index box_begin, Index box_end, Index low, Index high) {
    begin[axis] = box_begin;
    size[axis] = box_end - box_begin;
    before[axis] = low > box_begin ? lz_least(low, box_end) - box_begin : 0;
    inside[axis] = lz_most(lz_least(high, box_end) - box_begin - before[axis], 0);
  }
  LZ_FUNCTION int extent(int slab, int axis) const {
    return axis < slab ? inside[axis] : axis == slab ? size[axis] - inside[axis] : size[axis];
  }
  LZ_FUNCTION int count(int slab) const {
    int points = 1;
    LZ_UNROLLED(axis, rank) points *= extent(slab, axis);
    return points;
  }
  LZ_FUNCTION int count() const {
    int all = 1, inner = 1;
    LZ_UNROLLED(axis, rank) all *= size[axis], inner *= inside[axis];
    return all - inner;
  }
  LZ_FUNCTION void find(unsigned n, Index* at) const {
    int slab = 0;
    LZ_UNROLLED(earlier, rank - 1) {
      if (slab == earlier && n >= (unsigned)count(earlier)) n -= count(slab++);
    }
    LZ_UNROLLED(back, rank) {
      const int axis = rank - 1 - back;
      const unsigned length = extent(slab, axis);
      const int own = axis == 0 ? n : n % length;
      n /= length;
      const bool is_past = axis == slab && own >= before[axis];
      at[axis] = begin[axis] + own + (axis < slab ? before[axis] : is_past ? inside[axis] : 0);
    }
  }
};

// Puts a row in front of the last `depth`, and drops the oldest.
template <int depth, int lanes, class T>
LZ_FUNCTION void lz_keep_row(T* rows, const T* row) {
  LZ_UNROLLED(i, (depth - 1) * lanes) rows[depth * lanes - 1 - i] = rows[(depth - 1) * lanes - 1 - i];
  LZ_UNROLLED(l, lanes) rows[l] = row[l];
}

// A box may run over the grid's edge. A coordinate outside it is for a value that is not used.
template <int side, class Index>
LZ_FUNCTION int lz_place_in_box(Index coordinate, Index corner, Index extent) {
  const Index place = coordinate - corner;
  return (int)lz_least(place < 0 ? place + extent : place, side - 1);
}
