// Random numbers from one Philox4x32-10 stream. A draw takes its place in the stream when it is
// written, so its values do not depend on when or how it is evaluated.
#pragma once

#include <cstdint>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Values in `[low, high)`.
struct UniformOptions {
  Named _{};
  double low = 0, high = 1;
  DType dtype = float32;
};
struct NormalOptions {
  Named _{};
  double mean = 0, stddev = 1;
  DType dtype = float32;  ///< may be complex for `normal`
};
struct PoissonOptions {
  Named _{};
  double lambda = 1;
  DType dtype = uint32;
};

/// A position in a stream. Draws are made on the default device. One thread uses it at a time.
class Generator {
 public:
  /// Seeded by the operating system.
  Generator();
  /// `offset` counts 32-bit words.
  explicit Generator(std::uint64_t seed, std::uint64_t offset = 0) : seed_(seed), offset_(offset) {}

  std::uint64_t seed() const { return seed_; }
  /// `Generator(seed(), offset())` carries on from here.
  std::uint64_t offset() const { return offset_; }

  Array uniform(const Shape& shape, UniformOptions options = {});
  Array normal(const Shape& shape, NormalOptions options = {});
  Array lognormal(const Shape& shape, NormalOptions options = {});
  Array poisson(const Shape& shape, PoissonOptions options = {});
  /// Values in `[low, high)`.
  Array integers(const Shape& shape, std::int64_t low, std::int64_t high, DType dtype = int64);
  /// The whole range of any integer type.
  Array bits(const Shape& shape, DType dtype = uint32);

 private:
  std::uint64_t seed_;
  std::uint64_t offset_ = 0;
};

}  // namespace lazuli
#pragma GCC visibility pop
