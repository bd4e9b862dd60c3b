#include "runtime/cpu/openblas.hpp"

#include <climits>

#include "graph/base/text.hpp"
#include "runtime/system/shared_library.hpp"
#include "runtime/system/thread_pool.hpp"

namespace lazuli::runtime::cpu {
namespace {

/// What `openblas_get_parallel` returns.
enum class Threading { none, pthreads, openmp };

SharedLibrary load_openblas() {
  // On Fedora and its kin these are the builds with threads, and the plain name has none.
  if (auto threaded = SharedLibrary::try_open(
          "OpenBLAS", {"libopenblasp.so.0", "libopenblaso.so.0"}, "install it again"))
    return *threaded;
  return {"OpenBLAS", {"libopenblas.so.0"}, "install OpenBLAS (libopenblas0 on Debian and Ubuntu)"};
}

struct OpenBlas {
  SharedLibrary library = load_openblas();
  Threading threading = library.function<Threading()>("openblas_get_parallel")();
  // With OpenMP each calling thread has its own count. Otherwise the process has one.
  bool counts_by_thread = threading == Threading::openmp;
  int (*get_threads)() = library.function<int()>(counts_by_thread ? "omp_get_max_threads"
                                                                  : "openblas_get_num_threads");
  void (*set_threads)(int) = library.function<void(int)>(counts_by_thread
                                                             ? "omp_set_num_threads"
                                                             : "openblas_set_num_threads");
};

const OpenBlas& openblas() {
  static const auto* const loaded = new OpenBlas;
  return *loaded;
}

/// Holds OpenBLAS to one thread for a scope. The sizes at which it would use more differ by routine
/// and release, and some routines do at any size.
class OneBlasThread {
 public:
  OneBlasThread() {
    if (outer_ != 1) openblas().set_threads(1);
  }
  OneBlasThread(const OneBlasThread&) = delete;
  OneBlasThread& operator=(const OneBlasThread&) = delete;
  ~OneBlasThread() {
    if (outer_ != 1) openblas().set_threads(outer_);
  }

 private:
  int outer_ = openblas().get_threads();
};

}  // namespace

void spread_blas_calls(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  if (openblas().threading == Threading::none) {
    for (std::int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  const OneBlasThread for_the_process;
  parallel_for(count, [&task](std::int64_t i) {
    const OneBlasThread for_this_thread;
    task(i);
  });
}

void* openblas_symbol(std::string_view prefix, DType dtype, std::string_view name) {
  const char real_letter = dtype == float32 ? 's' : 'd';
  const char complex_letter = dtype == complex64 ? 'c' : 'z';
  return openblas().library.require(
      graph::text(prefix, is_complex(dtype) ? complex_letter : real_letter, name).c_str());
}

int blas_int(std::int64_t count) {
  if (count > INT_MAX) {
    throw DeviceError(graph::text("OpenBLAS takes extents and work areas of up to ", INT_MAX,
                                  " elements, and this call needs ", count));
  }
  return static_cast<int>(count);
}

}  // namespace lazuli::runtime::cpu
