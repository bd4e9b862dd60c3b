// Starting work and waiting for it.
#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "lazuli/array.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

namespace detail {
void eval(std::span<const Array* const> arrays);
}

/// Plans the arrays together and starts the work. Does not wait.
void eval(const std::vector<Array>& arrays);
template <std::same_as<Array>... As>
void eval(const Array& first, const As&... rest) {
  const std::array<const Array*, 1 + sizeof...(As)> arrays{&first, &rest...};
  detail::eval(arrays);
}

/// Waits for all started work, and starts none.
void synchronize();
/// Evaluates these, and waits for them alone.
void synchronize(const std::vector<Array>& arrays);
template <std::same_as<Array>... As>
void synchronize(const Array& first, const As&... rest) {
  synchronize(std::vector<Array>{first, rest...});
}

/// Plans and compiles, and runs nothing.
void prepare(const std::vector<Array>& arrays);

}  // namespace lazuli
#pragma GCC visibility pop
