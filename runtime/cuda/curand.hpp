// Random draws through cuRAND's Philox generator.
#pragma once

#include <cuda.h>
#include <curand.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "runtime/exec/backend.hpp"

namespace lazuli::runtime::cuda {

/// A generator, for one host thread at a time. Its state lives on the device, so each draw is
/// ordered after the one before, whatever their streams.
class RandomStream {
 public:
  RandomStream();
  RandomStream(const RandomStream&) = delete;
  RandomStream& operator=(const RandomStream&) = delete;
  ~RandomStream();

  void draw(const graph::RandomCall& call, const RoutineArguments& arguments);

 private:
  struct Position {
    graph::RandomOp op;
    std::uint64_t seed, block;

    bool operator==(const Position&) const = default;
  };

  void move_to(const Position& position);
  void generate(graph::RandomOp op, unsigned* out, std::size_t count, double lambda);

  curandGenerator_t generator_;
  /// A generator that has failed may free its memory twice, so it is abandoned.
  bool has_failed_ = false;
  std::shared_ptr<CUevent_st> last_draw_;
  /// Where the generator stands, if that is known. To move it, cuRAND launches a kernel and waits
  /// for the whole GPU.
  std::optional<Position> position_;
};

Routine prepare_random(std::shared_ptr<RandomStream> stream, const graph::RandomCall& call);

}  // namespace lazuli::runtime::cuda
