#include "runtime/cuda/solver_methods.hpp"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "graph/base/text.hpp"
#include "graph/ir/solver_layout.hpp"
#include "runtime/cuda/driver.hpp"

namespace lazuli::runtime::cuda {
namespace {

using graph::Section;
using graph::SolverCall;
using graph::SolverOp;

/// The most rows that the batched Jacobi methods take.
constexpr int jacobi_rows = 32;
/// Past this many rows, a call for each matrix beats the batched LU and Cholesky.
constexpr int batched_rows = 256;
/// Bounds the work area and the pointer arrays of a batched call.
constexpr std::int64_t most_matrices_a_call = 2048;

constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;

/// The version for some dtype of a cuSOLVER or cuBLAS function. All four differ only in what their
/// pointers point to, so the one for float32 gives the type.
template <class Entry>
class Function {
 public:
  Function(DType dtype, std::string_view name) {
    const char real_letter = dtype == float32 ? 'S' : 'D';
    const char complex_letter = dtype == complex64 ? 'C' : 'Z';
    name_ = graph::text(in_cublas ? "cublas" : "cusolverDn",
                        is_complex(dtype) ? complex_letter : real_letter, name);
    entry_ = reinterpret_cast<Entry*>(Library::library().require(name_.c_str()));
  }

  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    Library::check(entry_(arguments...), name_);
  }

 private:
  static constexpr bool in_cublas =
      std::is_same_v<typename std::function<Entry>::result_type, cublasStatus_t>;
  using Library = std::conditional_t<in_cublas, Blas, Solvers>;

  std::string name_;
  Entry* entry_ = nullptr;
};

CUdeviceptr address(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }

/// One run's memory, addressed by matrix, and the copies on its stream.
struct Run : RoutineArguments {
  explicit Run(const RoutineArguments& arguments) : RoutineArguments(arguments) {}

  template <class T = float>
  T* result(Section section, std::int64_t matrix = 0) const {
    return section.at<T>(output, matrix);
  }
  template <class T = float>
  T* scratch(Section section) const {
    return section.at<T>(workspace);
  }

  void copy(void* to, const void* from, std::size_t bytes) const {
    check(driver().cuMemcpyAsync(address(to), address(from), bytes, static_cast<CUstream>(stream)),
          "cuMemcpyAsync");
  }
  /// Copies `count` whole matrices of an input, from number `first` on.
  void copy_input(void* to, int input, Section like, std::int64_t first, std::int64_t count) const {
    copy(to, Section{0, like.bytes_each}.at(inputs[input], first),
         like.bytes_each * static_cast<std::size_t>(count));
  }
  /// Packs the first `width` bytes of each of `count` runs that are `pitch` apart.
  void copy_starts(void* to, const void* from, std::size_t width, std::size_t pitch,
                   int count) const {
    CUDA_MEMCPY2D rows{};
    rows.srcMemoryType = rows.dstMemoryType = CU_MEMORYTYPE_DEVICE;
    rows.srcDevice = address(from);
    rows.dstDevice = address(to);
    rows.srcPitch = pitch;
    rows.dstPitch = rows.WidthInBytes = width;
    rows.Height = static_cast<std::size_t>(count);
    check(driver().cuMemcpy2DAsync(&rows, static_cast<CUstream>(stream)), "cuMemcpy2DAsync");
  }
  /// Fills `table` with the addresses of `count` matrices of `section`, of which `first` is one.
  float** pointers(Section table, void* first, Section section, int count) const {
    std::vector<float*> addresses(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i)
      addresses[i] = Section{0, section.bytes_each}.at<float>(first, i);
    copy_from_pageable(scratch(table), addresses.data(), addresses.size() * sizeof(float*),
                       static_cast<CUstream>(stream));
    return scratch<float*>(table);
  }
  void clear(int* statuses, int count) const {
    check(driver().cuMemsetD8Async(address(statuses), 0, sizeof(int) * count,
                                   static_cast<CUstream>(stream)),
          "cuMemsetD8Async");
  }
};

/// Factorises `count` matrices, from number `first` on.
using Method = std::function<void(const Run& run, std::int64_t first, int count)>;

class Methods {
 public:
  Methods(Solvers& solvers, const SolverCall& call)
      : solvers_(solvers),
        call_(call),
        layout_(call),
        m_(static_cast<int>(call.rows)),
        n_(static_cast<int>(call.columns)) {}

  Routine make() {
    const bool by_jacobi = call_.is_svd() || call_.is_eigh();
    const bool can_batch = call_.op != SolverOp::qr && (call_.op != SolverOp::lu || m_ == n_);
    const bool batched =
        can_batch && call_.batch > 1 && m_ <= (by_jacobi ? jacobi_rows : batched_rows);
    chunk_ = batched ? static_cast<int>(std::min(call_.batch, most_matrices_a_call)) : 1;
    const auto run = [method = choose(batched), batch = call_.batch,
                      chunk = std::int64_t{chunk_}](const RoutineArguments& arguments) {
      for (std::int64_t first = 0; first < batch; first += chunk) {
        method(Run(arguments), first, static_cast<int>(std::min(chunk, batch - first)));
      }
    };
    return {scratch_.bytes(), run};
  }

 private:
  Method choose(bool batched) {
    if (call_.is_svd()) return batched ? batched_svd() : svd();
    if (call_.is_eigh()) return batched ? batched_eigh() : eigh();
    if (call_.op == SolverOp::solve) return batched ? batched_solve() : solve();
    if (call_.op == SolverOp::cholesky) return batched ? batched_cholesky() : cholesky();
    if (call_.op == SolverOp::lu) return batched ? batched_lu() : lu();
    if (call_.op == SolverOp::triangular) return batched ? batched_triangular() : triangular();
    return qr();
  }

  cusolverDnHandle_t handle() const { return solvers_.handle.get(); }
  cusolverEigMode_t vector_mode() const {
    return call_.gives_vectors() ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
  }
  bool is_real() const { return !is_complex(call_.dtype); }
  /// Scratch memory for one call: `count` elements for each of its matrices, or in all.
  Section for_each_matrix(std::int64_t count) {
    return scratch_.add(chunk_, count, itemsize(call_.dtype));
  }
  Section work_area(int count) {
    return scratch_.add(1, std::max(count, 1), itemsize(call_.dtype));
  }
  Section integers(int count) { return scratch_.add(chunk_, count, sizeof(int)); }
  Section pointer_table() { return scratch_.add(chunk_, 1, sizeof(float*)); }

  Method svd() {
    const Function<decltype(cusolverDnSgesvd_bufferSize)> size(call_.dtype, "gesvd_bufferSize");
    const Function<decltype(cusolverDnSgesvd)> gesvd(call_.dtype, "gesvd");
    int lwork = 0;
    size(handle(), m_, n_, &lwork);
    const Section a = for_each_matrix(call_.rows * n_);
    const Section vh = for_each_matrix(call_.columns * n_);
    const Section unconverged = for_each_matrix(5 * call_.columns);
    const Section work = work_area(lwork);
    const signed char job = call_.gives_vectors() ? 'S' : 'N';
    return [=, h = handle(), out = layout_, m = m_, n = n_, adjoint = adjoint_method()](
               const Run& run, std::int64_t i, int /*count*/) {
      run.copy_input(run.scratch(a), 0, a, i, 1);
      gesvd(h, job, job, m, n, run.scratch(a), m, run.result(out.values, i),
            run.result(out.first, i), m, run.scratch(vh), n, run.scratch(work), lwork,
            run.scratch(unconverged), run.result<int>(out.status, i));
      if (job != 'N') adjoint(run, run.result(out.second, i), run.scratch(vh));
    };
  }

  /// Writes the adjoint of a square matrix of `n_` rows.
  std::function<void(const Run&, float* to, const float* from)> adjoint_method() const {
    return [geam = Function<decltype(cublasSgeam)>(call_.dtype, "geam"), &blas = solvers_.blas,
            dtype = call_.dtype, n = n_](const Run& run, float* to, const float* from) {
      const auto* const one = static_cast<const float*>(Blas::factor(dtype, 1));
      const auto* const zero = static_cast<const float*>(Blas::factor(dtype, 0));
      const cublasOperation_t op = is_complex(dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
      geam(blas.on(run.stream), op, op, n, n, one, from, n, zero, from, n, to, n);
    };
  }

  // A Jacobi method's only failure is to stall just short of its tolerance, which leaves a result
  // that is good to rounding. So both of them clear their statuses.
  Method batched_svd() {
    const Function<decltype(cusolverDnSgesvdjBatched_bufferSize)> size(call_.dtype,
                                                                       "gesvdjBatched_bufferSize");
    const Function<decltype(cusolverDnSgesvdjBatched)> gesvdj(call_.dtype, "gesvdjBatched");
    gesvdjInfo_t settings = solvers_.svd_settings.get();
    const cusolverEigMode_t job = vector_mode();
    int lwork = 0;
    size(handle(), job, m_, n_, nullptr, m_, nullptr, nullptr, m_, nullptr, n_, &lwork, settings,
         chunk_);
    const Section a = for_each_matrix(call_.rows * n_);
    const Section full_u = for_each_matrix(call_.rows * m_);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, m = m_, n = n_](const Run& run, std::int64_t i,
                                                            int count) {
      run.copy_input(run.scratch(a), 0, a, i, count);
      gesvdj(h, job, m, n, run.scratch(a), m, run.result(out.values, i), run.scratch(full_u), m,
             run.result(out.second, i), n, run.scratch(work), lwork, run.result<int>(out.status, i),
             settings, count);
      if (job == CUSOLVER_EIG_MODE_VECTOR) {
        run.copy_starts(run.result(out.first, i), run.scratch(full_u), out.first.bytes_each,
                        full_u.bytes_each, count);
      }
      run.clear(run.result<int>(out.status, i), count);
    };
  }

  Method batched_eigh() {
    const std::string name = is_real() ? "syevjBatched" : "heevjBatched";
    const Function<decltype(cusolverDnSsyevjBatched_bufferSize)> size(call_.dtype,
                                                                      name + "_bufferSize");
    const Function<decltype(cusolverDnSsyevjBatched)> syevj(call_.dtype, name);
    syevjInfo_t settings = solvers_.eigh_settings.get();
    const cusolverEigMode_t job = vector_mode();
    int lwork = 0;
    size(handle(), job, lower, n_, nullptr, n_, nullptr, &lwork, settings, chunk_);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, n = n_](const Run& run, std::int64_t i, int count) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, count);
      syevj(h, job, lower, n, run.result(out.first, i), n, run.result(out.values, i),
            run.scratch(work), lwork, run.result<int>(out.status, i), settings, count);
      run.clear(run.result<int>(out.status, i), count);
    };
  }

  Method eigh() {
    const std::string name = is_real() ? "syevd" : "heevd";
    const Function<decltype(cusolverDnSsyevd_bufferSize)> size(call_.dtype, name + "_bufferSize");
    const Function<decltype(cusolverDnSsyevd)> syevd(call_.dtype, name);
    const cusolverEigMode_t job = vector_mode();
    int lwork = 0;
    size(handle(), job, lower, n_, nullptr, n_, nullptr, &lwork);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, n = n_](const Run& run, std::int64_t i, int /*count*/) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, 1);
      syevd(h, job, lower, n, run.result(out.first, i), n, run.result(out.values, i),
            run.scratch(work), lwork, run.result<int>(out.status, i));
    };
  }

  Method qr() {
    const std::string name = is_real() ? "orgqr" : "ungqr";
    const Function<decltype(cusolverDnSgeqrf_bufferSize)> geqrf_size(call_.dtype,
                                                                     "geqrf_bufferSize");
    const Function<decltype(cusolverDnSorgqr_bufferSize)> orgqr_size(call_.dtype,
                                                                     name + "_bufferSize");
    const Function<decltype(cusolverDnSgeqrf)> geqrf(call_.dtype, "geqrf");
    const Function<decltype(cusolverDnSorgqr)> orgqr(call_.dtype, name);
    const int k = std::min(m_, n_);
    int factorising = 0;
    int expanding = 0;
    geqrf_size(handle(), m_, n_, nullptr, m_, &factorising);
    orgqr_size(handle(), m_, k, k, nullptr, m_, nullptr, &expanding);
    const int lwork = std::max(factorising, expanding);
    const Section tau = for_each_matrix(k);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, m = m_, n = n_](const Run& run, std::int64_t i,
                                                            int /*count*/) {
      float* const q = run.result(out.first, i);
      float* const r = run.result(out.second, i);
      int* const status = run.result<int>(out.status, i);
      run.copy_input(r, 0, out.second, i, 1);
      geqrf(h, m, n, r, m, run.scratch(tau), run.scratch(work), lwork, status);
      run.copy(q, r, out.first.bytes_each);
      orgqr(h, m, k, k, q, m, run.scratch(tau), run.scratch(work), lwork, status);
    };
  }

  Method solve() {
    const Function<decltype(cusolverDnSgetrf_bufferSize)> size(call_.dtype, "getrf_bufferSize");
    const Function<decltype(cusolverDnSgetrf)> getrf(call_.dtype, "getrf");
    const Function<decltype(cusolverDnSgetrs)> getrs(call_.dtype, "getrs");
    int lwork = 0;
    size(handle(), m_, m_, nullptr, m_, &lwork);
    const Section lu = for_each_matrix(call_.rows * m_);
    const Section pivots = integers(m_);
    const Section unused_status = integers(1);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, n = m_, columns = n_](const Run& run, std::int64_t i,
                                                                  int /*count*/) {
      run.copy_input(run.scratch(lu), 0, lu, i, 1);
      run.copy_input(run.result(out.first, i), 1, out.first, i, 1);
      getrf(h, n, n, run.scratch(lu), n, run.scratch(work), run.scratch<int>(pivots),
            run.result<int>(out.status, i));
      getrs(h, CUBLAS_OP_N, n, columns, run.scratch(lu), n, run.scratch<int>(pivots),
            run.result(out.first, i), n, run.scratch<int>(unused_status));
    };
  }

  Method batched_solve() {
    const Function<decltype(cublasSgetrfBatched)> getrf(call_.dtype, "getrfBatched");
    const Function<decltype(cublasSgetrsBatched)> getrs(call_.dtype, "getrsBatched");
    const Section lu = for_each_matrix(call_.rows * m_);
    const Section pivots = integers(m_);
    const Section lu_table = pointer_table();
    const Section x_table = pointer_table();
    return [=, &blas = solvers_.blas, out = layout_, n = m_, columns = n_](
               const Run& run, std::int64_t i, int count) {
      run.copy_input(run.scratch(lu), 0, lu, i, count);
      run.copy_input(run.result(out.first, i), 1, out.first, i, count);
      float** const factors = run.pointers(lu_table, run.scratch(lu), lu, count);
      float** const x = run.pointers(x_table, run.result(out.first, i), out.first, count);
      cublasHandle_t h = blas.on(run.stream);
      int bad_argument = 0;  // on the host
      getrf(h, n, factors, n, run.scratch<int>(pivots), run.result<int>(out.status, i), count);
      getrs(h, CUBLAS_OP_N, n, columns, factors, n, run.scratch<int>(pivots), x, n, &bad_argument,
            count);
    };
  }

  // A singular matrix has factors too, so both of these clear their statuses.
  Method lu() {
    const Function<decltype(cusolverDnSgetrf_bufferSize)> size(call_.dtype, "getrf_bufferSize");
    const Function<decltype(cusolverDnSgetrf)> getrf(call_.dtype, "getrf");
    int lwork = 0;
    size(handle(), m_, n_, nullptr, m_, &lwork);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, m = m_, n = n_](const Run& run, std::int64_t i,
                                                            int /*count*/) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, 1);
      getrf(h, m, n, run.result(out.first, i), m, run.scratch(work), run.result<int>(out.values, i),
            run.result<int>(out.status, i));
      run.clear(run.result<int>(out.status, i), 1);
    };
  }

  Method batched_lu() {
    const Function<decltype(cublasSgetrfBatched)> getrf(call_.dtype, "getrfBatched");
    const Section table = pointer_table();
    return [=, &blas = solvers_.blas, out = layout_, n = n_](const Run& run, std::int64_t i,
                                                             int count) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, count);
      getrf(blas.on(run.stream), n, run.pointers(table, run.result(out.first, i), out.first, count),
            n, run.result<int>(out.values, i), run.result<int>(out.status, i), count);
      run.clear(run.result<int>(out.status, i), count);
    };
  }

  /// The square matrices of the first input, which a triangular solve reads in place.
  Section triangles() const {
    return {0, static_cast<std::size_t>(call_.rows * m_) * itemsize(call_.dtype)};
  }

  Method triangular() const {
    const Function<decltype(cublasStrsm)> trsm(call_.dtype, "trsm_v2");
    const auto* const one = static_cast<const float*>(Blas::factor(call_.dtype, 1));
    return [=, &blas = solvers_.blas, a = triangles(), out = layout_, n = m_, columns = n_](
               const Run& run, std::int64_t i, int /*count*/) {
      run.copy_input(run.result(out.first, i), 1, out.first, i, 1);
      trsm(blas.on(run.stream), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
           CUBLAS_DIAG_NON_UNIT, n, columns, one, a.at<float>(run.inputs[0], i), n,
           run.result(out.first, i), n);
      run.clear(run.result<int>(out.status, i), 1);
    };
  }

  Method batched_triangular() {
    const Function<decltype(cublasStrsmBatched)> trsm(call_.dtype, "trsmBatched");
    const auto* const one = static_cast<const float*>(Blas::factor(call_.dtype, 1));
    const Section a_table = pointer_table(), x_table = pointer_table();
    return [=, &blas = solvers_.blas, a = triangles(), out = layout_, n = m_, columns = n_](
               const Run& run, std::int64_t i, int count) {
      run.copy_input(run.result(out.first, i), 1, out.first, i, count);
      float** const matrices = run.pointers(a_table, a.at(run.inputs[0], i), a, count);
      float** const x = run.pointers(x_table, run.result(out.first, i), out.first, count);
      trsm(blas.on(run.stream), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
           CUBLAS_DIAG_NON_UNIT, n, columns, one, matrices, n, x, n, count);
      run.clear(run.result<int>(out.status, i), count);
    };
  }

  Method cholesky() {
    const Function<decltype(cusolverDnSpotrf_bufferSize)> size(call_.dtype, "potrf_bufferSize");
    const Function<decltype(cusolverDnSpotrf)> potrf(call_.dtype, "potrf");
    int lwork = 0;
    size(handle(), lower, n_, nullptr, n_, &lwork);
    const Section work = work_area(lwork);
    return [=, h = handle(), out = layout_, n = n_](const Run& run, std::int64_t i, int /*count*/) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, 1);
      potrf(h, lower, n, run.result(out.first, i), n, run.scratch(work), lwork,
            run.result<int>(out.status, i));
    };
  }

  Method batched_cholesky() {
    const Function<decltype(cusolverDnSpotrfBatched)> potrf(call_.dtype, "potrfBatched");
    const Section table = pointer_table();
    return [=, h = handle(), out = layout_, n = n_](const Run& run, std::int64_t i, int count) {
      run.copy_input(run.result(out.first, i), 0, out.first, i, count);
      potrf(h, lower, n, run.pointers(table, run.result(out.first, i), out.first, count), n,
            run.result<int>(out.status, i), count);
    };
  }

  Solvers& solvers_;
  SolverCall call_;
  graph::SolverLayout layout_;
  int m_, n_;
  int chunk_ = 1;  ///< matrices in a call
  graph::Sections scratch_;
};

}  // namespace

Routine solver_method(Solvers& solvers, const SolverCall& call) {
  return Methods(solvers, call).make();
}

}  // namespace lazuli::runtime::cuda
