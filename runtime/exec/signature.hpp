// A compiled function for one set of shapes and types: its trace, its plans, and its calls.
#pragma once

#include <array>
#include <mutex>
#include <optional>
#include <set>

#include "graph/lazy/function_trace.hpp"
#include "runtime/exec/procedure.hpp"
#include "runtime/exec/streams.hpp"

namespace lazuli::runtime {

/// Any thread may call it. The arguments of a call have been evaluated.
class Signature {
 public:
  Signature(const RandomBody& body, const Arrays& arguments, Device device);

  bool fits(const Arrays& arguments, Device device) const;
  /// Whether the caller has captured it into a graph, which may be replayed at any time.
  bool is_captured() const { return is_captured_; }
  /// Null if there is nothing to compute.
  const Executable* executable(const Arrays& arguments);

  Arrays call(const Arrays& arguments, Generator* generator);
  void call_into(const std::vector<Destination>& results, const Arrays& arguments,
                 bool is_capturing);

 private:
  /// There is one for arguments that are all on 16-byte boundaries, and one for any others.
  struct Variant {
    std::atomic<bool> is_planned = false;
    std::optional<Procedure> procedure;
    /// For `call_into`, which may not allocate under capture. The second takes results that
    /// kernels cannot write where the caller wants them.
    std::shared_ptr<Storage> scratch, staging;
  };

  Variant& variant_for(const Arrays& arguments, bool is_capturing = false);
  bool can_write(const std::vector<Destination>& results, const Arrays& arguments) const;
  void reserve(std::shared_ptr<Storage>& block, std::size_t bytes, bool is_capturing);
  /// These two need the evaluation lock. `work` is null under capture.
  void bind_inputs(const Arrays& arguments, Work* work);
  void run(Procedure& procedure, const Storage* scratch, const Queue& queue);

  Context& context_;
  Device device_;
  std::vector<graph::ResultType> parameters_;
  graph::TracedFunction traced_;
  std::vector<std::size_t> offsets_;  // of the results, in a staging block
  std::mutex planning_;               // guards each change to a variant
  std::array<Variant, 2> variants_;
  std::atomic<bool> is_captured_ = false;

  // These and the trace's values change under the evaluation lock.
  std::uint64_t edition_ = 0;
  std::set<std::shared_ptr<graph::Memory>> captured_;
  std::vector<std::byte*> inputs_, outputs_;
};

[[noreturn]] void refuse_first_call_under_capture();

}  // namespace lazuli::runtime
