// A plan: the kernels and library calls that evaluate a tape, in order, and the memory they use.
// It holds no pointer and no `Values`, so it serves every tape with the same key.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "graph/ir/library_call.hpp"
#include "graph/ir/program.hpp"
#include "graph/plan/space.hpp"
#include "graph/target.hpp"

namespace lazuli::graph {

/// A count of elements that depends on the starts of slices.
struct Offset {
  struct Part {
    int entry, axis;
    std::int64_t factor;
    auto operator<=>(const Part&) const = default;
  };
  std::int64_t constant = 0;
  std::vector<Part> parts{};

  bool is_zero() const { return constant == 0 && parts.empty(); }
};

struct Access {
  TermId term;
  Position position{};
  Offset offset{};  ///< of a library call's operand
};

/// Which of a kernel's loops starts with the batch of the transforms that it runs beside.
enum class BatchLoop : std::uint8_t { unbatched, outer, row };

/// One kernel, or one library call.
struct Task {
  std::optional<LibraryCall> call;
  Space space;
  std::vector<Access> loads, stores;
  std::vector<TermId> terms;  ///< all that it computes, last first
  int weight = 0;             ///< grows with its parameters, registers and time to compile
  bool is_open = false;       ///< may take in further results
  /// A patch whose base is still needed copies it first.
  bool copies_base = false;
  BatchLoop batch_loop = BatchLoop::unbatched;
};

/// Consecutive tasks that take turns, a sub-batch at a time. Most stages are one task, run once.
struct Stage {
  int first = 0, end = 0;
  std::int64_t batch = 1, sub_batch = 1;

  std::int64_t turns() const { return (batch + sub_batch - 1) / sub_batch; }
};

struct Buffer {
  enum class Place : std::uint8_t { input, result, external, scratch };

  Place place = Place::scratch;
  int entry = none;  ///< in the tape, for an input or an external result
  std::size_t bytes = 0;
  std::size_t offset = 0;  ///< in the scratch area
  /// The bytes of one member of the batch, if the buffer holds only the current sub-batch.
  std::size_t member_bytes = 0;
  bool is_written = false;
};

struct Plan {
  Program program;
  std::vector<Task> tasks;
  std::vector<Stage> stages;
  std::vector<Buffer> buffers;
  std::size_t scratch_bytes = 0;

  // For each term.
  std::vector<TermId>
      home;  ///< the term whose memory it is: itself, unless it is a reshape or a bitcast
  std::vector<bool> is_sliced;  ///< only a sub-batch of it exists at a time
  std::vector<int> buffer;

  const Term& root(const Task& task) const { return program[task.stores.front().term]; }
  int buffer_of(TermId term) const { return buffer[home[term]]; }
};

/// Memory is handed out in multiples of this.
inline constexpr std::size_t alignment = 256;
constexpr std::size_t round_up(std::size_t bytes) {
  return (bytes + alignment - 1) / alignment * alignment;
}

/// `thrift` halves that many times the sub-batches whose size the planner chooses.
Plan make_plan(Program written, const Target& target, int thrift);

// The passes after `rewrite`, in order.
void choose_storage(Plan& plan, const Target& target);
void form_stages(Plan& plan, const Target& target);
void assign_buffers(Plan& plan);

/// The task for a term that a library computes. Its loads are the terms that must be stored for it.
Task library_task(const Program& program, TermId id);

}  // namespace lazuli::graph
