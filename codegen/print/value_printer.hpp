// Prints one value of a kernel at a time, and collects the arguments that the text refers to.
//
// Extents, strides and offsets become arguments, but for a stride of 1 or -1 and an offset of 0:
// `i * 2048 + r` is printed as `i * a.index_3_stride_0 + r`. So the text depends on a kernel's
// structure and not on its sizes, and one compiled kernel serves many shapes. Names are given in
// order of first use, for the same reason.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/ir/kernel.hpp"
#include "codegen/ir/statements.hpp"
#include "codegen/print/prelude.hpp"

namespace lazuli::codegen {

Expr type_of(DType dtype);

class ValuePrinter {
 public:
  ValuePrinter(const Kernel& kernel, Dialect dialect) : kernel_(kernel), dialect_(dialect) {}

  /// An identifier such as `exp_3`, the same on every call.
  const std::string& name(ValueId id);
  /// An identifier that no other call gives.
  std::string new_name(std::string_view stem) { return text(stem, "_", ++names_given_); }
  Expr type(ValueId id) const;
  Expr index_type() const;

  /// A value from its operands. Coordinates, draws and phases depend on the schedule, so the
  /// emitters print those.
  Expr expression(ValueId id, const Exprs& operands);

  /// An index, brought into [0, extent).
  Expr bounded(Border rule, const Expr& index, const Expr& extent) const;

  /// The parameter or variable that the kernel must keep its arguments in.
  static Declaration arguments() { return {Expr("lz_arguments"), "a"}; }
  Expr pointer(int which);
  /// An argument of the index type. Equal names are the same argument.
  Expr extent(const std::string& name, const Argument& argument);
  Expr extent(const std::string& name, std::int64_t number) {
    return extent(name, {.number = number});
  }
  /// Where a coordinate starts and ends in this launch.
  Expr begin(AxisId axis);
  Expr end(AxisId axis);
  /// The count of a split row's parts that the launches for earlier sub-batches have done.
  Expr earlier_parts(AxisId row);
  /// The seed and the first block of a draw.
  Expr seed(ValueId draw) { return draw_word(draw, "seed", 0); }
  Expr first_block(ValueId draw) { return draw_word(draw, "block", 1); }

  /// Opens the loop of a kernel that takes all its turns. The turn is then its index.
  Loop open_turns(Block& out, int step = 1);
  void set_turn(const Expr& turn) { turn_ = turn; }
  const Expr& turns() const { return turns_; }
  /// From now on, a pointer is to the present turn's part of a stack of arrays.
  void stack_by_turn(int which, bool is_reversed);

  /// The whole source: the support code that it needs, the arguments, then `functions`.
  GeneratedKernel finish(const Block& functions) const;

 private:
  Expr argument(const Expr& type, const std::string& name, const std::vector<Argument>& words);
  Expr draw_word(ValueId draw, std::string_view role, int word);
  Expr affine(ValueId id, const Exprs& operands);
  Expr division(ValueId id, const Expr& dividend);
  Expr scalar(ValueId id);
  Expr load(ValueId id, const Expr& address);
  Expr call(ValueId id, const Exprs& operands);

  const Kernel& kernel_;
  Dialect dialect_;
  int names_given_ = 0;
  std::map<ValueId, std::string> names_;
  std::map<int, std::string> pointers_;
  std::map<std::pair<ValueId, std::int64_t>, std::string> divisors_;
  std::vector<Declaration> members_;
  std::vector<Argument> words_;
  Expr turn_, turns_;
  std::map<int, Expr> stack_offsets_;  // by pointer
  /// The users' functions, by their code and types, and the source of them all.
  std::map<std::pair<std::int64_t, std::vector<DType>>, std::string> user_symbols_;
  std::string user_code_;
};

}  // namespace lazuli::codegen
