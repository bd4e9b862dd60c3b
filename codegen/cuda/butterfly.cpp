// Small transforms as straight-line code, with their constants rounded once from long double.
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "codegen/cuda/fft_plan.hpp"

namespace lazuli::codegen::cuda {
namespace {

using Points = std::vector<std::string>;

class Butterfly {
 public:
  explicit Butterfly(Lines& out) : out_(out) {}

  Points transform(const Points& x) {
    const int n = static_cast<int>(x.size());
    if (n == 2) return {define(x[0], " + ", x[1]), define(x[0], " - ", x[1])};
    int factor = 2;
    while (n % factor != 0) ++factor;
    if (factor == n) return odd_prime(x);
    return composite(x, n % 4 == 0 && n > 4 ? 4 : factor);
  }

 private:
  template <class... Parts>
  std::string define(const Parts&... parts) {
    std::string name = text("t", count_++);
    out_.add("const auto ", name, " = ", parts..., ";");
    return name;
  }

  static long double angle(int k, int n) {
    return 2 * std::numbers::pi_v<long double> * (k % n) / n;
  }
  static std::string cosine(int k, int n) {
    return text("T(", static_cast<double>(std::cos(angle(k, n))), ")");
  }
  static std::string sine(int k, int n) {
    return text("T(", static_cast<double>(std::sin(angle(k, n))), ")");
  }

  /// `x` times `exp(-2 pi i k / n)`.
  std::string turned(std::string x, int k, int n) {
    if (4 * k % n != 0) return define(x, " * lz_pair<T>{", cosine(k, n), ", -", sine(k, n), "}");
    for (int quarter = 0; quarter < 4 * k / n % 4; ++quarter) x += ".over_i()";
    return x;
  }

  /// Points k and n - k share their cosines and, but for the sign, their sines.
  Points odd_prime(const Points& x) {
    const int n = static_cast<int>(x.size());
    Points sums(x.size());
    Points differences(x.size());
    std::string total = x[0];
    for (int k = 1; 2 * k < n; ++k) {
      sums[k] = define(x[k], " + ", x[n - k]);
      differences[k] = define(x[k], " - ", x[n - k]);
      total += " + " + sums[k];
    }
    Points y(x.size());
    y[0] = define(total);
    for (int m = 1; 2 * m < n; ++m) {
      std::string even = x[0];
      std::string odd = text(differences[1], ".times(", sine(m, n), ")");
      for (int k = 1; 2 * k < n; ++k) {
        even += text(".plus(", sums[k], ", ", cosine(k * m, n), ")");
        if (k > 1) odd += text(".plus(", differences[k], ", ", sine(k * m, n), ")");
      }
      even = define(even);
      odd = define(odd, ".over_i()");
      y[m] = define(even, " + ", odd);
      y[n - m] = define(even, " - ", odd);
    }
    return y;
  }

  /// Transforms of `a` points, then of the rest. Coprime factors need no twiddles between them.
  Points composite(const Points& x, int a) {
    const int n = static_cast<int>(x.size());
    const int b = n / a;
    const bool are_coprime = std::gcd(a, b) == 1;
    std::vector<Points> second(static_cast<std::size_t>(a));
    for (int j = 0; j < b; ++j) {
      Points column;
      for (int i = 0; i < a; ++i) column.push_back(x[(i * b + (are_coprime ? j * a : j)) % n]);
      column = transform(column);
      for (int i = 0; i < a; ++i)
        second[i].push_back(are_coprime ? column[i] : turned(column[i], i * j, n));
    }
    for (Points& row : second) row = transform(row);
    Points y;
    for (int k = 0; k < n; ++k) y.push_back(second[k % a][are_coprime ? k % b : k / a]);
    return y;
  }

  Lines& out_;
  int count_ = 0;
};

}  // namespace

void print_butterfly(Lines& out, int radix) {
  out.add("template <class T>");
  out.add("LZ_FUNCTION void lz_dft_", radix, "(lz_pair<T>* x) {");
  Points points;
  for (int k = 0; k < radix; ++k) points.push_back(text("x[", k, "]"));
  points = Butterfly(out).transform(points);
  for (int k = 0; k < radix; ++k) out.add("x[", k, "] = ", points[k], ";");
  out.add("}");
  out.add();
}

}  // namespace lazuli::codegen::cuda
