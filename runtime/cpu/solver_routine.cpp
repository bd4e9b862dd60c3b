// Factorisations through the Fortran LAPACK that OpenBLAS exports.
#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>

#include "graph/ir/solver_layout.hpp"
#include "runtime/cpu/openblas.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/system/thread_pool.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::Section;
using graph::SolverCall;
using graph::SolverOp;

/// A LAPACK subroutine. Fortran takes every argument by address, with `info` last, and then the
/// length of each character argument.
class Subroutine {
 public:
  Subroutine(DType dtype, std::string_view name) : entry_(openblas_symbol("", dtype, name)) {}

  /// Returns `info`. No subroutine here has more than three character arguments.
  template <class... Arguments>
  int operator()(const Arguments&... arguments) const {
    using Entry =
        void(decltype(address(arguments))..., int*, std::size_t, std::size_t, std::size_t);
    int info = 0;
    reinterpret_cast<Entry*>(entry_)(address(arguments)..., &info, 1, 1, 1);
    return info;
  }

 private:
  template <class T>
  static const void* address(const T& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  }

  void* entry_;
};

/// As `lwork`, asks for the best length of the work area.
constexpr int query = -1;

/// One matrix's inputs and results, and the scratch memory of the thread that factorises it.
template <class T>
struct Matrix {
  using Real = decltype(std::real(T()));

  const T* a = nullptr;
  const T* b = nullptr;
  T* first = nullptr;
  T* second = nullptr;
  Real* values = nullptr;
  void* scratch = nullptr;
};

/// Makes, for each op, a function that factorises one matrix and returns its status.
template <class T>
class Methods {
 public:
  using Method = std::function<int(const Matrix<T>&)>;

  explicit Methods(const SolverCall& call)
      : dtype_(call.dtype), m_(blas_int(call.rows)), n_(blas_int(call.columns)) {}

  Method make(const SolverCall& call) {
    if (call.is_svd()) return svd(call.gives_vectors() ? 'S' : 'N');
    if (call.is_eigh()) return eigh(call.gives_vectors() ? 'V' : 'N');
    if (call.op == SolverOp::qr) return qr();
    if (call.op == SolverOp::lu) return lu();
    if (call.op == SolverOp::triangular) return triangular();
    return call.op == SolverOp::solve ? solve() : cholesky();
  }
  /// For one thread; known after `make`.
  std::size_t scratch_bytes() const { return scratch_.bytes(); }

 private:
  using Real = typename Matrix<T>::Real;
  static constexpr bool is_real = std::is_floating_point_v<T>;

  template <class Item>
  Section reserve(std::int64_t count) {
    return scratch_.add(1, count, sizeof(Item));
  }

  /// The answer to a query is a floating-point number, which may have been rounded down.
  static int length_from(T answer) {
    return blas_int(std::llround(static_cast<double>(std::real(answer)) * (1 + 0x1p-20)) + 1);
  }

  Method svd(char job) {
    const auto gesdd = [call = Subroutine(dtype_, "gesdd_"), job, m = m_, n = n_](
                           T* a, const Matrix<T>& x, T* work, int lwork, Real* rwork, int* iwork) {
      if constexpr (is_real) {
        return call(job, m, n, a, m, x.values, x.first, m, x.second, n, work, lwork, iwork);
      } else {
        return call(job, m, n, a, m, x.values, x.first, m, x.second, n, work, lwork, rwork, iwork);
      }
    };
    T best{};
    gesdd(nullptr, {}, &best, query, nullptr, nullptr);
    const int lwork = length_from(best);
    const std::int64_t m = m_;
    const std::int64_t n = n_;
    const Section copy = reserve<T>(m * n);
    const Section work = reserve<T>(lwork);
    const Section rwork = reserve<Real>(is_real ? 0 : n * std::max(5 * n + 7, 2 * m + 2 * n + 1));
    const Section iwork = reserve<int>(8 * n);
    return [=](const Matrix<T>& x) {
      std::copy_n(x.a, m * n, copy.at<T>(x.scratch));
      const int info = gesdd(copy.at<T>(x.scratch), x, work.at<T>(x.scratch), lwork,
                             rwork.at<Real>(x.scratch), iwork.at<int>(x.scratch));
      if (job != 'N') take_adjoint(x.second, n);
      return info;
    };
  }

  static void take_adjoint(T* a, std::int64_t n) {
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t j = 0; j < i; ++j) std::swap(a[i * n + j], a[j * n + i]);
    }
    if constexpr (!is_real) std::transform(a, a + n * n, a, [](T z) { return std::conj(z); });
  }

  Method qr() {
    const Subroutine geqrf(dtype_, "geqrf_");
    const Subroutine orgqr(dtype_, is_real ? "orgqr_" : "ungqr_");
    const int m = m_;
    const int n = n_;
    const int k = std::min(m, n);
    T factorising{};
    T expanding{};
    T* const none = nullptr;
    geqrf(m, n, none, m, none, &factorising, query);
    orgqr(m, k, k, none, m, none, &expanding, query);
    const int lwork = std::max(length_from(factorising), length_from(expanding));
    const Section tau = reserve<T>(k);
    const Section work = reserve<T>(lwork);
    return [=](const Matrix<T>& x) {
      std::copy_n(x.a, m * n, x.second);
      geqrf(m, n, x.second, m, tau.at<T>(x.scratch), work.at<T>(x.scratch), lwork);
      std::copy_n(x.second, m * k, x.first);
      return orgqr(m, k, k, x.first, m, tau.at<T>(x.scratch), work.at<T>(x.scratch), lwork);
    };
  }

  Method eigh(char job) {
    const int n = n_;
    const int lrwork = is_real ? 0 : blas_int(1 + 5 * std::int64_t{n} + 2 * std::int64_t{n} * n);
    const int liwork = 3 + 5 * n;
    const auto syevd = [=, call = Subroutine(dtype_, is_real ? "syevd_" : "heevd_")](
                           const Matrix<T>& x, T* work, int lwork, Real* rwork, int* iwork) {
      if constexpr (is_real) {
        return call(job, 'L', n, x.first, n, x.values, work, lwork, iwork, liwork);
      } else {
        return call(job, 'L', n, x.first, n, x.values, work, lwork, rwork, lrwork, iwork, liwork);
      }
    };
    T best{};
    Real real_answer{};
    int integer_answer = 0;
    syevd({}, &best, query, &real_answer, &integer_answer);
    const int lwork = length_from(best);
    const Section work = reserve<T>(lwork);
    const Section rwork = reserve<Real>(lrwork);
    const Section iwork = reserve<int>(liwork);
    return [=](const Matrix<T>& x) {
      std::copy_n(x.a, n * n, x.first);
      return syevd(x, work.at<T>(x.scratch), lwork, rwork.at<Real>(x.scratch),
                   iwork.at<int>(x.scratch));
    };
  }

  Method solve() {
    const Subroutine gesv(dtype_, "gesv_");
    const int n = m_;
    const int columns = n_;
    const Section factors = reserve<T>(n * n);
    const Section pivots = reserve<int>(n);
    return [=](const Matrix<T>& x) {
      std::copy_n(x.a, n * n, factors.at<T>(x.scratch));
      std::copy_n(x.b, n * columns, x.first);
      return gesv(n, columns, factors.at<T>(x.scratch), n, pivots.at<int>(x.scratch), x.first, n);
    };
  }

  Method triangular() const {
    return [trtrs = Subroutine(dtype_, "trtrs_"), n = m_, columns = n_](const Matrix<T>& x) {
      std::copy_n(x.b, n * columns, x.first);
      return trtrs('U', 'N', 'N', n, columns, x.a, n, x.first, n);
    };
  }

  /// A singular matrix has factors too, so the status is always 0.
  Method lu() const {
    return [getrf = Subroutine(dtype_, "getrf_"), m = m_, n = n_](const Matrix<T>& x) {
      std::copy_n(x.a, m * n, x.first);
      getrf(m, n, x.first, m, x.values);
      return 0;
    };
  }

  Method cholesky() const {
    return [potrf = Subroutine(dtype_, "potrf_"), n = n_](const Matrix<T>& x) {
      std::copy_n(x.a, n * n, x.first);
      return potrf('L', n, x.first, n);
    };
  }

  DType dtype_;
  int m_, n_;
  graph::Sections scratch_;
};

template <class T>
Matrix<T> matrix_at(const SolverCall& call, const graph::SolverLayout& layout,
                    const RoutineArguments& arguments, std::int64_t i) {
  Matrix<T> x;
  const auto* const a = static_cast<const T*>(arguments.inputs[0]);
  if (call.op == SolverOp::solve || call.op == SolverOp::triangular) {
    x.a = a + i * call.rows * call.rows;
    x.b = static_cast<const T*>(arguments.inputs[1]) + i * call.rows * call.columns;
  } else {
    x.a = a + i * call.rows * call.columns;
  }
  x.first = layout.first.at<T>(arguments.output, i);
  x.second = layout.second.at<T>(arguments.output, i);
  x.values = layout.values.at<typename Matrix<T>::Real>(arguments.output, i);
  return x;
}

template <class T>
Routine prepare_typed(const SolverCall& call) {
  Methods<T> methods(call);
  const auto method = methods.make(call);
  const graph::SolverLayout layout(call);
  const Section scratch{0, methods.scratch_bytes()};
  const double work = std::pow(static_cast<double>(std::max(call.rows, call.columns)), 3);
  const std::int64_t threads =
      is_small_for_blas(work) ? std::min<std::int64_t>(thread_count(), call.batch) : 1;

  const auto run = [=](const RoutineArguments& arguments) {
    const auto factorise_share = [&](std::int64_t thread) {
      const std::int64_t end = call.batch * (thread + 1) / threads;
      for (std::int64_t i = call.batch * thread / threads; i < end; ++i) {
        Matrix<T> x = matrix_at<T>(call, layout, arguments, i);
        x.scratch = scratch.at(arguments.workspace, thread);
        *layout.status.at<int>(arguments.output, i) = method(x);
      }
    };
    if (!is_small_for_blas(work)) return factorise_share(0);
    spread_blas_calls(threads, factorise_share);
  };
  return {static_cast<std::size_t>(threads) * scratch.bytes_each, run};
}

}  // namespace

Routine prepare_solver(const SolverCall& call) {
  if (call.dtype == float32) return prepare_typed<float>(call);
  if (call.dtype == float64) return prepare_typed<double>(call);
  if (call.dtype == complex64) return prepare_typed<std::complex<float>>(call);
  return prepare_typed<std::complex<double>>(call);
}

}  // namespace lazuli::runtime::cpu
