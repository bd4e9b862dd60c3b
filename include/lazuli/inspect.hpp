// Seeing what Lazuli does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

enum class StepKind { kernel, fft, gemm, random, solver, copy };

/// One kernel or library call of a plan.
struct Step {
  StepKind kind;
  /// What it computes; why its result is stored; a kernel's code.
  std::string summary, reason, source;
  /// More than 1 where it runs by sub-batch.
  std::int64_t calls;
  std::size_t bytes_read, bytes_written;
  /// Set by `profile`.
  std::optional<double> seconds;
  /// How it runs, and for a transform or a draw, why that way.
  std::string route{};
};

/// One operation of the graph, as part of a step. One that is recomputed appears in each step.
struct GraphNode {
  std::string label;
  std::vector<std::size_t> inputs;  ///< positions in `Report::nodes`
  std::optional<std::size_t> step;  ///< unset for an array that is already evaluated
  bool stored;
};

struct Report {
  std::vector<Step> steps;
  /// Memory needed beyond the inputs: results, scratch and library work areas.
  std::size_t peak_bytes;
  std::vector<GraphNode> nodes{};

  /// Graphviz source, with each step as a cluster.
  std::string to_dot() const;
};
/// Prints a table with a row for each step.
std::ostream& operator<<(std::ostream& out, const Report& report);

/// Plans, and runs nothing.
Report explain(const std::vector<Array>& arrays);
/// Evaluates, timing each step, and waits.
Report profile(const std::vector<Array>& arrays);

/// Of the default device, since `reset_stats`. The CPU's libraries count in the same fields.
struct Stats {
  std::int64_t kernel_launches, fft_calls, gemm_calls, random_calls, solver_calls;
  std::int64_t plans_built, kernels_compiled, kernels_loaded_from_disk;
  /// Scratch and library work areas are included.
  std::size_t bytes_in_use, peak_bytes_in_use, bytes_cached;
};
Stats stats();
void reset_stats();
/// Frees pooled memory, plans and loaded kernels on every device. The folder on disk stays.
void clear_caches();

}  // namespace lazuli
#pragma GCC visibility pop
