// Exchanging arrays with NumPy, PyTorch, CuPy and JAX without a copy.
//
// This header is optional and all inline: it needs <dlpack/dlpack.h>, 0.6 or later, and the library
// does not. DLPack carries no stream, so on a GPU call these functions inside a `StreamScope` of
// the stream that the other side uses.
#pragma once

#include <dlpack/dlpack.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "lazuli/interop.hpp"

namespace lazuli {
namespace detail {

inline DLDataType dlpack_type(DType dtype) {
  constexpr std::uint8_t bool_code = 6;  // kDLBool, which the header names only from 0.8
  std::uint8_t code = kDLFloat;
  if (dtype == DType::boolean) code = bool_code;
  if (dtype >= DType::int8 && dtype <= DType::int64) code = kDLInt;
  if (dtype >= DType::uint8 && dtype <= DType::uint64) code = kDLUInt;
  if (dtype == DType::bfloat16) code = kDLBfloat;
  if (is_complex(dtype)) code = kDLComplex;
  return {code, static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

inline DType dtype_from_dlpack(DLDataType type) {
  for (int i = 0; i <= static_cast<int>(DType::complex128); ++i) {
    const DLDataType known = dlpack_type(static_cast<DType>(i));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1) {
      return static_cast<DType>(i);
    }
  }
  throw ArgumentError("from_dlpack: no dtype has code " + std::to_string(type.code) + ", " +
                      std::to_string(type.bits) + " bits and " + std::to_string(type.lanes) +
                      " lanes");
}

inline Device device_from_dlpack(const DLTensor& tensor) {
  const DLDevice device = tensor.device;
  if (device.device_type == kDLCPU || device.device_type == kDLCUDAHost) return Device::cpu();
  if (device.device_type == kDLCUDA) return Device::cuda(device.device_id);
  // DLPack has all managed memory say that it is on device 0.
  if (device.device_type == kDLCUDAManaged) return device_of_managed(tensor.data);
  throw ArgumentError("from_dlpack: device type " +
                      std::to_string(static_cast<int>(device.device_type)) +
                      " is neither the CPU nor CUDA");
}

template <class Managed>
std::shared_ptr<Managed> own_dlpack(Managed* managed) {
  if (managed == nullptr) throw ArgumentError("from_dlpack: the tensor is null");
  return {managed, [](Managed* done) {
            if (done->deleter != nullptr) done->deleter(done);
          }};
}

template <class Managed>
Array import_dlpack(std::shared_ptr<Managed> owner) {
  const DLTensor tensor = owner->dl_tensor;
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    throw ArgumentError("from_dlpack: the tensor has " + std::to_string(tensor.ndim) +
                        " axes, and an array has at most " + std::to_string(max_rank));
  }
  Shape shape;
  WrapOptions options;
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    shape.push_back(tensor.shape[axis]);
    if (tensor.strides != nullptr) options.strides.push_back(tensor.strides[axis]);
  }
  options.release = [held = std::move(owner)]() mutable { held.reset(); };
  const Device device = device_from_dlpack(tensor);
  const DType dtype = dtype_from_dlpack(tensor.dtype);
  return wrap(static_cast<const char*>(tensor.data) + tensor.byte_offset, shape, dtype, device,
              std::move(options));
}

template <class Managed>
Managed* export_dlpack(const Array& x) {
  struct Export {
    Managed managed{};
    Array value;
    std::array<std::int64_t, max_rank> shape{}, strides{};
  };
  auto held = std::make_unique<Export>();
  held->value = x;
  std::int64_t stride = 1;
  for (int axis = x.ndim(); axis-- > 0; stride *= x.shape(axis)) {
    held->shape[static_cast<std::size_t>(axis)] = x.shape(axis);
    held->strides[static_cast<std::size_t>(axis)] = stride;
  }
  DLTensor& tensor = held->managed.dl_tensor;
  tensor.data = const_cast<void*>(held->value.data());
  tensor.device = {x.device().is_cuda() ? kDLCUDA : kDLCPU, x.device().index()};
  tensor.ndim = x.ndim();
  tensor.dtype = dlpack_type(x.dtype());
  tensor.shape = held->shape.data();
  tensor.strides = held->strides.data();
  held->managed.manager_ctx = held.get();
  held->managed.deleter = [](Managed* done) { delete static_cast<Export*>(done->manager_ctx); };
  return &held.release()->managed;
}

}  // namespace detail

/// Takes the tensor over, even if it throws: the deleter runs once, after the last read. The
/// memory is never written, and must stay unchanged until then.
inline Array from_dlpack(DLManagedTensor* tensor) {
  return detail::import_dlpack(detail::own_dlpack(tensor));
}

/// Evaluates without waiting. The receiver must not write to the memory, and calls the deleter.
[[nodiscard]] inline DLManagedTensor* to_dlpack(const Array& x) {
  return detail::export_dlpack<DLManagedTensor>(x);
}

#ifdef DLPACK_MAJOR_VERSION
inline Array from_dlpack(DLManagedTensorVersioned* tensor) {
  auto owner = detail::own_dlpack(tensor);
  if (owner->version.major != DLPACK_MAJOR_VERSION) {
    throw ArgumentError("from_dlpack: the tensor is of DLPack " +
                        std::to_string(owner->version.major) + ", and this program was built for " +
                        std::to_string(DLPACK_MAJOR_VERSION));
  }
  return detail::import_dlpack(std::move(owner));
}

/// As `to_dlpack`, in the form of DLPack 1, which marks the tensor read-only.
[[nodiscard]] inline DLManagedTensorVersioned* to_dlpack_versioned(const Array& x) {
  auto* tensor = detail::export_dlpack<DLManagedTensorVersioned>(x);
  tensor->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  return tensor;
}
#endif

}  // namespace lazuli
