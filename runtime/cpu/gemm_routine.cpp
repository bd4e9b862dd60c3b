// Matrix products through OpenBLAS's C interface.
#include <algorithm>
#include <complex>

#include "runtime/cpu/openblas.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/cpu/thread_pool.hpp"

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
    const std::int64_t per_task =
        is_small_for_blas(work) ? 1 + static_cast<std::int64_t>(65536 / (work + 512)) : call_.batch;
    parallel_for((call_.batch + per_task - 1) / per_task, [&](std::int64_t task) {
      const std::int64_t end = std::min(call_.batch, (task + 1) * per_task);
      for (std::int64_t i = task * per_task; i < end; ++i) {
        multiply(static_cast<const T*>(arguments.inputs[0]) + i * call_.a.batch_stride,
                 static_cast<const T*>(arguments.inputs[1]) + i * call_.b.batch_stride,
                 static_cast<T*>(arguments.output) + i * call_.m * call_.n);
      }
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
    if (n_ == 1 && !conjugates) {
      times_vector(a, a_pitch_, read_a != Read::plain, b, read_b == Read::plain ? b_pitch_ : 1, c);
    } else if (m_ == 1 && !conjugates) {
      times_vector(b, b_pitch_, read_b == Read::plain, a, read_a == Read::plain ? 1 : a_pitch_, c);
    } else {
      const std::int64_t band = rows_in_band();
      for (std::int64_t row = 0; row < m_; row += band) {
        gemm_(row_major, cblas_code(read_a), cblas_code(read_b),
              static_cast<int>(std::min(band, m_ - row)), n_, k_, T(1), a + row * a_pitch_,
              a_pitch_, b, b_pitch_, T(0), c + row * n_, n_);
      }
    }
  }

  /// With few columns, repacking the left operand is most of the work, and is quicker a band of
  /// rows at a time, in cache.
  std::int64_t rows_in_band() const {
    constexpr int most_columns = 32;
    constexpr std::int64_t thread_bytes = 1 << 20, fewest_thread_rows = 128;
    if (n_ > most_columns || call_.a.read != Read::plain) return m_;
    return thread_count() *
           std::max(thread_bytes / (k_ * std::int64_t{sizeof(T)}), fewest_thread_rows);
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
