// Runs a loop: as one kernel that takes every turn if its body allows, and otherwise by running the
// body's plan once a turn. The state then goes back and forth between the result and a spare copy,
// starting so that the last turn writes the result.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/exec/procedure.hpp"

namespace lazuli::runtime {

class Loop {
 public:
  /// Plans the body of the loop that `task` computes.
  Loop(Context& context, const graph::Plan& plan, const graph::Task& task, Concessions concessions);

  bool is_one_kernel() const { return is_one_kernel_; }
  Executable& body() const { return body_->executable(); }
  /// That, and the plans for several turns at once.
  std::vector<Executable*> bodies() const;
  std::size_t work_bytes() const { return work_bytes_; }

  /// `inputs` are the first states, and then what the body captures.
  void run(Context& context, std::int64_t turns, std::vector<std::byte*> inputs, std::byte* result,
           std::byte* work, ValueSource values, const Queue& queue);

 private:
  struct State {
    std::size_t bytes;
    std::size_t offset;  ///< in the result
    bool is_stacked;
    bool is_copied_to_stack;  ///< since its places there are not aligned
    std::size_t spares = 0;   ///< in the work area
  };
  class Replay;

  void plan_body(Context& context, const graph::Program& body, Concessions concessions);
  void plan_joined_turns(Context& context, const graph::Program& body, Concessions concessions);
  void lay_out_work_area();

  graph::kind::Loop kind_;
  std::vector<State> states_;
  std::optional<Procedure> body_;
  std::map<int, Procedure, std::greater<>> joined_;  // by the turns that each takes
  bool is_one_kernel_ = false;
  std::size_t flag_offset_ = 0, work_bytes_ = 0;
};

}  // namespace lazuli::runtime
