// Making arrays, on the default device.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <ranges>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

namespace detail {
/// Copies `count` host elements, which must fill `shape`, before it returns.
Array upload(const void* values, std::int64_t count, const Shape& shape, DType dtype);
[[noreturn]] void throw_ragged(std::size_t first_length, std::size_t other_length);
}  // namespace detail

// `array` copies before it returns, and takes its dtype from the elements.
template <std::ranges::forward_range R>
Array array(const R& values, const Shape& shape) {
  using T = std::ranges::range_value_t<R>;
  static_assert(Number<T>, "array: the range must hold numbers");
  if constexpr (detail::Flat<const R>) {
    return detail::upload(std::ranges::data(values), std::ranges::distance(values), shape,
                          dtype_of<T>);
  } else {
    std::vector<detail::Stored<T>> staged;
    const auto stage = [&staged](auto&& range) {
      for (const T value : range) staged.push_back(static_cast<detail::Stored<T>>(value));
    };
    // A filtering view can only be walked through a mutable copy.
    if constexpr (std::ranges::range<const R>) {
      stage(values);
    } else {
      stage(R(values));
    }
    return detail::upload(staged.data(), std::ssize(staged), shape, dtype_of<T>);
  }
}

template <std::ranges::forward_range R>
Array array(const R& values) {
  return lazuli::array(values, Shape{-1});
}

template <Number T>
Array array(std::initializer_list<T> values, const Shape& shape) {
  return lazuli::array<std::initializer_list<T>>(values, shape);
}

template <Number T>
Array array(std::initializer_list<T> values) {
  return lazuli::array<T>(values, Shape{-1});
}

template <Number T>
Array array(std::initializer_list<std::initializer_list<T>> rows) {
  const std::size_t length = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<T> values;
  for (const auto& row : rows) {
    if (row.size() != length) detail::throw_ragged(length, row.size());
    values.insert(values.end(), row.begin(), row.end());
  }
  return lazuli::array(values, Shape{rows.size(), length});
}

Array zeros(const Shape& shape, DType dtype = float32);
Array ones(const Shape& shape, DType dtype = float32);
/// By default, of the value's own C++ type.
Array full(const Shape& shape, Scalar value, std::optional<DType> dtype = {});
/// On the device of `x`.
Array zeros_like(const Array& x);
Array ones_like(const Array& x);

/// int64 from integers, else the arguments' widest C++ type.
Array arange(Scalar stop, std::optional<DType> dtype = {});
Array arange(Scalar start, Scalar stop, DType dtype);
Array arange(Scalar start, Scalar stop, Scalar step = 1, std::optional<DType> dtype = {});

struct LinspaceOptions {
  Named _{};
  bool endpoint = true;
  DType dtype = float32;
};
Array linspace(double start, double stop, std::int64_t count, LinspaceOptions options = {});

Array eye(std::int64_t n, DType dtype = float32);

}  // namespace lazuli
#pragma GCC visibility pop
