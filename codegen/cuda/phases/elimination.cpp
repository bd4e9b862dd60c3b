#include "codegen/cuda/phases/elimination.hpp"

#include <algorithm>

#include "graph/base/dtypes.hpp"

namespace lazuli::codegen::cuda {
namespace {

using graph::SolveOp;

/// The elements from one matrix to the next in shared memory. Rows have an odd pitch, and this is
/// an odd multiple of the threads, so the threads of a warp read their rows from different banks.
int matrix_stride(int rows, int columns, int threads) {
  return threads * static_cast<int>(ceil_div(std::int64_t{rows} * (columns | 1), threads) | 1);
}

/// The columns of the right-hand sides to take at once, so that the last turn is not nearly empty.
std::int64_t substituted_columns(const Value& phase) {
  const int columns = phase.as<Elimination>().columns;
  const auto most = static_cast<int>(tuning::substituted_bytes / itemsize(phase.type));
  return ceil_div(columns, ceil_div(columns, most));
}

/// Declares this row's matrix, among those of the block that lie from `start` on.
Expr declare_matrix(RowBuilder& builder, ValueId id, int columns, const Expr& start) {
  const int order = builder.kernel[id].as<Elimination>().order;
  const Expr element = builder.printer.type(id);
  const Expr first = cast(pointer_to(element), start) +
                     builder.across * matrix_stride(order, columns, builder.schedule.along);
  return builder.out().let(Expr("lz_matrix").of(element, order, columns),
                           builder.printer.new_name("matrix"), braces({first}));
}

void fill_matrix(RowBuilder& builder, const Expr& matrix, ValueId value, AxisId row) {
  const auto take = [&matrix](Block& out, const Element& element) {
    out.when(element.is_valid).run(matrix.member("set")(element.coordinate, element.values[0]));
  };
  builder.sweeps.run(builder.sweep_over(row), {{{value}, take}});
}

}  // namespace

int fewest_elimination_threads(const Value& phase) {
  const auto& how = phase.as<Elimination>();
  const int words = std::max(how.order, how.columns) * static_cast<int>(itemsize(phase.type)) / 4;
  const int rows =
      std::clamp(tuning::matrix_words_in_thread / words, 1, tuning::most_matrix_rows_in_thread);
  return power_of_two(ceil_div(how.order, rows), gpu::warp);
}

std::size_t elimination_bytes(const Value& phase, int threads) {
  const auto& how = phase.as<Elimination>();
  const int sides =
      how.op == SolveOp::cholesky ? 0 : matrix_stride(how.order, how.columns, threads);
  return static_cast<std::size_t>(matrix_stride(how.order, how.order, threads) + sides) *
         itemsize(phase.type);
}

void print_elimination(RowBuilder& builder, ValueId id) {
  const Kernel& kernel = builder.kernel;
  const Value& phase = kernel[id];
  const auto& how = phase.as<Elimination>();
  const int threads = builder.schedule.along, matrices = builder.schedule.across;
  Block& out = builder.out();

  out.comment(text(name_of(phase), " of order ", how.order, "."));
  out.run(Expr("__syncthreads")());
  const Expr shared = builder.borrow_shared(matrices * elimination_bytes(phase, threads));
  const Expr matrix = declare_matrix(builder, id, how.order, shared);
  fill_matrix(builder, matrix, phase.operands[0], kernel.row_in(how.row));
  const std::int64_t panel = ceil_div(how.order, tuning::elimination_panels);
  if (how.op == SolveOp::cholesky) {
    out.run(Expr("lz_cholesky").of(threads, panel)(matrix));
    return read_results(builder, id, matrix);
  }

  const std::size_t taken =
      itemsize(phase.type) * matrices * matrix_stride(how.order, how.order, threads);
  const Expr sides = declare_matrix(builder, id, how.columns, shared + taken);
  if (how.op == SolveOp::pivots) {
    out.run(Expr("lz_pivots").of(threads, panel)(matrix, sides));
    return read_results(builder, id, sides);
  }
  const bool inverts = how.op == SolveOp::inv;
  if (!inverts) fill_matrix(builder, sides, phase.operands[1], kernel.row_of(phase.operands[2]));
  out.run(Expr("lz_solve").of(threads, panel, substituted_columns(phase), inverts)(matrix, sides));
  read_results(builder, id, sides);
}

}  // namespace lazuli::codegen::cuda
