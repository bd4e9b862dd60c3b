// An executable that is called with addresses and needs no tape: a loop's body, or a compiled
// function. Its inputs are numbered by their `origin`, and its outputs by their `entry`.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/exec/executable.hpp"
#include "runtime/exec/replays.hpp"

namespace lazuli::runtime {

struct Call {
  std::span<std::byte* const> inputs;
  std::span<std::byte* const> outputs;  ///< on 16-byte boundaries, and apart from all else
  std::byte* scratch;
  ValueSource values;
};

/// Running it needs the device's evaluation lock.
class Procedure {
 public:
  explicit Procedure(std::shared_ptr<Executable> executable);

  Executable& executable() const { return *executable_; }
  bool reads_turn() const { return reads_turn_; }

  void run(Context& context, const Call& call, const Queue& queue);
  /// Makes the calls in order. If they are small and come round again, that is one launch of a
  /// graph.
  void run_as_one(Context& context, std::span<const Call> calls, std::int64_t repeats,
                  const Queue& queue);
  /// The same for any calls that `enqueue` makes, which must follow from these and `repeats`.
  void replay(Context& context, std::span<const Call> calls, std::int64_t repeats,
              const Queue& queue, const std::function<void(const Queue&)>& enqueue);

 private:
  /// An output that shares the memory of an input or of another output, and so is copied after.
  struct Shared {
    int output, buffer;
    std::size_t bytes;
  };

  void note_values(const graph::Term& term);

  std::shared_ptr<Executable> executable_;
  std::vector<int> output_of_;  // by buffer
  std::vector<Shared> shared_;
  std::vector<int> value_entries_;  // those that any launch may depend on
  bool reads_turn_ = false;
  Replays replays_;
  // Working space, kept for its capacity.
  std::vector<std::byte*> addresses_;
  std::vector<std::uint64_t> key_;
};

}  // namespace lazuli::runtime
