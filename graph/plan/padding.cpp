#include "graph/plan/padding.hpp"

#include <algorithm>
#include <set>

namespace lazuli::graph {
namespace {

/// The last extent of the columns that a task transforms, or 0 if it transforms none.
std::int64_t columns_of(const RoutedProgram& program, const Task& task) {
  for (const TermId id : task.terms) {
    const Operation& operation = program[id].operation;
    if (operation.is<kind::Fft>() && !are_trailing(operation.shape, operation.phase().axes))
      return operation.shape[-1];
  }
  return 0;
}

}  // namespace

std::map<TermId, Shape> padded_shapes(const StagedProgram& staged) {
  const RoutedProgram& program = staged.program;
  std::map<TermId, Shape> shapes;
  std::set<TermId> dense;  // to all but the loads and stores of kernels, memory has no gaps
  for (const Task& task : staged.tasks) {
    const std::int64_t columns = columns_of(program, task);
    const bool is_plain = !task.call && !task.wavefront &&
                          task.batch_loop == BatchLoop::unbatched &&
                          staged.root(task).operation.fusion() != Fusion::combining_store &&
                          std::ranges::none_of(task.terms, [&](TermId id) {
                            return program[id].operation.fusion() == Fusion::block_read;
                          });
    dense.insert(staged.base_of(task));
    for (const auto* accesses : {&task.loads, &task.stores}) {
      for (const Access& access : *accesses) {
        const RoutedTerm& term = program[access.term];
        if (!is_plain || term.is_output() || term.is_there_at_the_start())
          dense.insert(access.term);
        const auto unit =
            static_cast<std::int64_t>(tuning::column_bytes / itemsize(term.operation.dtype));
        Shape shape = term.operation.shape;
        if (shape.size() < 2 || shape[-1] != columns || columns % unit == 0 ||
            columns < tuning::padded_row_units * unit)
          continue;
        shape.set(term.operation.rank() - 1, (columns / unit + 1) * unit);
        shapes[access.term] = shape;
      }
    }
  }
  for (TermId id = 0; id < program.size(); ++id) {
    if (staged.owner[id] != id) dense.insert({id, staged.owner[id]});
  }
  for (const TermId id : dense) shapes.erase(id);
  return shapes;
}

}  // namespace lazuli::graph
