// The fields of a plain struct, with no list of them to keep up to date.
#pragma once

#include <cstddef>
#include <tuple>

namespace lazuli::graph {

struct AnyField {
  template <class T>
  operator T() const;
};

/// The most initialisers that `T{...}` takes.
template <class T, class... Known>
constexpr std::size_t field_count() {
  if constexpr (requires { T{Known{}..., AnyField{}}; }) {
    return field_count<T, Known..., AnyField>();
  } else {
    return sizeof...(Known);
  }
}

/// A tuple of references: `fields_of(Point{1, 2})` is `(1, 2)`. A structured binding must name
/// every field, so a struct that has too many for this function does not compile.
template <class T>
constexpr auto fields_of(const T& value) {
  constexpr std::size_t count = field_count<T>();
  if constexpr (count == 0) {
    return std::tie();
  } else if constexpr (count == 1) {
    const auto& [a] = value;
    return std::tie(a);
  } else if constexpr (count == 2) {
    const auto& [a, b] = value;
    return std::tie(a, b);
  } else if constexpr (count == 3) {
    const auto& [a, b, c] = value;
    return std::tie(a, b, c);
  } else if constexpr (count == 4) {
    const auto& [a, b, c, d] = value;
    return std::tie(a, b, c, d);
  } else {
    const auto& [a, b, c, d, e] = value;
    return std::tie(a, b, c, d, e);
  }
}

}  // namespace lazuli::graph
