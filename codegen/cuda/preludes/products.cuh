// `a * b + sum`, with no rounding of the products.
LZ_FUNCTION float lz_multiply_add(float a, float b, float sum) { return fmaf(a, b, sum); }
LZ_FUNCTION double lz_multiply_add(double a, double b, double sum) { return fma(a, b, sum); }
template <class Complex>
LZ_FUNCTION Complex lz_multiply_add(Complex a, Complex b, Complex sum) {
  return {lz_multiply_add(-a.im, b.im, lz_multiply_add(a.re, b.re, sum.re)),
          lz_multiply_add(a.im, b.re, lz_multiply_add(a.re, b.im, sum.im))};
}
