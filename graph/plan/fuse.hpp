// Fusion decides which terms are stored, and so what each kernel computes. Most kernels are bound
// by memory, so it stores as little as it can. `x - max(x, 1, keepdims)` becomes
//
//   kernel over i0 < 64, rows i1 < 1000, resident
//     load %0[i0, i1]
//     %1 = reduce[max, axes 1] %0 : float32 (64, 1)
//     %2 = map[subtract] %0 %1 : float32 (64, 1000)
//     store %2[i0, i1]: asked for
//
// It visits the terms once, from last to first. So at each term it knows every place that reads it,
// as index expressions in the loop variables of some kernel. It either computes the term in those
// places, and passes the reads on to its inputs, or stores it from a new kernel or a nearby one.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/plan/space.hpp"
#include "graph/plan/wavefront.hpp"

namespace lazuli::graph {

/// A count of elements that depends on the starts of slices, and so is known only at launch.
struct Offset {
  /// `factor` times `Values[axis]` of a tape entry.
  struct Part {
    int entry, axis;
    std::int64_t factor;
    auto operator<=>(const Part&) const = default;
  };
  std::int64_t constant = 0;
  std::vector<Part> parts{};

  bool is_zero() const { return constant == 0 && parts.empty(); }
};

/// A load or a store.
struct Access {
  TermId term;
  /// In a kernel. For a combining store, it is the position in the input that is looped over.
  Position position{};
  Offset offset{};  ///< of a library call's operand
};

/// Which of a kernel's loops starts with the batch of the transforms that it takes turns with.
enum class BatchLoop : std::uint8_t { unbatched, outer, row };

/// One kernel, or one library call.
struct Task {
  std::optional<LibraryCall> call;
  Space space;
  std::vector<Access> loads, stores;
  /// All that it computes, last first. A term comes once for each position at which it is read.
  std::vector<TermId> terms;
  /// If the first store is a patch, those beneath it that go into the same memory, last first.
  std::vector<TermId> earlier_patches;
  /// Set by `join_steps`. Its steps that are not among `stores` never reach memory.
  std::optional<Wavefront> wavefront;
  /// Set by `form_stages`.
  BatchLoop batch_loop = BatchLoop::unbatched;
  /// Set by `assign_buffers`: a patch whose base is still needed copies it first.
  bool copies_base = false;

  /// Whether this is the store for which it was made.
  bool is_root(const Access& access) const { return &access == stores.data(); }
};

struct FusedProgram {
  RoutedProgram program;
  std::vector<Task> tasks;  ///< in the order in which they run
  /// For each term, the one whose memory it uses: itself, unless it is a stored reshape or bitcast.
  /// The owner of an output is marked as an output too.
  std::vector<TermId> owner;

  /// The term for which a task was made.
  const RoutedTerm& root(const Task& task) const { return program[task.stores.front().term]; }
  bool is_hand_written(const Task& task) const {
    return root(task).operation.fusion() == Fusion::hand_written;
  }
  const RoutedTerm& first_patch(const Task& task) const {
    return task.earlier_patches.empty() ? root(task) : program[task.earlier_patches.back()];
  }
  /// The owner of the memory that a task updates in place, or `none`.
  TermId base_of(const Task& task) const {
    return root(task).operation.updates_base() ? owner[first_patch(task).inputs[0]] : none;
  }
  /// The owners of all that a task reads, its base included.
  std::vector<TermId> inputs_of(const Task& task) const;
};

/// Whether a stencil of a stencil may be one kernel.
enum class InnerStencils : std::uint8_t { fused, stored };

FusedProgram fuse(RoutedProgram program, const Target& target,
                  InnerStencils inner = InnerStencils::fused);

std::string to_string(const FusedProgram& fused);
void verify(const FusedProgram& fused);

}  // namespace lazuli::graph
