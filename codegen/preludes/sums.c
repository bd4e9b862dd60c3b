// What rounding takes from a + b, exactly (Knuth's two-sum).

LZ_FUNCTION double lz_rounding_of_sum(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

LZ_FUNCTION lz_c128 lz_rounding_of_complex_sum(lz_c128 a, lz_c128 b) {
  return lz_complex(lz_rounding_of_sum(a.re, b.re), lz_rounding_of_sum(a.im, b.im));
}
