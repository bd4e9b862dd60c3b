// A schedule deals a kernel's coordinates out to blocks and threads, and holds every choice that
// the emitter would otherwise have to make. There is one type of schedule for each form of kernel.
// A form's file has its schedule, the function that chooses it and the one that emits it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "codegen/cuda/forms/elementwise.hpp"
#include "codegen/cuda/forms/frame.hpp"
#include "codegen/cuda/forms/resident.hpp"
#include "codegen/cuda/forms/scattered.hpp"
#include "codegen/cuda/forms/stencil.hpp"
#include "codegen/cuda/forms/streamed.hpp"
#include "codegen/cuda/forms/tiled.hpp"
#include "codegen/cuda/forms/transposed.hpp"
#include "codegen/cuda/forms/wavefront.hpp"

namespace lazuli::codegen::cuda {

using Schedule = std::variant<ElementwiseSchedule, TransposedSchedule, StreamedSchedule,
                              ResidentSchedule, TiledSchedule, StencilSchedule, ScatteredSchedule,
                              WavefrontSchedule, FrameSchedule>;

struct Scheduled {
  /// Chooses the schedule of a kernel whose axes have been merged.
  Scheduled(Kernel its_kernel, const graph::Target& target);
  Scheduled(Kernel its_kernel, Schedule chosen)
      : kernel(std::move(its_kernel)), schedule(std::move(chosen)) {}

  /// The length of the parts, if the schedule needs its row split.
  std::optional<std::int64_t> split_span() const;
  /// The same threads, for a kernel that works on those parts.
  Scheduled for_parts(Kernel parts) const;

  Kernel kernel;
  Schedule schedule;
};

std::string to_string(const Scheduled& scheduled);
void verify(const Scheduled& scheduled);
GeneratedKernel emit(const Scheduled& scheduled);

}  // namespace lazuli::codegen::cuda
