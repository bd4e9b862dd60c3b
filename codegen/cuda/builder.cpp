#include "codegen/cuda/builder.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

constexpr std::string_view shared_name = "shared";
constexpr std::string_view table_name = "lz_table";  // see codegen/source.hpp
constexpr std::size_t table_item_bytes = 16;

}  // namespace

void KernelBuilder::inside(Block& block, const std::function<void()>& build) {
  Block* const outer = std::exchange(current_, &block);
  // What is declared inside is out of scope afterwards.
  const auto known = sweeps.known;
  build();
  sweeps.known = known;
  current_ = outer;
}

Expr KernelBuilder::borrow_shared(std::size_t bytes) {
  uses_shared_ = true;
  shared_bytes_ = std::max(shared_bytes_, bytes);
  return Expr(shared_name) + kept_bytes_;
}

Expr KernelBuilder::keep_shared(std::size_t bytes) {
  LAZULI_CHECK(!uses_shared_, "shared memory has been handed out already");
  uses_shared_ = true;
  kept_bytes_ = graph::round_up(bytes);
  return Expr(shared_name);
}

Expr KernelBuilder::reserve_shared(std::size_t bytes) {
  const std::size_t offset = shared_bytes_;
  return borrow_shared(offset + graph::round_up(bytes)) + offset;
}

Expr KernelBuilder::constant_table(std::string bytes) {
  bytes.resize(graph::round_up(bytes.size()));
  const auto [entry, is_new] = table_starts_.try_emplace(bytes, table_.size() / table_item_bytes);
  if (is_new) {
    const auto added = std::as_bytes(std::span(bytes));
    table_.insert(table_.end(), added.begin(), added.end());
  }
  return Expr(table_name) + entry->second;
}

Expr KernelBuilder::function(const std::string& name, const std::function<void(Block&)>& define) {
  if (function_names_.insert(name).second) define(functions_);
  return Expr(name);
}

GeneratedKernel KernelBuilder::finish(const Grid& grid, int threads, int blocks_per_processor) {
  if (!table_.empty()) {
    const Expr item = Expr("__device__ lz_bytes").of(table_item_bytes);
    functions_.scope("extern \"C\"").array(item, table_name, std::ssize(table_) / table_item_bytes);
  }
  Exprs bounds{threads};
  if (blocks_per_processor > 1) bounds.emplace_back(blocks_per_processor);
  const auto [type, name] = ValuePrinter::arguments();
  Block& entry = functions_.function(
      text("extern \"C\" __global__ void __launch_bounds__(", Expr::list(bounds), ") lz_kernel"),
      {{Expr("const " + type.code()), name}});
  if (uses_shared_) entry.run(Expr("LZ_SHARED_BYTES")(shared_name));
  entry.run(Expr("lz_follow_earlier_work")());
  entry.splice(body_);

  GeneratedKernel generated = printer.finish(functions_);
  generated.source.table = std::move(table_);
  generated.source.threads = threads;
  generated.source.shared_bytes = kept_bytes_ + shared_bytes_;
  generated.grid = grid;
  return generated;
}

}  // namespace lazuli::codegen::cuda
