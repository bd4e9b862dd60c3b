// A loaded CUDA kernel, and a chain of launches as a CUDA graph. The caller makes the context
// current, except for the destructors, which may run anywhere.
#pragma once

#include <cuda.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cuda {

class Kernel {
 public:
  /// The GPU that a kernel is loaded on.
  struct Site {
    CUcontext context;
    int capability;
    CUstream stream;                    ///< for filling the kernel's table
    std::function<void()> finish_work;  ///< waits for every launch so far
  };

  /// Does all the loading now, so that no launch has to. The table is complete on return.
  Kernel(const Site& site, const std::string& binary, const codegen::Source& source);

  static void launch(const Launch& launch, CUstream stream);

 private:
  friend class Graph;
  void fill_table(std::span<const std::byte> table, CUstream stream);

  /// Unloading waits, because launches may still be running.
  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
  unsigned threads_;
  unsigned shared_bytes_;
  /// Built for Hopper or later, where it waits for the stream's earlier work itself.
  bool may_start_early_ = false;
};

class Graph {
 public:
  Graph(CUcontext context, std::span<const Launch> launches);
  /// Of what `enqueue` puts on `stream`. The caller keeps the kernels alive.
  Graph(CUcontext context, CUstream stream, const std::function<void(Stream)>& enqueue);

  /// Replays that have already been started keep the old arguments.
  void rebind(std::size_t position, const Launch& launch);
  void replay(CUstream stream);

 private:
  void instantiate(CUcontext context);
  /// `arguments` must outlive the result.
  static CUDA_KERNEL_NODE_PARAMS parameters(const Launch& launch, void*& arguments);

  // In this order, so that the kernels outlive the graph, and the graph its instance.
  std::vector<std::shared_ptr<CUmod_st>> modules_;
  std::shared_ptr<CUgraph_st> graph_;
  std::vector<CUgraphNode> nodes_;
  std::shared_ptr<CUgraphExec_st> instance_;
};

}  // namespace lazuli::runtime::cuda
