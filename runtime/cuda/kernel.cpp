#include "runtime/cuda/kernel.hpp"

#include <array>
#include <bit>

#include "graph/base/log.hpp"
#include "graph/base/text.hpp"
#include "runtime/cuda/assembler_fault.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/cuda/sanitizer.hpp"

namespace lazuli::runtime::cuda {
namespace {

/// Failures of `destroy` go unreported: they mean that the context has failed or is closing.
template <class Handle, class Destroy>
std::shared_ptr<Handle> own(CUcontext context, Handle* handle, const Destroy& destroy) {
  return {handle, [context, destroy](Handle* owned) {
            const ContextScope scope(context);
            destroy(owned);
          }};
}

int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, attribute, function), "cuFuncGetAttribute");
  return value;
}

unsigned grid_of(const Launch& launch) {
  if (launch.blocks > INT32_MAX) {
    throw DeviceError(graph::text("CUDA: a launch of ", launch.blocks, " blocks is too large"));
  }
  return static_cast<unsigned>(launch.blocks);
}

/// `CUgraphEdgeData` of CUDA 12.3, for an edge whose end may start while its beginning is
/// finishing.
constexpr std::array<unsigned char, 8> early_edge{1, 0, 1};
#if CUDA_VERSION >= 12030
static_assert(std::bit_cast<CUgraphEdgeData>(early_edge).type ==
                  CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
              std::bit_cast<CUgraphEdgeData>(early_edge).from_port ==
                  CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC);
#endif

/// The driver assembles PTX itself, with the fault that NVRTC's assembler has.
CUmodule load_module(const std::string& binary, int capability) {
  const bool is_ptx = !binary.starts_with("\177ELF");
  const unsigned option_count = is_ptx && risks_lost_negation(binary, capability) ? 1 : 0;
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void* level_zero = nullptr;
  CUmodule module = nullptr;
  check(driver().cuModuleLoadDataEx(&module, binary.c_str(), option_count, &option, &level_zero),
        "cuModuleLoadData");
  return module;
}

/// The kernel's one parameter. The driver copies it, and does not write it.
void* arguments_of(const Launch& launch) {
  return const_cast<std::uint64_t*>(launch.arguments.data());
}

}  // namespace

Kernel::Kernel(const Site& site, const std::string& binary, const codegen::Source& source)
    : threads_(static_cast<unsigned>(source.threads)),
      shared_bytes_(static_cast<unsigned>(source.shared_bytes)) {
  const Driver& api = driver();
  const auto turn = turn_to_load();
  CUmodule module = load_module(binary, site.capability);
  module_ = own(site.context, module, [finish_work = site.finish_work](CUmodule loaded) {
    // Not `cuCtxSynchronize`, which ends any capture in the context, whatever this thread's mode.
    finish_work();
    const auto unloading = turn_to_load();
    driver().cuModuleUnload(loaded);
  });
  // Under lazy loading, this is the call that puts the code on the device.
  check(api.cuModuleGetFunction(&function_, module, "lz_kernel"), "cuModuleGetFunction");

  const int most_threads = attribute_of(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  if (source.threads > most_threads) {
    throw KernelRefused(graph::text("CUDA: a kernel needs blocks of ", source.threads,
                                    " threads, and its registers allow ", most_threads));
  }
  if (shared_bytes_ > 0) {
    const CUresult result =
        api.cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                               static_cast<int>(shared_bytes_));
    if (result == CUDA_ERROR_INVALID_VALUE) {
      throw KernelRefused(
          graph::text("CUDA: a block cannot have ", shared_bytes_, " bytes of shared memory"));
    }
    check(result, "cuFuncSetAttribute");
  }
  may_start_early_ = attribute_of(function_, CU_FUNC_ATTRIBUTE_PTX_VERSION) >= 90;
  if (!source.table.empty()) fill_table(source.table, site.stream);
  if (graph::is_logging()) {
    graph::log("kernel",
               graph::text(threads_, " threads a block, each with ",
                           attribute_of(function_, CU_FUNC_ATTRIBUTE_NUM_REGS), " registers and ",
                           attribute_of(function_, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                           " bytes of local memory"));
  }
}

void Kernel::fill_table(std::span<const std::byte> table, CUstream stream) {
  const Driver& api = driver();
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  check(api.cuModuleGetGlobal(&address, &bytes, module_.get(), "lz_table"), "cuModuleGetGlobal");
  if (bytes < table.size()) {
    throw DeviceError(
        graph::text("CUDA: a kernel's table holds ", bytes, " bytes, not ", table.size()));
  }
  check(
      api.cuMemcpyAsync(address, reinterpret_cast<CUdeviceptr>(table.data()), table.size(), stream),
      "cuMemcpyAsync");
  check(api.cuStreamSynchronize(stream), "cuStreamSynchronize");
}

void Kernel::launch(const Launch& launch, CUstream stream) {
  if (launch.blocks == 0) return;
  const Kernel& kernel = *static_cast<const Kernel*>(launch.kernel);
  void* arguments = arguments_of(launch);
  CUlaunchAttribute early_start{};
  early_start.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
  early_start.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig config{grid_of(launch),
                              1,
                              1,
                              kernel.threads_,
                              1,
                              1,
                              kernel.shared_bytes_,
                              stream,
                              &early_start,
                              kernel.may_start_early_ ? 1U : 0U};
  check(driver().cuLaunchKernelEx(&config, kernel.function_, &arguments, nullptr),
        "cuLaunchKernelEx");
}

CUDA_KERNEL_NODE_PARAMS Graph::parameters(const Launch& launch, void*& arguments) {
  const Kernel& kernel = *static_cast<const Kernel*>(launch.kernel);
  arguments = arguments_of(launch);
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = kernel.function_;
  node.gridDimX = grid_of(launch);
  node.blockDimX = kernel.threads_;
  node.gridDimY = node.gridDimZ = node.blockDimY = node.blockDimZ = 1;
  node.sharedMemBytes = kernel.shared_bytes_;
  node.kernelParams = &arguments;
  return node;
}

Graph::Graph(CUcontext context, std::span<const Launch> launches) {
  const Driver& api = driver();
  CUgraph graph = nullptr;
  check(api.cuGraphCreate(&graph, 0), "cuGraphCreate");
  graph_ = own(context, graph, api.cuGraphDestroy);
  for (const Launch& launch : launches) {
    void* arguments = nullptr;
    const CUDA_KERNEL_NODE_PARAMS wanted = parameters(launch, arguments);
    const Kernel& kernel = *static_cast<const Kernel*>(launch.kernel);
    const CUgraphNode* last = nodes_.empty() ? nullptr : &nodes_.back();
    const bool starts_early =
        last != nullptr && kernel.may_start_early_ && api.add_typed_edges != nullptr;
    const CUgraphNode* awaited = starts_early ? nullptr : last;
    CUgraphNode node = nullptr;
    check(api.cuGraphAddKernelNode(&node, graph, awaited, awaited != nullptr ? 1 : 0, &wanted),
          "cuGraphAddKernelNode");
    if (starts_early)
      check(api.add_typed_edges(graph, last, &node, &early_edge, 1), "cuGraphAddDependencies");
    nodes_.push_back(node);
    modules_.push_back(kernel.module_);
  }
  instantiate(context);
}

Graph::Graph(CUcontext context, CUstream stream, const std::function<void(Stream)>& enqueue) {
  const Driver& api = driver();
  const auto end_capture = [&] {
    CUgraph graph = nullptr;
    const CUresult result = api.cuStreamEndCapture(stream, &graph);
    if (result == CUDA_SUCCESS) graph_ = own(context, graph, api.cuGraphDestroy);
    return result;
  };
  check(api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "cuStreamBeginCapture");
  try {
    enqueue(stream);
  } catch (...) {
    end_capture();
    throw;
  }
  check(end_capture(), "cuStreamEndCapture");
  instantiate(context);
}

void Graph::instantiate(CUcontext context) {
  const Driver& api = driver();
  CUgraphExec instance = nullptr;
  check(api.cuGraphInstantiateWithFlags(&instance, graph_.get(), 0), "cuGraphInstantiate");
  // The driver puts off destroying an instance until its replays have finished.
  instance_ = own(context, instance, api.cuGraphExecDestroy);
}

void Graph::rebind(std::size_t position, const Launch& launch) {
  void* arguments = nullptr;
  const CUDA_KERNEL_NODE_PARAMS wanted = parameters(launch, arguments);
  check(driver().cuGraphExecKernelNodeSetParams(instance_.get(), nodes_.at(position), &wanted),
        "cuGraphExecKernelNodeSetParams");
}

void Graph::replay(CUstream stream) {
  check(driver().cuGraphLaunch(instance_.get(), stream), "cuGraphLaunch");
}

}  // namespace lazuli::runtime::cuda
