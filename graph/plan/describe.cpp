#include "graph/plan/describe.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "graph/base/text.hpp"

namespace lazuli::graph {
namespace {

template <class... Names>
std::string_view pick(std::uint8_t position, Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...}.at(position);
}

std::string_view words_for(Reason reason) {
  switch (reason) {
    case Reason::requested:
      return "asked for";
    case Reason::held:
      return "an array still holds it";
    case Reason::library_input:
      return "feeds a library call";
    case Reason::library_result:
      return "comes from a library call";
    case Reason::product_input:
      return "feeds a product";
    case Reason::reinterpreted:
      return "is viewed as another type";
    case Reason::patched:
      return "is part of an update in place";
    case Reason::outside_row:
      return "is read outside its row";
    case Reason::recomputed:
      return "would cost more to recompute";
    case Reason::kernel_full:
      return "the next kernel is full";
    case Reason::unfused:
      return "fusion is off";
    default:
      return "";
  }
}

void add_once(std::vector<std::string>& items, std::string_view item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.emplace_back(item);
}

std::string joined(const std::vector<std::string>& items, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i)
    list += text(i == 0 ? "" : ", ", items[i]);
  return items.size() > most ? text(list, " and ", items.size() - most, " more") : list;
}

/// A result may be a reshape of the term that is stored for it.
TermId as_the_program_sees(const Plan& plan, TermId stored) {
  for (const Result& result : plan.program.results) {
    if (plan.home[result.term] == stored &&
        plan.program.dtype(result.term) == plan.program.dtype(stored))
      return result.term;
  }
  return stored;
}

}  // namespace

std::string_view name_of(const Operation& operation) {
  const std::uint8_t op = operation.op;
  switch (operation.kind) {
    case Kind::buffer:
      return "array";
    case Kind::scalar:
      return "scalar";
    case Kind::iota:
      return "arange";
    case Kind::map:
      return info(operation.as<Op>()).name;
    case Kind::view:
      return pick(op, "view", "reshape", "bitcast", "roll", "pad", "pad", "pad", "pad");
    case Kind::gather:
      return "take";
    case Kind::reduce:
      return pick(op, "sum", "prod", "min", "max", "argmin", "argmax");
    case Kind::scan:
      return pick(op, "cumsum", "cumprod");
    case Kind::fft:
      return pick(op, "fft", "ifft", "rfft", "irfft");
    case Kind::gemm:
    case Kind::dot:
      return "matmul";
    case Kind::random:
      return pick(op, "bits", "normal", "normal", "poisson");
    case Kind::solver:
      return pick(op, "svd", "qr", "eigh", "solve", "cholesky");
    case Kind::blank:
      return "blank";
    case Kind::fold:
      return "partial sum";
    default:
      return "update";
  }
}

std::string summary(const Plan& plan, const Task& task) {
  std::vector<std::string> work;
  for (auto id = task.terms.rbegin(); id != task.terms.rend(); ++id) {
    const Operation& operation = plan.program[*id].operation;
    const bool is_plumbing = operation.kind == Kind::scalar || operation.kind == Kind::blank ||
                             operation.is(ViewOp::strided) || operation.is(ViewOp::reshape);
    if (!is_plumbing) add_once(work, name_of(operation));
  }
  if (work.empty()) work.emplace_back("copy");
  std::vector<std::string> results;
  for (auto store = task.stores.rbegin(); store != task.stores.rend(); ++store) {
    results.push_back(text(plan.program.dtype(store->term), " ",
                           plan.program.shape(as_the_program_sees(plan, store->term))));
  }
  return text(joined(work, 12), " -> ", joined(results, 3));
}

std::string reasons(const Plan& plan, const Task& task) {
  std::vector<std::string> all;
  for (auto store = task.stores.rbegin(); store != task.stores.rend(); ++store)
    add_once(all, words_for(plan.program[store->term].reason));
  return joined(all, all.size());
}

}  // namespace lazuli::graph
