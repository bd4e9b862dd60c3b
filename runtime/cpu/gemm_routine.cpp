// Matrix products through OpenBLAS's C interface.
#include <algorithm>
#include <array>
#include <complex>

#include "runtime/cpu/openblas.hpp"
#include "runtime/cpu/routines.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::GemmCall;
using Read = graph::GemmOperand::Read;

// The values of CBLAS's enumerations.
constexpr int row_major = 101;
constexpr int no_transpose = 111;
constexpr int transpose = 112;
constexpr int conjugate_transpose = 113;

constexpr int cblas_code(Read read) {
  if (read == Read::plain) return no_transpose;
  return read == Read::transposed ? transpose : conjugate_transpose;
}

/// A call of OpenBLAS takes as long as this many real multiply-adds in plain loops, or a third as
/// many complex ones, while another thread competes for its lock.
constexpr double most_looped_terms = 800;

template <class T>
class Product {
 public:
  explicit Product(const GemmCall& call)
      : call_(call),
        m_(blas_int(call.m)),
        n_(blas_int(call.n)),
        k_(blas_int(call.k)),
        a_pitch_(blas_int(call.a.pitch)),
        b_pitch_(blas_int(call.b.pitch)),
        gemm_(reinterpret_cast<Gemm*>(openblas_symbol("cblas_", call.dtype, "gemm"))),
        gemv_(reinterpret_cast<Gemv*>(openblas_symbol("cblas_", call.dtype, "gemv"))) {}

  void operator()(const RoutineArguments& arguments) const {
    const double work = static_cast<double>(m_) * n_ * k_;
    const auto multiply_range = [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t i = first; i < end; ++i) {
        multiply(static_cast<const T*>(arguments.inputs[0]) + i * call_.a.batch_stride,
                 static_cast<const T*>(arguments.inputs[1]) + i * call_.b.batch_stride,
                 static_cast<T*>(arguments.output) + i * call_.m * call_.n);
      }
    };
    if (!is_small_for_blas(work)) return multiply_range(0, call_.batch);
    const std::int64_t per_task = 1 + static_cast<std::int64_t>(65536 / (work + 512));
    spread_blas_calls((call_.batch + per_task - 1) / per_task, [&](std::int64_t task) {
      multiply_range(task * per_task, std::min(call_.batch, (task + 1) * per_task));
    });
  }

 private:
  /// CBLAS takes real factors by value and complex ones by address.
  using Factor = std::conditional_t<std::is_floating_point_v<T>, T, const T&>;
  using Gemm = void(int order, int read_a, int read_b, int m, int n, int k, Factor alpha,
                    const T* a, int a_pitch, const T* b, int b_pitch, Factor beta, T* c,
                    int c_pitch);
  using Gemv = void(int order, int read, int rows, int columns, Factor alpha, const T* a, int pitch,
                    const T* x, int x_step, Factor beta, T* y, int y_step);

  void multiply(const T* a, const T* b, T* c) const {
    const Read read_a = call_.a.read;
    const Read read_b = call_.b.read;
    // `gemm` repacks its operands, which would double the cost of a product with a vector.
    const bool conjugates = read_a == Read::adjoint || read_b == Read::adjoint;
    const double terms = static_cast<double>(m_) * n_ * k_ * (std::is_floating_point_v<T> ? 1 : 3);
    if (call_.batch > 1 && terms <= most_looped_terms && !conjugates) {
      multiply_in_loops(a, b, c);
    } else if (n_ == 1 && !conjugates) {
      times_vector(a, a_pitch_, read_a != Read::plain, b, read_b == Read::plain ? b_pitch_ : 1, c);
    } else if (m_ == 1 && !conjugates) {
      times_vector(b, b_pitch_, read_b == Read::plain, a, read_a == Read::plain ? 1 : a_pitch_, c);
    } else if (has_few_columns()) {
      multiply_in_tiles(a, b, c);
    } else {
      gemm_(row_major, cblas_code(read_a), cblas_code(read_b), m_, n_, k_, T(1), a, a_pitch_, b,
            b_pitch_, T(0), c, n_);
    }
  }

  void multiply_in_loops(const T* a, const T* b, T* c) const {
    const auto steps = [](Read read, std::int64_t pitch) {
      return read == Read::plain ? std::array<std::int64_t, 2>{pitch, 1}
                                 : std::array<std::int64_t, 2>{1, pitch};
    };
    const auto [a_down, a_along] = steps(call_.a.read, a_pitch_);
    const auto [b_down, b_along] = steps(call_.b.read, b_pitch_);
    for (int row = 0; row < m_; ++row) {
      for (int column = 0; column < n_; ++column) {
        T sum = 0;
        for (int i = 0; i < k_; ++i)
          sum += a[row * a_down + i * a_along] * b[i * b_down + column * b_along];
        *c++ = sum;
      }
    }
  }

  bool has_few_columns() const {
    return std::is_floating_point_v<T> && n_ <= 16 && m_ >= 256 && call_.a.read == Read::plain;
  }

  /// With few columns, repacking the left operand is most of a large call's work. OpenBLAS does a
  /// small call in cache, and on some processors with no repacking at all.
  void multiply_in_tiles(const T* a, const T* b, T* c) const {
    const std::int64_t depth = std::min(k_, std::max(512, 4096 / n_));
    const std::int64_t rows = small_blas_work / (depth * n_);
    const std::int64_t b_step = call_.b.read == Read::plain ? b_pitch_ : 1;
    spread_blas_calls((m_ + rows - 1) / rows, [&](std::int64_t band) {
      const std::int64_t row = band * rows;
      for (std::int64_t at = 0; at < k_; at += depth) {
        gemm_(row_major, no_transpose, cblas_code(call_.b.read),
              static_cast<int>(std::min(rows, m_ - row)), n_,
              static_cast<int>(std::min(depth, k_ - at)), T(1), a + row * a_pitch_ + at, a_pitch_,
              b + at * b_step, b_pitch_, T(at == 0 ? 0 : 1), c + row * n_, n_);
      }
    });
  }

  void times_vector(const T* matrix, int pitch, bool transposed, const T* x, int x_step,
                    T* y) const {
    const int length = m_ * n_;
    // Some releases multiply by a `beta` of 0, and so keep a stale NaN.
    std::fill_n(y, length, T(0));
    gemv_(row_major, transposed ? transpose : no_transpose, transposed ? k_ : length,
          transposed ? length : k_, T(1), matrix, pitch, x, x_step, T(1), y, 1);
  }

  GemmCall call_;
  int m_, n_, k_, a_pitch_, b_pitch_;
  Gemm* gemm_;
  Gemv* gemv_;
};

}  // namespace

Routine prepare_gemm(const GemmCall& call) {
  if (call.dtype == float32) return {0, Product<float>(call)};
  if (call.dtype == float64) return {0, Product<double>(call)};
  if (call.dtype == complex64) return {0, Product<std::complex<float>>(call)};
  return {0, Product<std::complex<double>>(call)};
}

}  // namespace lazuli::runtime::cpu
