#include "codegen/sort/hand_written.hpp"

#include "graph/base/dump.hpp"

namespace lazuli::codegen {

Expr HandWrittenKernel::argument(const Expr& type, const std::string& name, const Argument& word) {
  members_.push_back({Expr("LZ_WORD " + type.code()), name});
  words_.push_back(word);
  return Expr(ValuePrinter::arguments().name).member(name);
}

Expr HandWrittenKernel::pointer(const std::string& name, DType type, const Argument& address) {
  return argument(pointer_to(type_of(type)), name, address);
}

Expr HandWrittenKernel::number(const std::string& name, std::int64_t value) {
  return argument(type_of(int64), name, {.number = value});
}

GeneratedKernel HandWrittenKernel::finish(std::string form, std::int64_t blocks, int threads,
                                          int blocks_per_processor) {
  const auto [type, name] = ValuePrinter::arguments();
  Block file;
  file.structure(type.code(), members_);
  if (dialect_ == Dialect::cuda) {
    Block& entry = file.function(text("extern \"C\" __global__ void __launch_bounds__(", threads,
                                      ", ", blocks_per_processor, ") lz_kernel"),
                                 {{Expr("const " + type.code()), name}});
    entry.run(Expr("lz_follow_earlier_work")());
    entry.splice(body);
  } else {
    const Expr words("arguments"), anything = pointer_to(Expr("void"), true);
    Block& entry = file.function(
        "void lz_kernel",
        {{anything, words.code()}, {type_of(int64), task().code()}, {anything, "host"}});
    entry.let(type, name, cast(pointer_to(type, true), words)[0]);
    entry.splice(body);
  }

  GeneratedKernel generated;
  const std::string code = file.print();
  generated.source.text = prelude_for(code, dialect_) + code;
  generated.source.threads = threads;
  generated.arguments = words_;
  generated.form = std::move(form);
  generated.outer = blocks;
  if (graph::is_dumped("emit")) graph::write_dump("emit", generated.source.text);
  return generated;
}

}  // namespace lazuli::codegen
