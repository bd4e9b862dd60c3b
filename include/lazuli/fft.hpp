// Fourier transforms, with the meanings of numpy.fft.
#pragma once

#include <cstdint>
#include <optional>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

/// Which direction is divided by the length; `ortho` divides both by its square root.
enum class Norm { backward, ortho, forward };

struct FftOptions {
  Named _{};
  std::optional<std::int64_t> n{};  ///< pad with zeros or truncate to this length
  int axis = -1;
  Norm norm = Norm::backward;
  /// Use cuFFT, with at most this many whole transforms a call.
  std::optional<std::int64_t> batch_size{};
};
struct FftnOptions {
  Named _{};
  Shape s{};  ///< the length of each transformed axis
  Axes axes{};
  Norm norm = Norm::backward;
  std::optional<std::int64_t> batch_size{};
};

Array fft(const Array& x, FftOptions options = {});
Array ifft(const Array& x, FftOptions options = {});
Array rfft(const Array& x, FftOptions options = {});
Array irfft(const Array& x, FftOptions options = {});
Array fft2(const Array& x, FftnOptions options = {});
Array ifft2(const Array& x, FftnOptions options = {});
Array rfft2(const Array& x, FftnOptions options = {});
Array irfft2(const Array& x, FftnOptions options = {});
Array fftn(const Array& x, FftnOptions options = {});
Array ifftn(const Array& x, FftnOptions options = {});
Array rfftn(const Array& x, FftnOptions options = {});
Array irfftn(const Array& x, FftnOptions options = {});

/// The transform of a signal with Hermitian symmetry, from its first half; and the inverse.
Array hfft(const Array& x, FftOptions options = {});
Array ihfft(const Array& x, FftOptions options = {});

struct DctOptions {
  Named _{};
  int type = 2;  ///< 1 to 4
  std::optional<std::int64_t> n{};
  int axis = -1;
  Norm norm = Norm::backward;
};
struct DctnOptions {
  Named _{};
  int type = 2;
  Shape s{};
  Axes axes{};
  Norm norm = Norm::backward;
};

/// The cosine and sine transforms of scipy.fft.
Array dct(const Array& x, DctOptions options = {});
Array idct(const Array& x, DctOptions options = {});
Array dst(const Array& x, DctOptions options = {});
Array idst(const Array& x, DctOptions options = {});
Array dctn(const Array& x, DctnOptions options = {});
Array idctn(const Array& x, DctnOptions options = {});
Array dstn(const Array& x, DctnOptions options = {});
Array idstn(const Array& x, DctnOptions options = {});

Array fftshift(const Array& x, const Axes& axes = {});
Array ifftshift(const Array& x, const Axes& axes = {});
Array fftfreq(std::int64_t n, double spacing = 1, DType dtype = float32);
Array rfftfreq(std::int64_t n, double spacing = 1, DType dtype = float32);
/// The smallest length from `n` up that has no prime factor above 7.
std::int64_t next_fast_len(std::int64_t n);

}  // namespace lazuli
#pragma GCC visibility pop
