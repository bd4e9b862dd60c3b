// Special functions that CUDA has and the C library lacks. Elsewhere they are computed in double.

// The x >= 0 whose erf is `centre` and whose erfc is `tail`: the smaller of the two has the digits.
// Each of Halley's steps triples those of the first guess.
LZ_OUTLINED double lz_error_point(double centre, double tail) {
  if (!(tail > 0)) return tail == 0 ? lz_infinity() : lz_infinity() * 0;
  double x = 0.886226925452758 * centre * (1 + 0.2617993877991494 * centre * centre);
  if (centre > 0.5) {  // Abramowitz and Stegun, 26.2.23
    const double t = sqrt(1.3862943611198906 - 2 * log(tail));
    x = 0.7071067811865476 * (t - (2.515517 + t * (0.802853 + t * 0.010328)) /
                                      (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))));
  }
  for (int step = 0; step < 2; ++step) {
    const double excess = centre > 0.5 ? tail - erfc(x) : erf(x) - centre;
    const double half = exp(x * x / 2), newton = excess * half * half * 0.886226925452758;
    x -= newton / (1 + x * newton);
  }
  return x;
}

LZ_FUNCTION $real lz_erfinv$f($real y) {
#ifdef __CUDA_ARCH__
  return erfinv$f(y);
#else
  return ($real)copysign(lz_error_point(fabs((double)y), 1 - fabs((double)y)), (double)y);
#endif
}

LZ_FUNCTION $real lz_ndtri$f($real p) {
#ifdef __CUDA_ARCH__
  return normcdfinv$f(p);
#else
  const double centre = 2.0 * p - 1, tail = p < 0.5 ? 2.0 * p : 2 - 2.0 * p;
  return ($real)copysign(1.4142135623730951 * lz_error_point(fabs(centre), tail), centre);
#endif
}

// By its power series, and from 20 on by the asymptotic one, whose terms by then fall far enough.
LZ_OUTLINED double lz_portable_i0(double x) {
  double sum = 1, term = 1;
  for (int k = 1; term > 0x1p-55 * sum; ++k) {
    term *= x < 20 ? x * x / (4.0 * k * k) : (2.0 * k - 1) * (2 * k - 1) / (8 * k * x);
    sum += term;
  }
  const double half = exp(x / 2);
  return x < 20 ? sum : x > 800 ? half * half : sum / sqrt(6.283185307179586 * x) * half * half;
}

LZ_FUNCTION $real lz_i0$f($real x) {
#ifdef __CUDA_ARCH__
  return cyl_bessel_i0$f(x);
#else
  return ($real)lz_portable_i0(fabs((double)x));
#endif
}
