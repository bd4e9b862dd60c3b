// A GPU, through the driver API. It works in the device's primary context, which the CUDA runtime
// shares, so pointers and streams pass freely between Lazuli and the caller's own code.
#include <array>
#include <future>
#include <mutex>
#include <optional>
#include <vector>

#include "graph/base/log.hpp"
#include "graph/base/text.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/kernel.hpp"
#include "runtime/cuda/routines.hpp"
#include "runtime/cuda/sanitizer.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli::runtime {
namespace cuda {
namespace {

CUdeviceptr address_of(const void* data) { return reinterpret_cast<CUdeviceptr>(data); }
CUstream handle_of(Stream stream) { return static_cast<CUstream>(stream); }
CUevent handle_of(const Event& event) { return static_cast<CUevent>(event.get()); }

/// What the driver knows of an address. It knows nothing of ordinary host memory.
struct Pointer {
  unsigned type = 0;
  unsigned is_managed = 0;
  int device = -1;
  CUdeviceptr on_device = 0;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int index) : index_(index), name_(gpu_name(index)) {
    check(api_.cuDeviceGet(&device_, index), "cuDeviceGet");
    // NVRTC loads while the context starts. If it fails, the first compile tries again and throws.
    [[maybe_unused]] const std::future<void> loading = std::async([this] { compiler(); });
    check(api_.cuDevicePrimaryCtxRetain(&context_, device_), "cuDevicePrimaryCtxRetain");
    const ContextScope scope = bind();
    // Ordered with the legacy default stream, so that a plain cudaMemcpy or launch of the caller's
    // needs no more care beside Lazuli than beside other code.
    check(api_.cuStreamCreate(&own_stream_, CU_STREAM_DEFAULT), "cuStreamCreate");
    check(api_.cuStreamCreate(&side_stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
  }

  std::string name() const override { return name_; }

  graph::Target target() const override {
    std::size_t memory_bytes = 0;
    check(api_.cuDeviceTotalMem(&memory_bytes, device_), "cuDeviceTotalMem");
    return {.gpu = true,
            .processors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
            .shared_bytes = static_cast<std::size_t>(
                attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)),
            .cache_bytes = static_cast<std::size_t>(attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
            .memory_bytes = memory_bytes,
            .half_gemm = capability() >= 80,
            .gemm_epilogue = true};
  }

  void* allocate(std::size_t bytes) override {
    const ContextScope scope = bind();
    CUdeviceptr address = 0;
    const CUresult result = api_.cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(result, "cuMemAlloc");
    return reinterpret_cast<void*>(address);
  }

  void deallocate(void* data) noexcept override {
    const ContextScope scope = bind();
    api_.cuMemFree(address_of(data));
  }

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    const ContextScope scope = bind();
    void* memory = nullptr;
    check(api_.cuMemAllocHost(&memory, bytes), "cuMemAllocHost");
    return {memory, [this](void* unused) {
              const ContextScope freeing = bind();
              api_.cuMemFreeHost(unused);
            }};
  }

  void make_current(const std::function<void()>& call) override {
    const ContextScope scope = bind();
    call();
  }

  bool is_device_memory(const void* data) override {
    const Pointer pointer = inspect(data);
    return pointer.is_managed != 0 ||
           (pointer.type == CU_MEMORYTYPE_DEVICE && pointer.device == index_);
  }

  bool can_read(const void* data) override {
    const Pointer pointer = inspect(data);
    if (pointer.type == CU_MEMORYTYPE_HOST && pointer.on_device == address_of(data)) return true;
    return is_device_memory(data);
  }

  void copy(void* to, const void* from, std::size_t bytes, Stream stream) override {
    const ContextScope scope = bind();
    check(api_.cuMemcpyAsync(address_of(to), address_of(from), bytes, handle_of(stream)),
          "cuMemcpyAsync");
  }

  void upload(void* to, const void* from, std::size_t bytes, Stream stream) override {
    const ContextScope scope = bind();
    if (inspect(from).type == 0) return copy_from_pageable(to, from, bytes, handle_of(stream));
    copy(to, from, bytes, stream);
    wait_on_host(record(stream, false));
  }

  void download(void* to, const void* from, std::size_t bytes) override {
    const ContextScope scope = bind();
    copy(to, from, bytes, side_stream_);
    check(api_.cuStreamSynchronize(side_stream_), "cuStreamSynchronize");
  }

  std::string compiler_identity() override { return compiler().identity(); }
  std::string compile(const codegen::Source& source) override {
    return compiler().compile(source.text);
  }

  LoadedKernel load(const std::string& binary, const codegen::Source& source) override {
    const ContextScope scope = bind();
    return std::make_shared<Kernel>(
        Kernel::Site{context_, capability(), side_stream_, finish_work_}, binary, source);
  }

  void before_unloading(const std::function<void()>& wait) override { finish_work_ = wait; }

  void launch(const Launch& launch, Stream stream) override {
    const ContextScope scope = bind();
    Kernel::launch(launch, handle_of(stream));
  }

  LaunchGraph capture(std::span<const Launch> launches) override {
    const ContextScope scope = bind();
    return std::make_shared<Graph>(context_, launches);
  }

  LaunchGraph capture_stream(const std::function<void(Stream)>& enqueue) override {
    const ContextScope scope = bind();
    if (capture_stream_ == nullptr)
      check(api_.cuStreamCreate(&capture_stream_, CU_STREAM_NON_BLOCKING), "cuStreamCreate");
    try {
      return std::make_shared<Graph>(context_, capture_stream_, enqueue);
    } catch (const DeviceError& error) {
      // Nothing has run. Another thread can spoil a capture, by waiting for the whole GPU.
      graph::log("plan", graph::text("going on without a graph: ", error.what()));
      return nullptr;
    }
  }

  void rebind(void* graph, std::size_t position, const Launch& launch) override {
    const ContextScope scope = bind();
    static_cast<Graph*>(graph)->rebind(position, launch);
  }

  void replay(void* graph, Stream stream) override {
    const ContextScope scope = bind();
    static_cast<Graph*>(graph)->replay(handle_of(stream));
  }

  Routine prepare(const graph::LibraryCall& call) override {
    const ContextScope scope = bind();
    const auto turn = turn_to_load();
    const std::shared_ptr<Routine> routine(new Routine(routines_.prepare(call)),
                                           [this](Routine* unused) {
                                             const ContextScope destroying = bind();
                                             const auto unloading = turn_to_load();
                                             delete unused;
                                           });
    return {routine->workspace_bytes, [this, routine](const RoutineArguments& arguments) {
              const ContextScope running = bind();
              const auto loading = turn_to_load();
              routine->run(arguments);
            }};
  }

  Stream own_stream() override { return own_stream_; }

  bool can_use(Stream stream) override {
    const ContextScope scope = bind();
    CUcontext owner = nullptr;
    check(api_.cuStreamGetCtx(handle_of(stream), &owner), "cuStreamGetCtx");
    if (owner == context_) return true;
    if (device_of(owner) != device_) return false;
    // A green context is a share of the primary one's processors, with its memory and kernels.
    void* green = nullptr;
    if (api_.get_green_context != nullptr)
      check(api_.get_green_context(handle_of(stream), &green), "cuStreamGetGreenCtx");
    if (green != nullptr) return true;
    graph::refuse("StreamScope", "the stream is of another context on ", name_,
                  "; make it in the primary context, or in a green context");
  }

  bool is_capturing(Stream stream) override {
    const ContextScope scope = bind();
    return cuda::is_capturing(handle_of(stream));
  }

  Event record(Stream stream, bool timed) override {
    const ContextScope scope = bind();
    Event event = take_event(timed);
    check(api_.cuEventRecord(handle_of(event), handle_of(stream)), "cuEventRecord");
    return event;
  }

  void wait_on_stream(Stream stream, const Event& event) override {
    const ContextScope scope = bind();
    check(api_.cuStreamWaitEvent(handle_of(stream), handle_of(event), 0), "cuStreamWaitEvent");
  }

  void wait_on_host(const Event& event) override {
    const ContextScope scope = bind();
    check(api_.cuEventSynchronize(handle_of(event)), "cuEventSynchronize");
  }

  bool has_passed(const Event& event) override {
    const ContextScope scope = bind();
    const CUresult result = api_.cuEventQuery(handle_of(event));
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "cuEventQuery");
    return true;
  }

  double seconds_between(const Event& start, const Event& stop) override {
    const ContextScope scope = bind();
    float milliseconds = 0;
    check(api_.cuEventElapsedTime(&milliseconds, handle_of(start), handle_of(stop)),
          "cuEventElapsedTime");
    return milliseconds / 1e3;
  }

 private:
  /// GPU 0 is what the CUDA runtime gives a thread with no context, so there ours can stay.
  ContextScope bind() const { return ContextScope(context_, index_ == 0); }

  CUdevice device_of(CUcontext context) const {
    const ContextScope scope(context);
    CUdevice device = 0;
    check(api_.cuCtxGetDevice(&device), "cuCtxGetDevice");
    return device;
  }

  int attribute(CUdevice_attribute which) const {
    int value = 0;
    check(api_.cuDeviceGetAttribute(&value, which, device_), "cuDeviceGetAttribute");
    return value;
  }

  int capability() const {
    return 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
           attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  Pointer inspect(const void* data) const {
    const ContextScope scope = bind();
    Pointer pointer;
    std::array wanted{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER};
    std::array<void*, wanted.size()> answers{&pointer.type, &pointer.is_managed, &pointer.device,
                                             &pointer.on_device};
    check(
        api_.cuPointerGetAttributes(wanted.size(), wanted.data(), answers.data(), address_of(data)),
        "cuPointerGetAttributes");
    return pointer;
  }

  const Compiler& compiler() {
    const std::scoped_lock lock(compiler_mutex_);
    if (!compiler_) compiler_.emplace(capability());
    return *compiler_;
  }

  /// An event may be recorded again while streams still wait on it: they keep the earlier record.
  Event take_event(bool timed) {
    std::vector<CUevent>& spare = timed ? spare_timed_events_ : spare_events_;
    CUevent event = nullptr;
    if (const std::scoped_lock lock(events_mutex_); !spare.empty()) {
      event = spare.back();
      spare.pop_back();
    }
    if (event == nullptr) {
      check(api_.cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
            "cuEventCreate");
    }
    return {event, [this, &spare](CUevent unused) {
              const std::scoped_lock lock(events_mutex_);
              spare.push_back(unused);
            }};
  }

  const Driver& api_ = driver();
  const int index_;
  const std::string name_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  CUstream own_stream_ = nullptr;
  /// For copies that the host waits for, which must not queue behind kernels.
  CUstream side_stream_ = nullptr;
  CUstream capture_stream_ = nullptr;
  std::function<void()> finish_work_ = [] {};

  std::mutex compiler_mutex_;
  std::optional<Compiler> compiler_;
  std::mutex events_mutex_;
  std::vector<CUevent> spare_events_, spare_timed_events_;
  Routines routines_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<Backend> make_gpu_backend(int index) {
  try {
    return std::make_unique<cuda::CudaBackend>(index);
  } catch (const Error& error) {
    throw DeviceError(graph::text("cannot use ", gpu_name(index), " (", error.what(),
                                  "): free it, or choose another device in LAZULI_DEVICE"));
  }
}

}  // namespace lazuli::runtime
