#include "runtime/cuda/curand.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "graph/base/philox.hpp"
#include "graph/base/text.hpp"
#include "runtime/cuda/driver.hpp"
#include "runtime/exec/gpus.hpp"

namespace lazuli::runtime::cuda {
namespace {

using graph::RandomOp;

/// Keeps each call's count, and so cuRAND's indices, well within 32 bits.
constexpr std::int64_t most_blocks_a_call = std::int64_t{1} << 28;

struct Curand {
  SharedLibrary library = toolkit_library("cuRAND", graph::text("libcurand.so.", CURAND_VER_MAJOR));

  LAZULI_IMPORT(curandCreateGenerator);
  LAZULI_IMPORT(curandDestroyGenerator);
  LAZULI_IMPORT(curandSetStream);
  LAZULI_IMPORT(curandSetPseudoRandomGeneratorSeed);
  LAZULI_IMPORT(curandSetGeneratorOffset);
  LAZULI_IMPORT(curandGenerate);
  LAZULI_IMPORT(curandGenerateNormal);
  LAZULI_IMPORT(curandGeneratePoisson);
  LAZULI_IMPORT(curandGetDirectionVectors32);
};

const Curand& curand() {
  static const auto* const loaded = new Curand;
  return *loaded;
}

void check_status(curandStatus_t status, std::string_view function) {
  if (status == CURAND_STATUS_SUCCESS) return;
  if (status == CURAND_STATUS_ALLOCATION_FAILED) {
    throw OutOfMemory(graph::text("cuRAND: ", function, " found no room for its state"));
  }
  throw DeviceError(graph::text("cuRAND: ", function, " failed with status ",
                                static_cast<int>(status), ": see curandStatus in curand.h",
                                status == CURAND_STATUS_LAUNCH_FAILURE
                                    ? "; a stream capture on any thread can cause this"
                                    : ""));
}

curandGenerator_t make_generator() {
  curandGenerator_t generator = nullptr;
  check_status(curand().curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10),
               "curandCreateGenerator");
  return generator;
}

}  // namespace

RandomStream::RandomStream() : generator_(make_generator()) {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING), "cuEventCreate");
  last_draw_.reset(event, driver().cuEventDestroy);
}

RandomStream::~RandomStream() {
  if (!has_failed_) curand().curandDestroyGenerator(generator_);
}

void RandomStream::draw(const graph::RandomCall& call, const RoutineArguments& arguments) {
  const graph::Values& values = *arguments.values;
  Position start{call.op, static_cast<std::uint64_t>(values[0]),
                 static_cast<std::uint64_t>(values[1])};
  if (call.op == RandomOp::poisson)
    start = {call.op, graph::private_seed(start.seed, start.block), 0};

  if (position_ != start) refuse_beside_blocking_capture("cuRAND", "start a draw");
  if (has_failed_) {
    generator_ = make_generator();
    position_.reset();
  }
  has_failed_ = true;  // until the draw is over

  auto* const stream = static_cast<CUstream>(arguments.stream);
  check(driver().cuStreamWaitEvent(stream, last_draw_.get(), 0), "cuStreamWaitEvent");
  check_status(curand().curandSetStream(generator_, stream), "curandSetStream");
  if (position_ != start) move_to(start);
  for (std::int64_t done = 0; done < call.blocks; done += most_blocks_a_call) {
    const std::int64_t blocks = std::min(most_blocks_a_call, call.blocks - done);
    generate(call.op, static_cast<unsigned*>(arguments.output) + 4 * done,
             static_cast<std::size_t>(4 * blocks), std::bit_cast<double>(values[2]));
  }
  check(driver().cuEventRecord(last_draw_.get(), stream), "cuEventRecord");
  position_ = {call.op, start.seed, start.block + static_cast<std::uint64_t>(call.blocks)};
  has_failed_ = false;
}

void RandomStream::move_to(const Position& position) {
  check_status(curand().curandSetPseudoRandomGeneratorSeed(generator_, position.seed),
               "curandSetPseudoRandomGeneratorSeed");
  check_status(curand().curandSetGeneratorOffset(generator_, 4 * position.block),
               "curandSetGeneratorOffset");
}

void RandomStream::generate(RandomOp op, unsigned* out, std::size_t count, double lambda) {
  if (op == RandomOp::words) {
    check_status(curand().curandGenerate(generator_, out, count), "curandGenerate");
  } else if (op == RandomOp::normal32) {
    check_status(
        curand().curandGenerateNormal(generator_, reinterpret_cast<float*>(out), count, 0, 1),
        "curandGenerateNormal");
  } else {
    check_status(curand().curandGeneratePoisson(generator_, out, count, lambda),
                 "curandGeneratePoisson");
  }
}

Routine prepare_random(std::shared_ptr<RandomStream> stream, const graph::RandomCall& call) {
  return {0, [stream = std::move(stream), call](const RoutineArguments& arguments) {
            stream->draw(call, arguments);
          }};
}

}  // namespace lazuli::runtime::cuda

const std::uint32_t* lazuli::runtime::sobol_directions() {
  curandDirectionVectors32_t* vectors = nullptr;
  cuda::check_status(
      cuda::curand().curandGetDirectionVectors32(&vectors, CURAND_DIRECTION_VECTORS_32_JOEKUO6),
      "curandGetDirectionVectors32");
  return *vectors;
}
