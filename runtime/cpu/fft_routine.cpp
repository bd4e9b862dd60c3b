// Transforms through FFTW.
//
// A batch is cut into chunks by size alone, and plans are estimated and never timed, so the bits
// depend on neither the thread count nor the run. A chunk that is strided, or not aligned as the
// plan was, goes through a buffer.
#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>

#include "graph/text.hpp"
#include "runtime/cpu/routines.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "runtime/shared_library.hpp"

namespace lazuli::runtime::cpu {
namespace {

using graph::FftCall;
using graph::FftOp;

constexpr unsigned fftw_estimate = 1U << 6;
/// What FFTW's SIMD code asks of an array that it was not planned on.
constexpr std::size_t fftw_alignment = 16;
/// Small enough for a chunk's input and output to stay in the second-level cache.
constexpr std::size_t chunk_bytes = 128 << 10;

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
    return reinterpret_cast<Function*>(library.require((prefix + name).c_str()));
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
  /// Only execution is thread-safe.
  std::mutex planner{};
};

Fftw& fftw_for(DType precision) {
  const auto load = [](const char* file, const char* prefix) {
    return new Fftw{{"FFTW", {file}, "install FFTW 3 (libfftw3-dev on Debian and Ubuntu)"}, prefix};
  };
  if (precision == float32) {
    static Fftw* const single = load("libfftw3f.so.3", "fftwf_");
    return *single;
  }
  static Fftw* const twice = load("libfftw3.so.3", "fftw_");
  return *twice;
}

/// The input or the output of one transform.
struct Side {
  Side(const FftCall& call, bool is_input) : extents(call.lengths) {
    const FftOp real_here = is_input ? FftOp::real_forward : FftOp::real_inverse;
    const FftOp halved_here = is_input ? FftOp::real_inverse : FftOp::real_forward;
    if (call.op == halved_here) extents[call.rank - 1] = extents[call.rank - 1] / 2 + 1;
    for (int axis = 0; axis < call.rank; ++axis) count *= extents[axis];
    item_bytes = itemsize(call.precision) * (call.op == real_here ? 1 : 2);
  }

  std::size_t bytes(std::int64_t transforms) const {
    return static_cast<std::size_t>(count * transforms) * item_bytes;
  }

  std::array<std::int64_t, 3> extents;
  std::int64_t count = 1;
  std::size_t item_bytes = 0;
};

/// `batch` transforms, laid out as `call` says. Interleaved ones run in place.
class Plan {
 public:
  Plan(const FftCall& call, std::int64_t batch) : fftw_(fftw_for(call.precision)), op_(call.op) {
    const Side in(call, true);
    const Side out(call, false);
    std::array<Dimension, 3> axes{};
    std::ptrdiff_t in_stride = call.interleaved ? batch : 1;
    std::ptrdiff_t out_stride = in_stride;
    for (int axis = call.rank - 1; axis >= 0; --axis) {
      axes[axis] = {call.lengths[axis], in_stride, out_stride};
      in_stride *= in.extents[axis];
      out_stride *= out.extents[axis];
    }
    const Dimension loop =
        call.interleaved ? Dimension{batch, 1, 1} : Dimension{batch, in.count, out.count};
    plan_ = make(call.rank, axes.data(), loop, call.in_place || call.interleaved);
    if (plan_ == nullptr) {
      throw DeviceError(
          graph::text("FFTW cannot plan ", batch, " transforms of ", in.count, " elements"));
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
  void* make(int rank, const Dimension* axes, const Dimension& loop, bool in_place) {
    // An estimate looks at the arrays' addresses and never at their contents.
    alignas(64) std::array<std::byte, 128> stand_in{};
    void* const in = stand_in.data();
    void* const out = stand_in.data() + (in_place ? 0 : 64);
    const std::lock_guard lock(fftw_.planner);
    if (op_ == FftOp::real_forward || op_ == FftOp::real_inverse) {
      auto* const plan = op_ == FftOp::real_forward ? fftw_.plan_from_real : fftw_.plan_to_real;
      return plan(rank, axes, 1, &loop, in, out, fftw_estimate);
    }
    return fftw_.plan_complex(rank, axes, 1, &loop, in, out, op_ == FftOp::forward ? -1 : 1,
                              fftw_estimate);
  }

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

class Transforms {
 public:
  explicit Transforms(const FftCall& call)
      : call_(call),
        in_(call, true),
        out_(call, false),
        chunk_(chunk_size()),
        whole_(call, chunk_) {
    if (call.batch % chunk_ != 0) rest_ = std::make_unique<Plan>(call, call.batch % chunk_);
  }

  void run(std::byte* in, std::byte* out) const {
    parallel_for((call_.batch + chunk_ - 1) / chunk_, [&](std::int64_t index) {
      const std::int64_t first = index * chunk_;
      const std::int64_t count = std::min(chunk_, call_.batch - first);
      if (call_.interleaved) {
        const std::size_t offset = static_cast<std::size_t>(first) * in_.item_bytes;
        run_columns(in + offset, out + offset, count);
      } else {
        run_rows(in + in_.bytes(first), out + out_.bytes(first), count);
      }
    });
  }

 private:
  std::int64_t chunk_size() const {
    auto size = static_cast<std::int64_t>(chunk_bytes / in_.bytes(1));
    // A multiple of 4 keeps every chunk aligned; 8 columns fill a cache line.
    size = std::max<std::int64_t>(size / 4 * 4, call_.interleaved ? 8 : 1);
    return std::min(size, call_.batch);
  }

  const Plan& plan_for(std::int64_t count) const { return count == chunk_ ? whole_ : *rest_; }

  void run_rows(std::byte* in, std::byte* out, std::int64_t count) const {
    Buffer staged_in;
    Buffer staged_out;
    std::byte* from = in;
    std::byte* to = out;
    if (!is_aligned(in)) {
      staged_in = make_buffer(in_.bytes(count));
      from = staged_in.get();
      std::memcpy(from, in, in_.bytes(count));
    }
    if (call_.in_place) {
      to = from;
    } else if (!is_aligned(out)) {
      staged_out = make_buffer(out_.bytes(count));
      to = staged_out.get();
    }
    plan_for(count).execute(from, to);
    if (to != out) std::memcpy(out, to, out_.bytes(count));
  }

  void run_columns(const std::byte* in, std::byte* out, std::int64_t count) const {
    const std::size_t width = static_cast<std::size_t>(count) * in_.item_bytes;
    const std::size_t pitch = static_cast<std::size_t>(call_.batch) * in_.item_bytes;
    const auto rows = static_cast<std::size_t>(in_.count);
    const Buffer tile = make_buffer(rows * width);
    for (std::size_t r = 0; r < rows; ++r) std::memcpy(&tile[r * width], in + r * pitch, width);
    plan_for(count).execute(tile.get(), tile.get());
    for (std::size_t r = 0; r < rows; ++r) std::memcpy(out + r * pitch, &tile[r * width], width);
  }

  FftCall call_;
  Side in_, out_;
  std::int64_t chunk_;
  Plan whole_;
  std::unique_ptr<Plan> rest_;
};

}  // namespace

Routine prepare_fft(const FftCall& call) {
  return {0, [transforms = std::make_shared<const Transforms>(call)](const RoutineArguments& a) {
            transforms->run(static_cast<std::byte*>(a.inputs[0]),
                            static_cast<std::byte*>(a.output));
          }};
}

}  // namespace lazuli::runtime::cpu
