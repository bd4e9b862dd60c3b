// The array: a handle on a value that may not have been computed yet.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <ranges>
#include <utility>
#include <vector>

#include "lazuli/device.hpp"
#include "lazuli/dtype.hpp"
#include "lazuli/errors.hpp"
#include "lazuli/index.hpp"
#include "lazuli/scalar.hpp"
#include "lazuli/shape.hpp"

namespace lazuli::graph {
struct Node;
}

#pragma GCC visibility push(default)
namespace lazuli {

struct Operand;
struct Selection;

namespace detail {
/// The C++ type whose bytes are those of `dtype_of<T>`, and that `std::vector` holds unpacked.
template <Number T>
using Stored = std::conditional_t<std::same_as<T, bool>, std::uint8_t,
                                  std::conditional_t<std::same_as<T, long double>, double, T>>;

/// Whether a range's memory can be copied as it is.
template <class R>
concept Flat =
    std::ranges::contiguous_range<R> && !std::same_as<std::ranges::range_value_t<R>, long double>;
}  // namespace detail

// nvcc would warn at every assignment, whose result is a reference to an array.
#ifndef __CUDACC__
class [[nodiscard]] Array;
#endif

/// A value: cheap to copy, and no later statement changes a copy.
class Array {
 public:
  /// float32, of shape `{0}`. A moved-from array is the same.
  Array() = default;
  Array(const Array& other);
  Array(Array&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
  Array& operator=(Array&& other) & noexcept;
  /// Only for lvalues, so that `x(Slice{0, 2}) = y` does not compile: write `x.at(...) = y`.
  Array& operator=(const Array& other) &;
  ~Array() {
    if (node_ != nullptr) release();
  }

  Shape shape() const;
  std::int64_t shape(int axis) const;
  int ndim() const;
  std::int64_t size() const;
  DType dtype() const;
  Device device() const;
  /// Whether the value has memory of its own. The work that fills it may still be running.
  bool is_evaluated() const;

  /// NumPy's `x[...]`. The result is a value, not an alias. With a mask, it waits.
  template <std::convertible_to<Index>... I>
  Array operator()(I... index) const {
    return slice({Index(std::move(index))...});
  }
  /// The target of NumPy's `x[...] = y`. Assigning to it repoints this array alone.
  template <std::convertible_to<Index>... I>
  Selection at(I... index) &;
  /// `operator()` and `at` where the rank is known only at run time.
  Array slice(const std::vector<Index>& index) const;
  Selection at(std::vector<Index> index) &;

  Array astype(DType dtype) const;
  /// The same bytes as another type; the last axis changes length (interleaved I/Q).
  Array view(DType dtype) const;
  /// One extent may be -1.
  Array reshape(const Shape& shape) const;
  /// The axes reversed.
  Array T() const;
  /// The same value on another device. Evaluates and copies.
  Array to(Device device) const;

  // These four evaluate and wait. Elements convert as `astype` does, in row-major order.
  template <Number N>
  N item() const {
    detail::Stored<N> value{};
    download("item", &value, 1, dtype_of<N>);
    return static_cast<N>(value);
  }
  explicit operator bool() const {
    std::uint8_t value = 0;
    download("condition", &value, 1, DType::boolean);
    return value != 0;
  }
  template <Number N>
  std::vector<N> to_vector() const {
    std::vector<N> values(static_cast<std::size_t>(size()));
    copy_to(values);
    return values;
  }
  /// The range must have as many elements as the array.
  template <std::ranges::forward_range R>
  void copy_to(R&& destination) const {
    using N = std::ranges::range_value_t<R>;
    const auto count = static_cast<std::int64_t>(std::ranges::distance(destination));
    if constexpr (detail::Flat<R>) {
      download("copy_to", std::ranges::data(destination), count, dtype_of<N>);
    } else {
      std::vector<detail::Stored<N>> staged(static_cast<std::size_t>(count));
      download("copy_to", staged.data(), count, dtype_of<N>);
      auto out = std::ranges::begin(destination);
      for (const auto& value : staged) *out++ = static_cast<N>(value);
    }
  }

  /// Evaluates without waiting. Row-major memory on `device()`, ready in the order of the current
  /// stream, and valid while this array holds this value.
  const void* data() const&;
  void data() const&& = delete;

  // Compound assignment keeps the shape and dtype, as in NumPy.
  Array& operator+=(const Operand& other) &;
  Array& operator-=(const Operand& other) &;
  Array& operator*=(const Operand& other) &;
  Array& operator/=(const Operand& other) &;
  Array& operator%=(const Operand& other) &;
  Array& operator&=(const Operand& other) &;
  Array& operator|=(const Operand& other) &;
  Array& operator^=(const Operand& other) &;
  Array& operator<<=(const Operand& other) &;
  Array& operator>>=(const Operand& other) &;

  // `/` is true division, and `%` takes the divisor's sign.
  friend Array operator+(const Operand& a, const Operand& b);
  friend Array operator-(const Operand& a, const Operand& b);
  friend Array operator*(const Operand& a, const Operand& b);
  friend Array operator/(const Operand& a, const Operand& b);
  friend Array operator%(const Operand& a, const Operand& b);
  friend Array operator==(const Operand& a, const Operand& b);
  friend Array operator!=(const Operand& a, const Operand& b);
  friend Array operator<(const Operand& a, const Operand& b);
  friend Array operator<=(const Operand& a, const Operand& b);
  friend Array operator>(const Operand& a, const Operand& b);
  friend Array operator>=(const Operand& a, const Operand& b);
  friend Array operator&(const Operand& a, const Operand& b);
  friend Array operator|(const Operand& a, const Operand& b);
  friend Array operator^(const Operand& a, const Operand& b);
  friend Array operator<<(const Operand& a, const Operand& b);
  friend Array operator>>(const Operand& a, const Operand& b);

  // The same, where temporaries pass to the result and need no counting.
  friend Array operator+(Operand&& a, Operand&& b);
  friend Array operator-(Operand&& a, Operand&& b);
  friend Array operator*(Operand&& a, Operand&& b);
  friend Array operator/(Operand&& a, Operand&& b);

  // Exact overloads, or the conversion to bool would make them ambiguous.
  friend Array operator&&(const Array& a, const Array& b);
  friend Array operator||(const Array& a, const Array& b);
  template <Number N>
  friend Array operator&&(const Array& a, N b) {
    return a.astype(DType::boolean) & (b != N{});
  }
  template <Number N>
  friend Array operator&&(N a, const Array& b) {
    return b && a;
  }
  template <Number N>
  friend Array operator||(const Array& a, N b) {
    return a.astype(DType::boolean) | (b != N{});
  }
  template <Number N>
  friend Array operator||(N a, const Array& b) {
    return b || a;
  }

  Array operator-() const;
  Array operator!() const;
  Array operator~() const;

 private:
  friend struct detail::Access;
  /// Takes over one reference, and keeps the graph beneath it within the limits on growth.
  explicit Array(graph::Node* node);
  void release() noexcept;
  void download(const char* operation, void* destination, std::int64_t count, DType dtype) const;

  graph::Node* node_ = nullptr;
};

/// Evaluates, waits, and prints in NumPy's layout with long axes cut.
std::ostream& operator<<(std::ostream& out, const Array& array);

/// An array or a C++ number, as an argument. It refers to a named array and takes over a temporary
/// one, so that an operator counts no references; a copy of it holds its own.
struct Operand {
  Operand(const Array& array) : array_(&array) {}
  Operand(Array&& array) : owned_(std::move(array)), array_(&owned_) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <Number N>
  Operand(N value) : scalar_(value) {}

  Operand(const Operand& other) { *this = other; }
  Operand& operator=(const Operand& other) {
    if (this == &other) return *this;
    owned_ = other.is_array() ? other.array() : Array();
    array_ = other.is_array() ? &owned_ : nullptr;
    scalar_ = other.scalar_;
    return *this;
  }
  ~Operand() = default;

  bool is_array() const { return array_ != nullptr; }
  const Array& array() const { return *array_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  friend struct detail::Access;

  Array owned_;
  const Array* array_ = nullptr;
  Scalar scalar_ = 0;
};

/// What `Array::at` returns; good for one assignment.
struct [[nodiscard]] Selection {
  Selection(const Selection&) = delete;
  void operator=(const Selection&) = delete;
  ~Selection() = default;

  void operator=(const Operand& value) &&;
  void operator+=(const Operand& value) &&;
  void operator-=(const Operand& value) &&;
  void operator*=(const Operand& value) &&;
  void operator/=(const Operand& value) &&;

 private:
  friend class Array;
  Selection(Array& target, std::vector<Index> index) : target_(target), index_(std::move(index)) {}

  Array& target_;
  std::vector<Index> index_;
};

inline Selection Array::at(std::vector<Index> index) & { return {*this, std::move(index)}; }

template <std::convertible_to<Index>... I>
Selection Array::at(I... index) & {
  return {*this, std::vector<Index>{Index(std::move(index))...}};
}

}  // namespace lazuli
#pragma GCC visibility pop
