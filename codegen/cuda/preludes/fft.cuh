// The passes of a Stockham transform; codegen/cuda/phases/fft_plan.hpp has the scheme.

LZ_FUNCTION float lz_fused(float a, float b, float c) { return fmaf(a, b, c); }
LZ_FUNCTION double lz_fused(double a, double b, double c) { return fma(a, b, c); }

// A point of a transform. Unlike the elementwise ops, its arithmetic may contract.
template <class T>
struct lz_pair {
  alignas(2 * sizeof(T)) T re;
  T im;

  LZ_FUNCTION lz_pair operator+(lz_pair b) const { return {re + b.re, im + b.im}; }
  LZ_FUNCTION lz_pair operator-(lz_pair b) const { return {re - b.re, im - b.im}; }
  LZ_FUNCTION lz_pair operator*(lz_pair b) const {
    return {lz_fused(re, b.re, -(im * b.im)), lz_fused(re, b.im, im * b.re)};
  }
  LZ_FUNCTION lz_pair times(T factor) const { return {re * factor, im * factor}; }
  LZ_FUNCTION lz_pair plus(lz_pair b, T factor) const {
    return {lz_fused(b.re, factor, re), lz_fused(b.im, factor, im)};
  }
  LZ_FUNCTION lz_pair over_i() const { return {im, -re}; }
  LZ_FUNCTION lz_pair conjugate() const { return {re, -im}; }
  LZ_FUNCTION lz_pair swapped() const { return {im, re}; }
  template <class Complex>
  LZ_FUNCTION Complex as() const {
    return {re, im};
  }
};

// This thread's row in shared memory. Strided rows are interleaved, as their threads are.
template <class Rows, class T, int pitch, bool in_one_warp>
struct lz_shared_row {
  lz_pair<T>* first;

  LZ_FUNCTION explicit lz_shared_row(unsigned char* shared)
      : first((lz_pair<T>*)shared + Rows::across() * (Rows::is_strided ? 1 : pitch)) {}
  LZ_FUNCTION lz_pair<T>& operator[](unsigned k) const { return first[k * Rows::step]; }
  LZ_FUNCTION lz_pair<T> operator()(unsigned k) const { return (*this)[k]; }
  LZ_FUNCTION void meet() const { in_one_warp ? __syncwarp() : __syncthreads(); }
};

// A pass of radix `r` over `points` points, after passes whose radices multiply to `d`.
template <class Rows, int points, int r, int d>
struct lz_pass {
  static constexpr unsigned radix = r, done = d, butterflies = points / r;
  static constexpr int rounds = (butterflies + Rows::row_threads - 1) / Rows::row_threads;

  static LZ_FUNCTION bool is_busy(int round) {
    return (round + 1) * Rows::row_threads <= butterflies ||
           Rows::along() + round * Rows::row_threads < butterflies;
  }
  // An idle thread repeats the last butterfly, and stores nothing.
  static LZ_FUNCTION unsigned butterfly(int round) {
    return is_busy(round) ? Rows::along() + round * Rows::row_threads : butterflies - 1;
  }
};

template <class Pass, int padding, class Row, class T>
LZ_FUNCTION void lz_scatter(Row row, const lz_pair<T>* x) {
  row.meet();
  LZ_UNROLLED(b, Pass::rounds) {
    const unsigned j = Pass::butterfly(b);
    const unsigned first = j / Pass::done * (Pass::done * Pass::radix + padding) + j % Pass::done;
    if (Pass::is_busy(b)) {
      LZ_UNROLLED(q, (int)Pass::radix) row[first + q * Pass::done] = x[b * Pass::radix + q];
    }
  }
  row.meet();
}

template <class Pass, int padding, class T, class Source>
LZ_FUNCTION void lz_gather(lz_pair<T>* x, Source source) {
  constexpr unsigned step = Pass::butterflies + Pass::butterflies / Pass::done * padding;
  LZ_UNROLLED(b, Pass::rounds) {
    const unsigned j = Pass::butterfly(b);
    const unsigned first = j + j / Pass::done * padding;
    LZ_UNROLLED(q, (int)Pass::radix) x[b * Pass::radix + q] = source(first + q * step);
  }
}

// Powers 1 to 3 and the multiples of 4 come from the table, and each other is one product of them.
template <class Pass, class T>
LZ_FUNCTION void lz_twiddle(lz_pair<T>* x, const lz_pair<T>* table) {
  LZ_UNROLLED(b, Pass::rounds) {
    const lz_pair<T>* const powers = table + Pass::butterfly(b) % Pass::done;
    lz_pair<T> low[4], high;
    _Pragma("unroll") for (int q = 1; q < Pass::radix; ++q) {
      if (q < 4) low[q] = powers[(q - 1) * Pass::done];
      if (q % 4 == 0) high = powers[(q / 4 + 2) * Pass::done];
      lz_pair<T>& point = x[b * Pass::radix + q];
      point = point * (q < 4 ? low[q] : q % 4 == 0 ? high : high * low[q % 4]);
    }
  }
}

// Bin `k` of a real transform, from points `k` and `-k` of the complex one of its values in pairs.
// `turn` is -i exp(-2 pi i k / length) / 2.
template <class T>
LZ_FUNCTION lz_pair<T> lz_untangle(lz_pair<T> a, lz_pair<T> b, lz_pair<T> turn) {
  return ((a - b.conjugate()) * turn).plus(a + b.conjugate(), T(0.5));
}

// The reverse, for an inverse. The first and last bins count as real.
template <class T>
LZ_FUNCTION lz_pair<T> lz_tangle(lz_pair<T> a, lz_pair<T> b, lz_pair<T> turn, bool is_first) {
  if (is_first) a.im = b.im = 0;
  return (a + b.conjugate()).plus((a - b.conjugate()) * turn.conjugate(), T(2));
}

template <int points, class Row, class T>
LZ_FUNCTION lz_pair<T> lz_untangled(Row row, const lz_pair<T>* table, unsigned k) {
  return lz_untangle(row(k == points ? 0 : k), row(k == 0 ? 0 : points - k), table[k]);
}

template <int points, class Row, class T>
LZ_FUNCTION auto lz_tangled(Row row, const lz_pair<T>* table) {
  return [=](unsigned k) { return lz_tangle(row(k), row(points - k), table[k], k == 0); };
}

// Either of those, on a row in registers. The extra group is the last bin, in the first thread.
// A turn is the thread's own from the table times the group's.
template <class Rows, int groups, bool inverse, class T, class Row>
LZ_FUNCTION void lz_repack(lz_pair<T>* x, Row row, const lz_pair<T>* table,
                           const lz_pair<T>* turns) {
  constexpr unsigned threads = Rows::row_threads;
  const unsigned along = Rows::along();
  lz_pair<T> mirror[groups];
  if (!inverse) x[groups] = x[0];
  if constexpr (Rows::can_shuffle && threads <= 32) {
    const unsigned partner = threadIdx.x % 32 - along + (threads - along) % threads;
    LZ_UNROLLED(u, groups)
    mirror[u] = lz_shuffle(along == 0 ? x[groups - u] : x[groups - u - 1], partner);
  } else {
    row.meet();
    LZ_UNROLLED(u, groups) row[along + u * threads] = x[u];
    if (along == 0) row[groups * threads] = x[groups];
    row.meet();
    LZ_UNROLLED(u, groups) mirror[u] = row((groups - u) * threads - along);
  }
  const lz_pair<T> own = table[along];
  LZ_UNROLLED(u, groups) {
    const lz_pair<T> turn = u == 0 ? own : own * turns[u];
    x[u] = inverse ? lz_tangle(x[u], mirror[u], turn, u == 0 && along == 0)
                   : lz_untangle(x[u], mirror[u], turn);
  }
  if (!inverse) x[groups] = {x[groups].re - x[groups].im, 0};
}

// The whole spectrum of an odd count of real values, from its first half.
template <int points, class Row>
LZ_FUNCTION auto lz_mirrored(Row row) {
  return [=](unsigned k) {
    auto bin = row(2 * k < points ? k : points - k);
    bin.im = k == 0 ? 0 : 2 * k < points ? bin.im : -bin.im;
    return bin;
  };
}
