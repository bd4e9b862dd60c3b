// Unnormalised Fourier transforms over one to three axes. A real one halves the last of them.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

/// What limits the transforms in one library call.
struct FftBatching {
  std::int64_t batch_size;  ///< 0 where none is set
  std::size_t scratch_bytes;

  /// Whether the program, or a shortage of memory, has asked for small sub-batches.
  bool is_capped() const;
};

/// What a transform is to the one that the program wrote; see graph/passes/expand_transforms.hpp.
enum class FftRole : std::uint8_t { whole, one_axis, four_step, bluestein };
inline std::string_view name_of(FftRole role) {
  constexpr std::array names = {"whole", "one axis", "four-step", "bluestein"};
  return names.at(code(role));
}

namespace kind {

/// After routing it has one axis, and runs inside a kernel.
struct Fft {
  FftOp op;
  AxisMask axes;
  FftBatching batching;
  FftRole role = FftRole::whole;

  static constexpr Traits traits{"fft", Fusion::phase, Reuse::costly};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::transform_cost, tuning::transform_weight}; }
  Phase phase() const { return {Phase::Row::whole, axes}; }
  TermId route(Router& router) const;
  void pull_back(const Pullback& at) const;
  std::optional<Array> piece(const Cut& cut) const;
};

/// A call to cuFFT or FFTW. The transformed axes come all last, or all first.
struct LibraryFft {
  FftOp op;
  AxisMask axes;
  FftBatching batching;

  static constexpr Traits traits{"library_fft", Fusion::library, Reuse::costly};
  std::string name() const { return std::string(name_of(op)); }
  static bool has_values() { return false; }
  LibraryCall call(Operands& operands) const;
  static TermId route(Router& router) { return keep(router); }
};

}  // namespace kind
}  // namespace lazuli::graph
