// Visiting a variant with one lambda for each alternative. A missing one does not compile.
#pragma once

#include <utility>
#include <variant>

namespace lazuli::graph {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

/// `match(shape, [](const Circle& c) { ... }, [](const Square& s) { ... })`
template <class Variant, class... Cases>
decltype(auto) match(Variant&& variant, Cases... cases) {
  return std::visit(Overloaded<Cases...>{cases...}, std::forward<Variant>(variant));
}

}  // namespace lazuli::graph
