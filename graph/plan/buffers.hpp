// Buffer assignment gives each stored term its memory, and reuses what has been read for the last
// time. Temporaries share one scratch area, packed by lifetime. An output may take over an input
// that no array holds any longer, so `x = x * 2` allocates nothing:
//
//   kernel over i0 < 1000                 buffer 0: input, 3.9 KiB, holds %0 %2
//     load %0[i0]                  ->     kernel over i0 < 1000
//     store %2[i0]: asked for               ...
#pragma once

#include <map>

#include "graph/plan/stages.hpp"

namespace lazuli::graph {

struct Buffer {
  enum class Place : std::uint8_t {
    input,     ///< an evaluated array's memory
    output,    ///< allocated for an array that outlives the plan
    external,  ///< the caller's, from `eval_into`
    scratch,
  };

  Place place = Place::scratch;
  int entry = none;  ///< in the tape, for an input or an external output
  std::size_t bytes = 0;
  std::size_t offset = 0;  ///< in the scratch area
  /// The bytes of one member of the batch, if the buffer holds only the current sub-batch.
  std::size_t member_bytes = 0;
  bool is_written = false;
};

/// The kernels and library calls that evaluate a tape, in order, and the memory that they use. It
/// holds no pointer and none of the tape's `Values`, so it serves every tape with the same key.
struct Plan : StagedProgram {
  std::vector<Buffer> buffers{};
  std::size_t scratch_bytes = 0;
  std::vector<int> buffer{};  ///< for each term that owns memory
  /// By term: its shape in memory, if the last axis is padded there.
  std::map<TermId, Shape> padded{};

  const Shape& shape_in_memory(TermId term) const {
    return padded.contains(term) ? padded.at(term) : program.shape(term);
  }
  int buffer_of(TermId term) const { return buffer[owner[term]]; }
};

Plan assign_buffers(StagedProgram staged);

std::string to_string(const Plan& plan);
void verify(const Plan& plan);

}  // namespace lazuli::graph
