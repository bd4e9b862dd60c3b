// Transforms through FFTW, one axis at a time, so that a single image is spread over the threads.
//
// An axis is cut into chunks by size alone, and plans are estimated and never timed, so the bits
// depend on neither the thread count nor the run. A chunk that is strided, or not aligned as the
// plan was, goes through a buffer.
#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>
#include <vector>

#include "graph/base/text.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/system/shared_library.hpp"
#include "runtime/system/thread_pool.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::FftCall;
using graph::FftOp;

constexpr unsigned fftw_estimate = 1U << 6;
/// What FFTW's SIMD code asks of an array that it was not planned on.
constexpr std::size_t fftw_alignment = 16;
/// Small enough for a chunk's input and output to stay in the second-level cache.
constexpr std::int64_t chunk_bytes = 128 << 10;
/// A tile of columns is two cache lines wide, or wider where the columns are short.
constexpr std::int64_t tile_width_bytes = 128;
constexpr std::int64_t least_tile_bytes = 16 << 10;

/// `fftw_iodim64`.
struct Dimension {
  std::ptrdiff_t length, in_stride, out_stride;
};

/// FFTW in one precision.
struct Fftw {
  using PlanComplex = void*(int, const Dimension*, int, const Dimension*, void* in, void* out,
                            int sign, unsigned flags);
  using PlanReal = void*(int, const Dimension*, int, const Dimension*, void* in, void* out,
                         unsigned flags);
  using Execute = void(void* plan, void* in, void* out);

  template <class Function>
  Function* import(const char* name) const {
    return library.function<Function>((prefix + name).c_str());
  }

  SharedLibrary library;
  std::string prefix;
  PlanComplex* plan_complex = import <PlanComplex>("plan_guru64_dft");
  PlanReal* plan_from_real = import <PlanReal>("plan_guru64_dft_r2c");
  PlanReal* plan_to_real = import <PlanReal>("plan_guru64_dft_c2r");
  Execute* execute_complex = import <Execute>("execute_dft");
  Execute* execute_from_real = import <Execute>("execute_dft_r2c");
  Execute* execute_to_real = import <Execute>("execute_dft_c2r");
  void (*destroy)(void*) = import <void(void*)>("destroy_plan");
  /// Only execution is thread-safe, and FFTW's own lock may not be installed.
  std::mutex planner{};
};

/// The process has one planner for each precision, which the program's own threads may use too.
/// This has FFTW lock it.
void share_planner(const std::string& stem, const std::string& prefix) {
  // This is all that `fftw_make_planner_thread_safe` calls. In a program that is linked to FFTW's
  // OpenMP library, that call would find a version which does nothing.
  const std::string install_lock = prefix + "threads_register_planner_hooks";
  // Some builds have threads in the main library.
  for (const char* part : {"_threads.so.3", ".so.3"}) {
    const auto library = SharedLibrary::try_open("FFTW", {stem + part});
    if (void* function = library ? library->find(install_lock.c_str()) : nullptr)
      return reinterpret_cast<void (*)()>(function)();
  }
}

/// A plan that is under way when the lock comes is not covered by it. So in a program that is
/// linked to FFTW, the lock comes before `main`.
[[gnu::constructor]] void share_linked_planners() {
  if (SharedLibrary::is_loaded("libfftw3f.so.3")) share_planner("libfftw3f", "fftwf_");
  if (SharedLibrary::is_loaded("libfftw3.so.3")) share_planner("libfftw3", "fftw_");
}

Fftw& fftw_for(DType precision) {
  const auto load = [](const std::string& stem, const char* prefix) {
    SharedLibrary library("FFTW", {stem + ".so.3"},
                          "install FFTW 3 (libfftw3-dev on Debian and Ubuntu)");
    share_planner(stem, prefix);
    return new Fftw{std::move(library), prefix};
  };
  if (precision == float32) {
    static Fftw* const single = load("libfftw3f", "fftwf_");
    return *single;
  }
  static Fftw* const twice = load("libfftw3", "fftw_");
  return *twice;
}

/// Transforms along one axis, repeated across another.
class Plan {
 public:
  Plan(Fftw& fftw, FftOp op, const Dimension& along, const Dimension& across, bool in_place)
      : fftw_(fftw), op_(op) {
    // An estimate looks at the arrays' addresses and never at their contents.
    alignas(64) std::array<std::byte, 128> stand_in{};
    void* const in = stand_in.data();
    void* const out = stand_in.data() + (in_place ? 0 : 64);
    const std::lock_guard lock(fftw.planner);
    if (op == FftOp::real_forward || op == FftOp::real_inverse) {
      auto* const plan = op == FftOp::real_forward ? fftw.plan_from_real : fftw.plan_to_real;
      plan_ = plan(1, &along, 1, &across, in, out, fftw_estimate);
    } else {
      const int sign = op == FftOp::forward ? -1 : 1;
      plan_ = fftw.plan_complex(1, &along, 1, &across, in, out, sign, fftw_estimate);
    }
    if (plan_ == nullptr) {
      throw DeviceError(
          graph::text("FFTW cannot plan ", across.length, " transforms of length ", along.length));
    }
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() {
    const std::lock_guard lock(fftw_.planner);
    fftw_.destroy(plan_);
  }

  void execute(void* in, void* out) const {
    if (op_ == FftOp::real_forward) return fftw_.execute_from_real(plan_, in, out);
    if (op_ == FftOp::real_inverse) return fftw_.execute_to_real(plan_, in, out);
    fftw_.execute_complex(plan_, in, out);
  }

 private:
  Fftw& fftw_;
  FftOp op_;
  void* plan_ = nullptr;
};

using Buffer = std::unique_ptr<std::byte[]>;

Buffer make_buffer(std::size_t bytes) {
  static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= fftw_alignment);
  Buffer buffer(new (std::nothrow) std::byte[bytes]);
  if (!buffer) {
    throw OutOfMemory(graph::text("FFTW: no room for a buffer of ", graph::byte_size(bytes)));
  }
  return buffer;
}

bool is_aligned(const void* data) {
  return reinterpret_cast<std::uintptr_t>(data) % fftw_alignment == 0;
}

void copy_rows(std::byte* to, std::int64_t to_pitch, const std::byte* from, std::int64_t from_pitch,
               std::int64_t width, std::int64_t rows) {
  for (std::int64_t row = 0; row < rows; ++row) {
    std::memcpy(to + row * to_pitch, from + row * from_pitch, static_cast<std::size_t>(width));
  }
}

/// Transforms cut into chunks of one size and a rest, with a plan for each.
struct Chunks {
  template <class MakePlan>
  Chunks(std::int64_t transforms, std::int64_t most, const MakePlan& make_plan)
      : total(transforms), size(std::min(most, transforms)), whole(make_plan(size)) {
    if (total % size != 0) rest = make_plan(total % size);
  }

  std::int64_t count() const { return (total + size - 1) / size; }
  std::int64_t size_of(std::int64_t chunk) const { return std::min(size, total - chunk * size); }
  const Plan& plan_of(std::int64_t chunk) const { return size_of(chunk) == size ? *whole : *rest; }

  std::int64_t total, size;
  std::shared_ptr<const Plan> whole, rest;
};

/// Transforms one axis of an array.
using Pass = std::function<void(std::byte* in, std::byte* out)>;

void execute_aligned(const Plan& plan, std::byte* in, std::size_t in_bytes, std::byte* out,
                     std::size_t out_bytes) {
  Buffer staged_in;
  Buffer staged_out;
  std::byte* from = in;
  std::byte* to = out;
  if (!is_aligned(in)) {
    staged_in = make_buffer(in_bytes);
    from = staged_in.get();
    std::memcpy(from, in, in_bytes);
  }
  if (in == out) {
    to = from;
  } else if (!is_aligned(out)) {
    staged_out = make_buffer(out_bytes);
    to = staged_out.get();
  }
  plan.execute(from, to);
  if (to != out) std::memcpy(out, to, out_bytes);
}

/// Along the last axis of `(rows, n)`.
Pass row_pass(const FftCall& call, std::int64_t rows, std::int64_t n) {
  const auto real_bytes = static_cast<std::int64_t>(itemsize(call.precision));
  const std::int64_t in_count = call.op == FftOp::real_inverse ? n / 2 + 1 : n;
  const std::int64_t out_count = call.op == FftOp::real_forward ? n / 2 + 1 : n;
  const std::int64_t in_row = in_count * real_bytes * (call.op == FftOp::real_forward ? 1 : 2);
  const std::int64_t out_row = out_count * real_bytes * (call.op == FftOp::real_inverse ? 1 : 2);
  // A multiple of 4 rows keeps every chunk aligned.
  const std::int64_t most = std::max<std::int64_t>(chunk_bytes / in_row / 4 * 4, 1);
  const Chunks chunks(rows, most, [&](std::int64_t count) {
    return std::make_shared<Plan>(fftw_for(call.precision), call.op, Dimension{n, 1, 1},
                                  Dimension{count, in_count, out_count}, call.in_place);
  });
  return [=](std::byte* in, std::byte* out) {
    parallel_for(chunks.count(), [&](std::int64_t chunk) {
      const std::int64_t first = chunk * chunks.size;
      const std::int64_t count = chunks.size_of(chunk);
      execute_aligned(chunks.plan_of(chunk), in + first * in_row,
                      static_cast<std::size_t>(count * in_row), out + first * out_row,
                      static_cast<std::size_t>(count * out_row));
    });
  };
}

/// Along the middle axis of complex `(slabs, n, columns)`. A few columns at a time are copied to a
/// tile, because FFTW's estimated plans thrash the cache at long strides.
Pass column_pass(const FftCall& call, std::int64_t slabs, std::int64_t n, std::int64_t columns) {
  const FftOp op =
      call.op == FftOp::forward || call.op == FftOp::real_forward ? FftOp::forward : FftOp::inverse;
  const auto item = static_cast<std::int64_t>(2 * itemsize(call.precision));
  const std::int64_t most = std::max(tile_width_bytes, least_tile_bytes / n / 64 * 64) / item;
  const Chunks chunks(columns, most, [&](std::int64_t count) {
    return std::make_shared<Plan>(fftw_for(call.precision), op, Dimension{n, count, count},
                                  Dimension{count, 1, 1}, true);
  });
  const std::int64_t tiles = slabs * chunks.count();
  const std::int64_t tile_bytes = n * chunks.size * item;
  const std::int64_t per_task = std::max<std::int64_t>(chunk_bytes / tile_bytes, 4);
  const std::int64_t pitch = columns * item;
  return [=](std::byte* in, std::byte* out) {
    parallel_for((tiles + per_task - 1) / per_task, [&](std::int64_t task) {
      const Buffer tile = make_buffer(static_cast<std::size_t>(tile_bytes));
      for (std::int64_t i = task * per_task; i < std::min(tiles, (task + 1) * per_task); ++i) {
        const std::int64_t chunk = i % chunks.count();
        const std::int64_t corner = i / chunks.count() * n * pitch + chunk * chunks.size * item;
        const std::int64_t width = chunks.size_of(chunk) * item;
        copy_rows(tile.get(), width, in + corner, pitch, width, n);
        chunks.plan_of(chunk).execute(tile.get(), tile.get());
        copy_rows(out + corner, pitch, tile.get(), width, width, n);
      }
    });
  };
}

/// The passes of a call, from the last axis to the first.
std::vector<Pass> passes_of(const FftCall& call) {
  std::int64_t outer = call.interleaved ? 1 : call.batch;
  for (int axis = 0; axis < call.rank; ++axis) outer *= call.lengths[axis];
  std::int64_t inner = call.interleaved ? call.batch : 1;
  const bool is_real = call.op == FftOp::real_forward || call.op == FftOp::real_inverse;
  std::vector<Pass> passes;
  for (int axis = call.rank - 1; axis >= 0; --axis) {
    const std::int64_t n = call.lengths[axis];
    const bool is_last = passes.empty() && !call.interleaved;
    outer /= n;
    passes.push_back(is_last ? row_pass(call, outer, n) : column_pass(call, outer, n, inner));
    inner *= is_last && is_real ? n / 2 + 1 : n;
  }
  return passes;
}

}  // namespace

Routine prepare_fft(const FftCall& call) {
  return {0, [passes = passes_of(call), op = call.op](const RoutineArguments& arguments) {
            auto* const in = static_cast<std::byte*>(arguments.inputs[0]);
            auto* const out = static_cast<std::byte*>(arguments.output);
            // The other axes are transformed in place, on whichever side is complex.
            std::byte* const spectrum = op == FftOp::real_inverse ? in : out;
            if (op != FftOp::real_inverse) passes.front()(in, out);
            for (std::size_t i = 1; i < passes.size(); ++i) passes[i](spectrum, spectrum);
            if (op == FftOp::real_inverse) passes.front()(in, out);
          }};
}

}  // namespace lazuli::runtime::cpu
