// Working with other code's memory and streams.
#pragma once

#include <functional>
#include <vector>

#include "lazuli/array.hpp"

struct CUstream_st;

#pragma GCC visibility push(default)
namespace lazuli {

struct WrapOptions {
  Named _{};
  Shape strides{};                  ///< in elements; row-major by default
  std::function<void()> release{};  ///< runs after the last read
};
/// Borrows memory. It is never written, and must stay unchanged until `release` runs.
Array wrap(const void* data, const Shape& shape, DType dtype, Device device,
           WrapOptions options = {});

namespace detail {
/// The GPU that managed memory was allocated on.
Device device_of_managed(const void* data);
}  // namespace detail

/// Starts the work now, into memory of its own: the way to keep data from a buffer that will be
/// reused.
Array copy(const Array& x);

/// Row-major device or host memory. It may overlap a wrapped input.
struct Destination {
  void* data;
  Shape shape;
  DType dtype;
};
struct Output {
  Destination to;
  Array value;
};
/// Writes values to the caller's memory, and does not wait. A shape or type that differs throws.
void eval_into(const std::vector<Output>& outputs);
void eval_into(const Destination& to, const Array& value);

/// The stream that this thread's work on a GPU goes to.
CUstream_st* cuda_stream(Device device = default_device());

/// This thread works on the caller's stream until the end of the scope.
class StreamScope {
 public:
  [[nodiscard]] explicit StreamScope(CUstream_st* stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();
};

}  // namespace lazuli
#pragma GCC visibility pop
