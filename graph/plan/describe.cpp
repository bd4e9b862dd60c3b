#include "graph/plan/describe.hpp"

#include <algorithm>
#include <vector>

#include "graph/base/text.hpp"

namespace lazuli::graph {
namespace {

void add_once(std::vector<std::string>& items, std::string_view item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.emplace_back(item);
}

std::string joined(const std::vector<std::string>& items, std::size_t most) {
  std::string list;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i)
    list += text(i == 0 ? "" : ", ", items[i]);
  return items.size() > most ? text(list, " and ", items.size() - most, " more") : list;
}

/// An output may be a reshape of the term that is stored for it.
TermId as_the_program_sees(const Plan& plan, TermId stored) {
  for (const Output& output : plan.program.outputs) {
    if (plan.owner[output.term] == stored &&
        plan.program.dtype(output.term) == plan.program.dtype(stored))
      return output.term;
  }
  return stored;
}

}  // namespace

std::string name_of(const Operation& operation) {
  const std::string name = operation.name();
  return name.empty() ? std::string(operation.tag()) : name;
}

std::string summary(const Plan& plan, const Task& task) {
  std::vector<std::string> work;
  for (auto id = task.terms.rbegin(); id != task.terms.rend(); ++id) {
    const std::string name = plan.program[*id].operation.name();
    if (!name.empty()) add_once(work, name);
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
