#include "runtime/cuda/cufft.hpp"

#include <cufftXt.h>

#include <algorithm>
#include <memory>

#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"

namespace lazuli::runtime::cuda {
namespace {

using graph::FftCall;
using graph::FftOp;

struct Cufft {
  SharedLibrary library = toolkit_library("cuFFT", graph::text("libcufft.so.", CUFFT_VER_MAJOR));

  LAZULI_IMPORT(cufftCreate);
  LAZULI_IMPORT(cufftDestroy);
  LAZULI_IMPORT(cufftSetAutoAllocation);
  LAZULI_IMPORT(cufftMakePlanMany64);
  LAZULI_IMPORT(cufftSetStream);
  LAZULI_IMPORT(cufftSetWorkArea);
  LAZULI_IMPORT(cufftXtExec);
};

const Cufft& cufft() {
  static const auto* const loaded = new Cufft;
  return *loaded;
}

/// cuFFT has no function for this. These are the codes that CUDA 12 and 13 share.
std::string_view reason(cufftResult result) {
  switch (result) {
    case CUFFT_ALLOC_FAILED:
      return "there is no room for the plan";
    case CUFFT_INVALID_VALUE:
      return "an argument is invalid or misaligned";
    case CUFFT_INTERNAL_ERROR:
      return "an internal error, which a stream capture on any thread can cause";
    case CUFFT_EXEC_FAILED:
      return "the launch failed";
    case CUFFT_SETUP_FAILED:
      return "the library did not start";
    case CUFFT_INVALID_SIZE:
    case CUFFT_NOT_SUPPORTED:
      return "the size is not supported";
    default:
      return "see cufftResult in cufft.h";
  }
}

cufftType transform_type(const FftCall& call) {
  const bool single = call.precision == float32;
  if (call.op == FftOp::real_forward) return single ? CUFFT_R2C : CUFFT_D2Z;
  if (call.op == FftOp::real_inverse) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_C2C : CUFFT_Z2Z;
}

class Plan {
 public:
  explicit Plan(const FftCall& call) : call_(call) {
    check(api_.cufftCreate(&handle_), "cufftCreate");
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { api_.cufftDestroy(handle_); }

  /// Returns the bytes of work area that each run needs.
  std::size_t make() {
    std::array<long long, 3> lengths{};
    std::copy(call_.lengths.begin(), call_.lengths.end(), lengths.begin());
    // Without extents to embed in, cuFFT takes dense blocks and ignores strides and distances.
    long long* const extents = call_.interleaved ? lengths.data() : nullptr;
    const long long stride = call_.interleaved ? call_.batch : 1;
    std::size_t bytes = 0;
    check(api_.cufftSetAutoAllocation(handle_, 0), "cufftSetAutoAllocation");
    check(api_.cufftMakePlanMany64(handle_, call_.rank, lengths.data(), extents, stride, 1, extents,
                                   stride, 1, transform_type(call_), call_.batch, &bytes),
          "cufftMakePlanMany64");
    needs_work_area_ = bytes != 0;
    return bytes;
  }

  void run(const RoutineArguments& arguments) const {
    const bool forward = call_.op == FftOp::forward || call_.op == FftOp::real_forward;
    check(api_.cufftSetStream(handle_, static_cast<cudaStream_t>(arguments.stream)),
          "cufftSetStream");
    if (needs_work_area_) {
      check(api_.cufftSetWorkArea(handle_, arguments.workspace), "cufftSetWorkArea");
    }
    check(api_.cufftXtExec(handle_, arguments.inputs[0], arguments.output,
                           forward ? CUFFT_FORWARD : CUFFT_INVERSE),
          "cufftXtExec");
  }

 private:
  void check(cufftResult result, std::string_view function) const {
    if (result == CUFFT_SUCCESS) return;
    Shape lengths;
    for (int axis = 0; axis < call_.rank; ++axis) lengths.push_back(call_.lengths[axis]);
    const std::string message =
        graph::text("cuFFT: ", function, " failed for ", call_.batch, " transforms of ", lengths,
                    ": ", reason(result), " (code ", static_cast<int>(result), ")");
    if (result == CUFFT_ALLOC_FAILED) throw OutOfMemory(message);
    throw DeviceError(message);
  }

  const Cufft& api_ = cufft();
  FftCall call_;
  cufftHandle handle_ = 0;
  bool needs_work_area_ = false;
};

}  // namespace

Routine prepare_fft(const FftCall& call) {
  refuse_beside_blocking_capture("cuFFT", "make a plan");
  const auto plan = std::make_shared<Plan>(call);
  return {plan->make(), [plan](const RoutineArguments& arguments) { plan->run(arguments); }};
}

}  // namespace lazuli::runtime::cuda
