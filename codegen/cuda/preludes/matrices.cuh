// Factorisations of small matrices. A few neighbouring threads of a warp share a matrix, and each
// holds whole rows in registers: of 4 threads, the first has rows 0, 4 and 8.
//
// Registers cannot be indexed, and a fully unrolled elimination is slow to compile. So each step
// moves what is left of the rows one register down, and the column to eliminate is always in the
// first. Finished columns go back to shared memory. A panel is a run of steps that share one loop.

// The arithmetic of an elimination, for real and complex numbers alike. It may contract.
template <class T>
struct lz_number {
  using Real = T;

  static LZ_FUNCTION T of(Real re, Real) { return re; }
  static LZ_FUNCTION Real real(T x) { return x; }
  static LZ_FUNCTION Real imaginary(T) { return 0; }
  static LZ_FUNCTION T times(T a, T b) { return a * b; }
  // `c - a * b`
  static LZ_FUNCTION T less_product(T c, T a, T b) { return lz_fused(-a, b, c); }
  static LZ_FUNCTION T reciprocal(T x) { return 1 / x; }
  static LZ_FUNCTION Real size(T x) { return fabs(x); }
};
template <class T, class Part>
struct lz_complex_number {
  using Real = Part;

  static LZ_FUNCTION T of(Real re, Real im) { return {re, im}; }
  static LZ_FUNCTION Real real(T z) { return z.re; }
  static LZ_FUNCTION Real imaginary(T z) { return z.im; }
  static LZ_FUNCTION T times(T a, T b) {
    return {lz_fused(a.re, b.re, -(a.im * b.im)), lz_fused(a.re, b.im, a.im * b.re)};
  }
  static LZ_FUNCTION T less_product(T c, T a, T b) {
    return {lz_fused(a.im, b.im, lz_fused(-a.re, b.re, c.re)),
            lz_fused(-a.im, b.re, lz_fused(-a.re, b.im, c.im))};
  }
  // Only for a number whose square is in range.
  static LZ_FUNCTION T reciprocal(T z) {
    const Real factor = 1 / lz_fused(z.re, z.re, z.im * z.im);
    return {z.re * factor, -z.im * factor};
  }
  // LAPACK's measure of a pivot.
  static LZ_FUNCTION Real size(T z) { return fabs(z.re) + fabs(z.im); }
};
template <>
struct lz_number<lz_c64> : lz_complex_number<lz_c64, float> {};
template <>
struct lz_number<lz_c128> : lz_complex_number<lz_c128, double> {};

template <class T, class Real>
LZ_FUNCTION T lz_scaled(T x, Real factor) {
  using N = lz_number<T>;
  return N::of(N::real(x) * factor, N::imaginary(x) * factor);
}

// Integers in the order of the numbers' sizes, with NaN above infinity.
LZ_FUNCTION lz_u32 lz_size_bits(float x) { return lz_to_bitsf(x) & ~0U >> 1; }
LZ_FUNCTION lz_u64 lz_size_bits(double x) { return lz_to_bits(x) & ~0ULL >> 1; }

// The power of two that brings a number with these bits near 1.
LZ_FUNCTION float lz_unit_scale(lz_u32 size) {
  return lz_from_bitsf((254U - lz_least(size >> 23, 253U)) << 23);
}
LZ_FUNCTION double lz_unit_scale(lz_u64 size) {
  return lz_from_bits(lz_u64{2046U - lz_least((unsigned)(size >> 52), 2045U)} << 52);
}

// A pivot, ready to divide by. It is scaled first, so that its reciprocal is in range even if it is
// subnormal, or complex and near the largest number.
template <class T>
struct lz_divisor {
  using N = lz_number<T>;
  typename N::Real scale;
  T reciprocal;

  static LZ_FUNCTION auto larger_part(T x) {
    const auto re = lz_size_bits(N::real(x)), im = lz_size_bits(N::imaginary(x));
    return re < im ? im : re;
  }
  static LZ_FUNCTION bool is_possible(T pivot) {
    const auto size = larger_part(pivot);
    return (size != 0) & (size < lz_size_bits(typename N::Real(lz_infinityf())));
  }
  static LZ_FUNCTION lz_divisor of(T pivot) {
    const auto scale = lz_unit_scale(larger_part(pivot));
    return {scale, N::reciprocal(lz_scaled(pivot, scale))};
  }
  LZ_FUNCTION T divide(T x) const { return N::times(lz_scaled(x, scale), reciprocal); }
  // With one correction, so that a row equal to the pivot's has a multiplier of 1, and cancels.
  LZ_FUNCTION T divide_closely(T x, T pivot) const {
    const T rough = divide(x);
    const T excess = N::less_product(lz_scaled(x, scale), rough, lz_scaled(pivot, scale));
    return N::less_product(rough, excess, lz_scaled(reciprocal, -1));
  }
};

// A matrix in shared memory. The odd pitch puts the rows' starts in different banks.
template <class T, int rows, int columns>
struct lz_matrix {
  static constexpr int pitch = columns | 1;
  T* first;

  LZ_FUNCTION T get(int row, int column) const { return lz_fetch(first + row * pitch + column); }
  LZ_FUNCTION void set(int row, int column, T x) const {
    lz_store<1>(first + row * pitch + column, &x);
  }
  // By row-major position.
  LZ_FUNCTION T* address(unsigned at) const {
    return first + (at + at / columns * (pitch - columns));
  }
  LZ_FUNCTION T get(unsigned at) const { return lz_fetch(address(at)); }
  LZ_FUNCTION void set(unsigned at, T x) const { lz_store<1>(address(at), &x); }
};

// One thread's rows of a square matrix. A slot past the last row repeats it, and stores nothing.
template <int threads, class T, int n>
struct lz_held_rows {
  static constexpr int slots = (n + threads - 1) / threads;
  lz_matrix<T, n, n> matrix;
  T x[slots][n];

  static LZ_FUNCTION int row(int slot) { return slot * threads + (int)(threadIdx.x % threads); }
  static LZ_FUNCTION bool exists(int slot) { return (slot + 1) * threads <= n || row(slot) < n; }
  // The value that one of the matrix's threads has.
  template <class Value>
  static LZ_FUNCTION Value from(unsigned thread, Value value) {
    if constexpr (threads == 1) return value;
    else return lz_shuffle(value, threadIdx.x % 32 / threads * threads + thread);
  }
  // The matrix may be overwritten afterwards.
  LZ_FUNCTION explicit lz_held_rows(lz_matrix<T, n, n> source) : matrix(source) {
    __syncwarp();
    LZ_UNROLLED(s, slots) LZ_UNROLLED(c, n) x[s][c] = matrix.get(exists(s) ? row(s) : n - 1, c);
    __syncwarp();
  }
};

// Runs the steps from `first` on. Each is told how many columns were left when its panel began.
template <int n, int panel, int first = 0, class Factors>
LZ_FUNCTION void lz_factorise(Factors& factors) {
  constexpr int end = first + panel < n ? first + panel : n;
  LZ_ROLLED for (int j = first; j < end; ++j) factors.template step<n - first>(j);
  if constexpr (end < n) lz_factorise<n, panel, end>(factors);
}

template <class T>
LZ_FUNCTION T lz_failed_element() {
  return lz_number<T>::of(lz_nanf(), lz_nanf());
}

// LU factors with partial pivoting. No row moves: each only notes the place to which LAPACK's
// exchanges would have brought it.
template <int threads, class T, int n>
struct lz_lu : lz_held_rows<threads, T, n> {
  using N = lz_number<T>;
  using Held = lz_held_rows<threads, T, n>;
  using Held::slots;
  using Held::x;

  int place[slots];
  // Byte `s` names the thread whose row has come to place `row(s)`.
  unsigned holders = 0;
  static_assert(slots <= sizeof holders);
  lz_divisor<T> diagonal[slots] = {};
  // Any NaN or infinity in the matrix spreads to a pivot, so only those need a test.
  bool is_good = true;
  bool is_singular = false, has_odd_swaps = false;

  struct Candidate {
    decltype(lz_size_bits(typename N::Real())) size;
    unsigned tag;  // its place times the threads, plus its thread
  };

  LZ_FUNCTION explicit lz_lu(lz_matrix<T, n, n> source) : Held(source) {
    LZ_UNROLLED(s, slots) place[s] = Held::exists(s) ? Held::row(s) : -1;
  }

  // The largest element of the column from place `j` on, and the first of equal ones.
  LZ_FUNCTION unsigned find_pivot(int j) const {
    const auto better = [](Candidate a, Candidate b) {
      return (a.size > b.size) | ((a.size == b.size) & (a.tag < b.tag)) ? a : b;
    };
    Candidate best{0, ~0U};
    LZ_UNROLLED(s, slots) {
      const unsigned tag = place[s] * threads + Held::row(0);
      if (place[s] >= j) best = better(best, {lz_size_bits(N::size(x[s][0])), tag});
    }
    return lz_reduce_lanes<threads>(best, better).tag;
  }

  // Of an entry for each slot, that of the row at place `j`, if this thread has that row.
  template <class Entry>
  LZ_FUNCTION auto at_place(int j, Entry entry) const {
    auto found = entry(0);
    LZ_UNROLLED(s, slots - 1) {
      const auto other = entry(s + 1);
      found = place[s + 1] == j ? other : found;
    }
    return found;
  }

  LZ_FUNCTION unsigned thread_at_place(unsigned j) const {
    return Held::from(j % threads, holders) >> j / threads * 8 & 255;
  }

  template <int width>
  LZ_FUNCTION void step(int j) {
    const unsigned tag = find_pivot(j);
    const int chosen = tag / threads;
    LZ_UNROLLED(s, slots) place[s] = place[s] == chosen ? j : place[s] == j ? chosen : place[s];
    if (j % threads == Held::row(0)) holders |= tag % threads << j / threads * 8;
    const auto pivot_row = [&](int c) {
      return Held::from(tag % threads, at_place(j, [&](int s) { return x[s][c]; }));
    };

    const T pivot = pivot_row(0);
    const auto divisor = lz_divisor<T>::of(pivot);
    is_good &= lz_divisor<T>::is_possible(pivot);
    is_singular |= lz_divisor<T>::larger_part(pivot) == 0;
    has_odd_swaps ^= chosen != j;
    T multiplier[slots];
    LZ_UNROLLED(s, slots) {
      const T quotient = divisor.divide_closely(x[s][0], pivot), above = x[s][0];
      if (place[s] == j) diagonal[s] = divisor;
      multiplier[s] = place[s] > j ? quotient : T{};
      if (Held::exists(s)) this->matrix.set(Held::row(s), j, place[s] > j ? quotient : above);
    }
    LZ_UNROLLED(c, width - 1) {
      const T above = pivot_row(c + 1);
      LZ_UNROLLED(s, slots) x[s][c] = N::less_product(x[s][c + 1], multiplier[s], above);
    }
  }

  // Takes the row at place `j` of `b` out of the rows after it or, going back, those before it.
  template <bool goes_back, int width>
  LZ_FUNCTION void substitute(T (&b)[slots][width], int j) const {
    const unsigned thread = thread_at_place(j);
    const auto divisor = at_place(j, [&](int s) { return diagonal[s]; });
    T factor[slots] = {};
    LZ_UNROLLED(s, slots) {
      if (Held::exists(s)) factor[s] = this->matrix.get(Held::row(s), j);
    }
    LZ_UNROLLED(c, width) {
      const T own = at_place(j, [&](int s) { return b[s][c]; });
      const T known = Held::from(thread, goes_back ? divisor.divide(own) : own);
      LZ_UNROLLED(s, slots) {
        const T reduced = N::less_product(b[s][c], factor[s], known);
        if (goes_back ? place[s] < j : place[s] > j) b[s][c] = reduced;
      }
    }
  }
};

// Overwrites `sides` with the solutions, `width` columns at a time. If it `inverts`, they are taken
// to be the identity.
template <int threads, int panel, int width, bool inverts, class T, int n, int columns>
LZ_FUNCTION void lz_solve(lz_matrix<T, n, n> matrix, lz_matrix<T, n, columns> sides) {
  lz_lu<threads, T, n> lu(matrix);
  constexpr int slots = decltype(lu)::slots;
  lz_factorise<n, panel>(lu);
  LZ_ROLLED for (int first = 0; first < columns; first += width) {
    const auto is_column = [&](int c) { return columns % width == 0 || first + c < columns; };
    T b[slots][width] = {};
    LZ_UNROLLED(s, slots) LZ_UNROLLED(c, width) {
      if constexpr (inverts) b[s][c] = lz_number<T>::of(lu.row(s) == first + c ? 1 : 0, 0);
      else if (lu.exists(s) && is_column(c)) b[s][c] = sides.get(lu.row(s), first + c);
    }
    LZ_ROLLED for (int j = 0; j < n - 1; ++j) lu.template substitute<false>(b, j);
    LZ_ROLLED for (int j = n - 1; j > 0; --j) lu.template substitute<true>(b, j);
    __syncwarp();
    LZ_UNROLLED(s, slots) LZ_UNROLLED(c, width) {
      const T solution = lu.is_good ? lu.diagonal[s].divide(b[s][c]) : lz_failed_element<T>();
      if (lu.exists(s) && is_column(c)) sides.set(lu.place[s], first + c, solution);
    }
  }
  __syncwarp();
}

// Fills a column with numbers whose product is the determinant.
template <int threads, int panel, class T, int n>
LZ_FUNCTION void lz_pivots(lz_matrix<T, n, n> matrix, lz_matrix<T, n, 1> pivots) {
  using N = lz_number<T>;
  lz_lu<threads, T, n> lu(matrix);
  constexpr int slots = decltype(lu)::slots;
  // A pivot of 0 makes NaN of the later ones, so they cannot tell whether the matrix was finite.
  typename N::Real zero = 0;
  LZ_UNROLLED(s, slots) LZ_UNROLLED(c, n) zero += N::size(lz_scaled(lu.x[s][c], 0));
  zero = lz_reduce_lanes<threads>(zero, [](decltype(zero) a, decltype(zero) b) { return a + b; });
  lz_factorise<n, panel>(lu);
  LZ_UNROLLED(s, slots) {
    if (!lu.exists(s)) continue;
    const T pivot = lu.is_singular ? T{} : matrix.get(lu.row(s), lu.place[s]);
    pivots.set(lu.place[s], 0, lz_scaled(pivot, zero + (lu.has_odd_swaps & (lu.place[s] == 0) ? -1 : 1)));
  }
  __syncwarp();
}

// The lower factor of a Hermitian matrix. What lies above the diagonal is worked on too, but never
// reaches the rest.
template <int threads, class T, int n>
struct lz_lower_factor : lz_held_rows<threads, T, n> {
  using N = lz_number<T>;
  using Held = lz_held_rows<threads, T, n>;
  using Held::Held;
  using Held::slots;
  using Held::x;

  // Any NaN or infinity below the diagonal spreads to it, so only that needs a test.
  bool is_good = true;

  template <int width>
  LZ_FUNCTION void step(int j) {
    typename N::Real square = 0;
    LZ_UNROLLED(s, slots) {
      if (Held::row(s) == j) square = N::real(x[s][0]);
    }
    square = Held::from(j % threads, square);
    is_good &= (square > 0) & (square < lz_infinityf());
    const typename N::Real root = sqrt(square), reciprocal = 1 / root;
    T column[slots];
    LZ_UNROLLED(s, slots) {
      const T below = lz_scaled(x[s][0], reciprocal);
      column[s] = Held::row(s) > j ? below : N::of(Held::row(s) == j ? root : 0, 0);
      if (Held::exists(s)) this->matrix.set(Held::row(s), j, column[s]);
    }
    __syncwarp();
    LZ_UNROLLED(c, width - 1) {
      const T other = this->matrix.get(lz_least(j + c + 1, n - 1), j);
      const T conjugate = N::of(N::real(other), -N::imaginary(other));
      LZ_UNROLLED(s, slots) x[s][c] = N::less_product(x[s][c + 1], column[s], conjugate);
    }
  }
};

// Overwrites a matrix with that factor.
template <int threads, int panel, class T, int n>
LZ_FUNCTION void lz_cholesky(lz_matrix<T, n, n> matrix) {
  lz_lower_factor<threads, T, n> factor(matrix);
  lz_factorise<n, panel>(factor);
  __syncwarp();
  if (!factor.is_good) {
    LZ_ROLLED for (int at = factor.row(0); at < n * n; at += threads)
      matrix.set(at, lz_failed_element<T>());
  }
  __syncwarp();
}
