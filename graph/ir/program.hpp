// The planner's own copy of a tape: plain data that needs no lock, and that passes may add to.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "graph/ir/op_table.hpp"
#include "graph/ir/operation.hpp"

namespace lazuli::graph {

class Tape;

/// A position in `Program::terms`.
using TermId = int;
inline constexpr int none = -1;

/// Why a value is written to memory.
enum class Reason : std::uint8_t {
  not_stored,
  input,
  requested,
  held,
  library_input,
  library_result,
  product_input,
  reinterpreted,
  patched,
  outside_row,
  recomputed,
  kernel_full,
  unfused,
};

/// The largest reduction, scan or transform that a term's kernel could hold as a phase. It decides
/// what the kernel's rows are, before the walk that builds the kernel has reached it.
struct Lead {
  std::int64_t rows = 0;  ///< 0 where there is none
  std::int64_t elements = 0;
  int axis = none;  ///< the term's axis that runs along a scan's or a transform's row
  bool is_contiguous = false;
};

struct Term {
  Operation operation;
  std::array<TermId, max_inputs> inputs{none, none, none};
  /// The tape entry that supplies this term's memory or `Values`; without one, `values` does.
  int origin = none;
  Values values{};
  std::uint8_t marks = 0;

  bool is_library_call = false;
  std::string_view route{};  ///< why a transform or a draw goes the way that it does
  Reason reason = Reason::not_stored;

  // Estimates, made as if nothing beneath were stored that does not have to be.
  int arithmetic = 0;  ///< instructions for one element
  int loads = 0;       ///< streams of memory read
  Lead lead{};

  std::int64_t size() const { return element_count(operation.shape); }
  bool is_stored() const { return reason != Reason::not_stored; }
  bool is_phase() const {
    const Kind kind = operation.kind;
    return !is_library_call && (kind == Kind::reduce || kind == Kind::scan || kind == Kind::fft);
  }
};

/// A value that outlives the plan.
struct Result {
  int entry;  ///< in the tape
  TermId term;
};

struct Program {
  std::vector<Term> terms;  ///< each after its inputs
  std::vector<Result> results;

  const Term& operator[](TermId id) const { return terms[id]; }
  Term& operator[](TermId id) { return terms[id]; }
  const Shape& shape(TermId id) const { return terms[id].operation.shape; }
  DType dtype(TermId id) const { return terms[id].operation.dtype; }
  /// Records a reason, unless there is one already.
  void store(TermId id, Reason reason);
};

/// Needs the lock under which the tape was recorded.
Program read_tape(const Tape& tape);

}  // namespace lazuli::graph
