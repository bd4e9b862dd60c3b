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

  void draw(const graph::RandomCall& call, const RoutineArguments& arguments);

 private:
  struct Position {
    graph::RandomOp op;
    std::uint64_t seed, block;

    bool operator==(const Position&) const = default;
  };

  void move_to(const Position& position);
  void generate(graph::RandomOp op, unsigned* out, std::size_t count, double lambda);

  std::shared_ptr<curandGenerator_st> generator_;
  std::shared_ptr<CUevent_st> last_draw_;
  /// Where the generator stands, if that is known. Moving it costs a kernel launch.
  std::optional<Position> position_;
};

Routine prepare_random(std::shared_ptr<RandomStream> stream, const graph::RandomCall& call);

}  // namespace lazuli::runtime::cuda
