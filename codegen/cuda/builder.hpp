// One CUDA kernel while it is being built: its statements, its shared memory and its table.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "codegen/cuda/sweep.hpp"

namespace lazuli::codegen::cuda {

class KernelBuilder {
 public:
  explicit KernelBuilder(const Kernel& its_kernel)
      : kernel(its_kernel), printer(kernel, Dialect::cuda), sweeps(kernel, printer, current_) {}

  const Kernel& kernel;
  ValuePrinter printer;
  SweepPrinter sweeps;

  /// Where statements go: the kernel's body, or the block of the innermost `inside`.
  Block& out() { return *current_; }
  void inside(Block& block, const std::function<void()>& build);

  Expr block_index() const { return cast(printer.index_type(), Expr("blockIdx.x")); }
  /// Unsigned.
  static Expr thread_index() { return Expr("threadIdx.x"); }

  /// Shared memory for a while. It has one such user at a time, who must begin with a barrier.
  Expr borrow_shared(std::size_t bytes);
  /// Shared memory beyond all that has been handed out so far.
  Expr reserve_shared(std::size_t bytes);
  /// Shared memory for the whole kernel, which no one borrows. It comes before any other.
  Expr keep_shared(std::size_t bytes);
  /// The address of constant bytes in global memory. Equal ones are stored once.
  Expr constant_table(std::string bytes);
  /// Has `define` add a function ahead of the kernel, unless it is there already.
  Expr function(const std::string& name, const std::function<void(Block&)>& define);

  /// The compiler leaves registers for `blocks_per_processor` blocks of `threads`.
  GeneratedKernel finish(const Grid& grid, int threads, int blocks_per_processor = 1);

 private:
  Block functions_, body_;
  Block* current_ = &body_;
  std::set<std::string> function_names_;
  std::vector<std::byte> table_;
  std::map<std::string, std::size_t> table_starts_;
  std::size_t kept_bytes_ = 0, shared_bytes_ = 0;
  bool uses_shared_ = false;
};

}  // namespace lazuli::codegen::cuda
