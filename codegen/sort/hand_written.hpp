// A kernel that is not made from the kernel IR: a few statements that call a prelude.
#pragma once

#include <string>

#include "codegen/print/value_printer.hpp"

namespace lazuli::codegen {

class HandWrittenKernel {
 public:
  explicit HandWrittenKernel(Dialect dialect) : dialect_(dialect) {}

  Block body;

  // Each of these adds an argument.
  Expr pointer(const std::string& name, DType type, const Argument& address);
  Expr number(const std::string& name, std::int64_t value);
  /// Which task a call of a C kernel is for.
  static Expr task() { return Expr("task"); }

  /// On the CPU, blocks are tasks. On a GPU, the compiler leaves registers for
  /// `blocks_per_processor` blocks of `threads`.
  GeneratedKernel finish(std::string form, std::int64_t blocks, int threads = 1,
                         int blocks_per_processor = 1);

 private:
  Expr argument(const Expr& type, const std::string& name, const Argument& word);

  Dialect dialect_;
  std::vector<Declaration> members_;
  std::vector<Argument> words_;
};

}  // namespace lazuli::codegen
