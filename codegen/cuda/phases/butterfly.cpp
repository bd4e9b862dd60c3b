// Small transforms as straight-line code, with their constants rounded once from long double.
#include <cmath>
#include <numbers>
#include <numeric>

#include "codegen/cuda/phases/fft.hpp"

namespace lazuli::codegen::cuda {
namespace {

class Butterfly {
 public:
  Butterfly(Block& out, Expr real) : out_(out), real_(std::move(real)) {}

  Exprs transform(const Exprs& x) {
    const int n = static_cast<int>(x.size());
    if (n == 2) return {define(x[0] + x[1]), define(x[0] - x[1])};
    int factor = 2;
    while (n % factor != 0) ++factor;
    if (factor == n) return odd_prime(x);
    return composite(x, n % 4 == 0 && n > 4 ? 4 : factor);
  }

 private:
  Expr define(const Expr& value) { return out_.let(auto_type(), text("t", count_++), value); }

  static long double angle(int k, int n) {
    return 2 * std::numbers::pi_v<long double> * (k % n) / n;
  }
  Expr cosine(int k, int n) const {
    return real_(text(static_cast<double>(std::cos(angle(k, n)))));
  }
  Expr sine(int k, int n) const { return real_(text(static_cast<double>(std::sin(angle(k, n))))); }

  /// `x` times `exp(-2 pi i k / n)`.
  Expr turned(Expr x, int k, int n) {
    if (4 * k % n != 0)
      return define(x * braces({cosine(k, n), -sine(k, n)}, Expr("lz_pair").of(real_)));
    for (int quarter = 0; quarter < 4 * k / n % 4; ++quarter) x = x.member("over_i")();
    return x;
  }

  /// Points k and n - k share their cosines and, but for the sign, their sines.
  Exprs odd_prime(const Exprs& x) {
    const int n = static_cast<int>(x.size());
    Exprs sums(x.size());
    Exprs differences(x.size());
    Expr total = x[0];
    for (int k = 1; 2 * k < n; ++k) {
      sums[k] = define(x[k] + x[n - k]);
      differences[k] = define(x[k] - x[n - k]);
      total = total + sums[k];
    }
    Exprs y(x.size());
    y[0] = define(total);
    for (int m = 1; 2 * m < n; ++m) {
      Expr even = x[0];
      Expr odd = differences[1].member("times")(sine(m, n));
      for (int k = 1; 2 * k < n; ++k) {
        even = even.member("plus")(sums[k], cosine(k * m, n));
        if (k > 1) odd = odd.member("plus")(differences[k], sine(k * m, n));
      }
      even = define(even);
      odd = define(odd.member("over_i")());
      y[m] = define(even + odd);
      y[n - m] = define(even - odd);
    }
    return y;
  }

  /// Transforms of `a` points, then of the rest. Coprime factors need no twiddles between them.
  Exprs composite(const Exprs& x, int a) {
    const int n = static_cast<int>(x.size());
    const int b = n / a;
    const bool are_coprime = std::gcd(a, b) == 1;
    std::vector<Exprs> second(static_cast<std::size_t>(a));
    for (int j = 0; j < b; ++j) {
      Exprs column;
      for (int i = 0; i < a; ++i) column.push_back(x[(i * b + (are_coprime ? j * a : j)) % n]);
      column = transform(column);
      for (int i = 0; i < a; ++i)
        second[i].push_back(are_coprime ? column[i] : turned(column[i], i * j, n));
    }
    for (Exprs& row : second) row = transform(row);
    Exprs y;
    for (int k = 0; k < n; ++k) y.push_back(second[k % a][are_coprime ? k % b : k / a]);
    return y;
  }

  Block& out_;
  Expr real_;
  int count_ = 0;
};

}  // namespace

Expr butterfly_function(KernelBuilder& builder, int radix) {
  const std::string name = text("lz_dft_", radix);
  return builder.function(name, [&](Block& functions) {
    const Expr real("T"), x("x");
    Block& body =
        functions.function(text("template <class ", real.code(), "> LZ_FUNCTION void ", name),
                           {{pointer_to(Expr("lz_pair").of(real)), x.code()}});
    Exprs points;
    for (int k = 0; k < radix; ++k) points.push_back(x[k]);
    points = Butterfly(body, real).transform(points);
    for (int k = 0; k < radix; ++k) body.assign(x[k], points[k]);
  });
}

}  // namespace lazuli::codegen::cuda
