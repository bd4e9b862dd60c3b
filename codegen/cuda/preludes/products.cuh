// `a * b + sum`, with no rounding of the products.
LZ_FUNCTION float lz_multiply_add(float a, float b, float sum) { return fmaf(a, b, sum); }
LZ_FUNCTION double lz_multiply_add(double a, double b, double sum) { return fma(a, b, sum); }
template <class Complex>
LZ_FUNCTION Complex lz_multiply_add(Complex a, Complex b, Complex sum) {
  return {lz_multiply_add(-a.im, b.im, lz_multiply_add(a.re, b.re, sum.re)),
          lz_multiply_add(a.im, b.re, lz_multiply_add(a.re, b.im, sum.im))};
}

// A whole short row of a product's operand.
template <class T, int length>
struct lz_vector {
  T x[length];
};

template <int length, int width, class T>
LZ_FUNCTION lz_vector<T, length> lz_fetch_vector(const T* memory) {
  lz_vector<T, length> row;
  LZ_UNROLLED(k, length / width) lz_load<width>(row.x + k * width, memory + k * width);
  return row;
}

template <class T, int length>
LZ_FUNCTION T lz_dot(const lz_vector<T, length>& a, const lz_vector<T, length>& b) {
  T sum = a.x[0] * b.x[0];
  LZ_UNROLLED(k, length - 1) sum = lz_fused(a.x[k + 1], b.x[k + 1], sum);
  return sum;
}

// The block copies an operand to shared memory, where a warp reads one address much faster.
template <int threads, class T, class Index>
LZ_FUNCTION const T* lz_share(unsigned char* shared, const T* memory, Index count) {
  T* const copy = (T*)shared;
  _Pragma("unroll 8") for (int i = threadIdx.x; i < count; i += threads) copy[i] = memory[i];
  __syncthreads();
  return copy;
}
