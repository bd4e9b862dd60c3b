// The passes of a Stockham transform; codegen/cuda/fft_plan.hpp has the scheme.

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
template <class Rows, class T, int pitch>
struct lz_shared_row {
  lz_pair<T>* first;

  LZ_FUNCTION explicit lz_shared_row(unsigned char* shared)
      : first((lz_pair<T>*)shared + Rows::across() * (Rows::is_strided ? 1 : pitch)) {}
  LZ_FUNCTION lz_pair<T>& operator[](unsigned k) const { return first[k * Rows::step]; }
  LZ_FUNCTION lz_pair<T> operator()(unsigned k) const { return (*this)[k]; }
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
  __syncthreads();
  LZ_UNROLLED(b, Pass::rounds) {
    const unsigned j = Pass::butterfly(b);
    const unsigned first = j / Pass::done * (Pass::done * Pass::radix + padding) + j % Pass::done;
    if (Pass::is_busy(b)) {
      LZ_UNROLLED(q, (int)Pass::radix) row[first + q * Pass::done] = x[b * Pass::radix + q];
    }
  }
  __syncthreads();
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

// Bin `k` of a real transform, from the complex one of its values in pairs.
template <int points, class Row, class T>
LZ_FUNCTION lz_pair<T> lz_untangled(Row row, const lz_pair<T>* table, unsigned k) {
  const lz_pair<T> a = row(k == points ? 0 : k), b = row(k == 0 ? 0 : points - k).conjugate();
  return ((a - b) * table[k]).plus(a + b, T(0.5));
}

// The reverse, for an inverse. The first and last bins count as real.
template <int points, class Row, class T>
LZ_FUNCTION auto lz_tangled(Row row, const lz_pair<T>* table) {
  return [=](unsigned k) {
    lz_pair<T> a = row(k), b = row(points - k).conjugate();
    if (k == 0) a.im = b.im = 0;
    return (a + b).plus((a - b) * table[k].conjugate(), T(2));
  };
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
