// Random numbers from one Philox4x32-10 stream. A draw takes its place in the stream when it is
// written, so its values do not depend on when or how it is evaluated.
#pragma once

#include <cstdint>
#include <optional>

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
struct ExponentialOptions {
  Named _{};
  double scale = 1;
  DType dtype = float32;
};
struct GammaOptions {
  Named _{};
  double shape = 1, scale = 1;
  DType dtype = float32;
};
struct ChoiceOptions {
  Named _{};
  bool replace = true;
  std::optional<Array> p{};  ///< a weight for each item; they need not add up to 1
};

/// A position in a stream. Draws are made on the device of their arrays, or else on the default
/// one. One thread uses it at a time.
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
  Array exponential(const Shape& shape, ExponentialOptions options = {});
  Array gamma(const Shape& shape, GammaOptions options = {});
  /// The result has `shape`, and then the axis of `mean`.
  Array multivariate_normal(const Array& mean, const Array& cov, const Shape& shape = {});
  /// Values in `[low, high)`.
  Array integers(const Shape& shape, std::int64_t low, std::int64_t high, DType dtype = int64);
  /// The whole range of any integer type.
  Array bits(const Shape& shape, DType dtype = uint32);

  // These draw from the int64 in `[0, count)`, or along the first axis of `x`.
  Array permutation(std::int64_t count);
  Array permutation(const Array& x);
  Array choice(std::int64_t count, const Shape& shape, ChoiceOptions options = {});
  Array choice(const Array& x, const Shape& shape, ChoiceOptions options = {});

 private:
  std::uint64_t seed_;
  std::uint64_t offset_ = 0;
};

struct SobolOptions {
  Named _{};
  std::int64_t offset = 0;  ///< the points to skip
  DType dtype = float32;    ///< or float64, or uint32 for the bits
};
/// A row for each point of the Sobol sequence, in (0, 1). It needs cuRAND, on any device.
Array sobol(std::int64_t count, std::int64_t dimensions, SobolOptions options = {});

}  // namespace lazuli
#pragma GCC visibility pop
