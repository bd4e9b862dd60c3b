// Prints one value of a kernel at a time, and collects the arguments that the text refers to.
//
// Every extent, stride and offset but 0 and 1 becomes an argument, so the text depends on a
// kernel's structure and not on its sizes. Names are given in order of first use, for the same
// reason.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "codegen/generate.hpp"
#include "codegen/kernel.hpp"
#include "codegen/lines.hpp"
#include "codegen/prelude.hpp"

namespace lazuli::codegen {

class Printer {
 public:
  Printer(const Kernel& kernel, Dialect dialect) : kernel_(kernel), dialect_(dialect) {}

  /// An identifier such as `exp3`.
  const std::string& name(ValueId id);
  std::string type(ValueId id) const;
  std::string index_type() const;

  /// The expression for an index, a scalar, a load or a map, from those of its operands.
  std::string expression(ValueId id, std::span<const std::string> operands);

  std::string pointer(int port);
  /// From here on, a port is read from a copy of that name.
  void redirect(int port, const std::string& copy) { copies_[port] = copy; }
  /// An argument of the index type. Equal names are the same argument.
  std::string extent(const std::string& name, const Argument& argument);
  std::string extent(const std::string& name, std::int64_t number) {
    return extent(name, {.number = number});
  }
  /// Where a coordinate starts and ends in this launch.
  std::string begin(std::int64_t row);
  std::string end(std::int64_t row);
  /// The count of slots that earlier launches have filled, as a term to add; often empty.
  std::string earlier_slots(std::int64_t slots);
  /// The seed and the first block of a draw.
  std::string seed(ValueId draw) { return draw_word(draw, "seed", 0); }
  std::string first_block(ValueId draw) { return draw_word(draw, "block", 1); }

  /// The whole source: support code, the arguments, then `body`.
  GeneratedKernel finish(const Lines& body) const;

 private:
  struct Field {
    std::string type, name;
  };

  std::string field(const std::string& type, const std::string& name,
                    const std::vector<Argument>& words);
  std::string draw_word(ValueId draw, std::string_view role, int word);
  std::string sum(ValueId id, std::span<const std::string> operands);
  std::string quotient(ValueId id, const std::string& dividend);
  std::string scalar(ValueId id);
  std::string helper(std::string_view stem) const;

  const Kernel& kernel_;
  Dialect dialect_;
  std::map<ValueId, std::string> names_;
  std::map<int, std::string> pointers_, copies_;
  std::map<std::pair<ValueId, std::int64_t>, std::string> divisors_;
  std::vector<Field> fields_;
  std::vector<Argument> words_;
};

}  // namespace lazuli::codegen
