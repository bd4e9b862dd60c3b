// What a node or a term computes, as plain data: a kind from graph/kinds, and its result's type.
// This is all that a plan may depend on. Numbers that may change under one plan are in `Values`.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <variant>

#include "graph/base/check.hpp"
#include "graph/kinds/fft.hpp"
#include "graph/kinds/gather.hpp"
#include "graph/kinds/gemm.hpp"
#include "graph/kinds/loop.hpp"
#include "graph/kinds/map.hpp"
#include "graph/kinds/random.hpp"
#include "graph/kinds/recurrence.hpp"
#include "graph/kinds/reduce.hpp"
#include "graph/kinds/result.hpp"
#include "graph/kinds/scan.hpp"
#include "graph/kinds/scatter.hpp"
#include "graph/kinds/solve.hpp"
#include "graph/kinds/solver.hpp"
#include "graph/kinds/sort.hpp"
#include "graph/kinds/sources.hpp"
#include "graph/kinds/update.hpp"
#include "graph/kinds/user_map.hpp"
#include "graph/kinds/views.hpp"

namespace lazuli::graph {

template <IsKind... K>
struct KindList {
  using Variant = std::variant<K...>;
  static constexpr std::array<Traits, sizeof...(K)> traits{K::traits...};
};

// clang-format off
using Kinds = KindList<
    // Made by the public functions.
    kind::Buffer, kind::Scalar, kind::Iota, kind::Map, kind::Strided, kind::Reshape, kind::Bitcast,
    kind::Extend, kind::Gather, kind::Update, kind::Blank, kind::Reduce, kind::Scan, kind::Fft,
    kind::Gemm, kind::Random, kind::Solve, kind::Solver, kind::Result,
    kind::UserMap, kind::Placeholder, kind::Loop, kind::RandomInLoop,
    kind::Sort, kind::Scatter, kind::Recurrence, kind::File,
    // Made only by routes.
    kind::RadixSort, kind::ScatterStore,
    kind::Patch, kind::Fold, kind::LibraryFft, kind::LibraryRandom,
    kind::NormalsFromWords, kind::Eliminate>;
// clang-format on
using Kind = Kinds::Variant;

struct Operation {
  /// A template, so that the kind is built in place and the rest of the variant is never written.
  template <std::convertible_to<Kind> K>
  Operation(const K& what, DType its_dtype, const Shape& its_shape, std::uint8_t its_flags = 0)
      : kind(what), dtype(its_dtype), flags(its_flags), shape(its_shape) {}

  Kind kind;
  DType dtype;
  std::uint8_t flags;  ///< a set of `Flag`
  Shape shape;

  template <IsKind K>
  bool is() const {
    return std::holds_alternative<K>(kind);
  }
  template <IsKind K>
  const K& as() const {
    return std::get<K>(kind);
  }
  int rank() const { return static_cast<int>(shape.size()); }
  bool has(Flag flag) const { return (flags & flag) != 0; }

  // The kind's answers, which graph/kinds/kind.hpp explains.
  Fusion fusion() const { return Kinds::traits[kind.index()].fusion; }
  Reuse reuse() const { return Kinds::traits[kind.index()].reuse; }
  std::string_view tag() const { return Kinds::traits[kind.index()].tag; }
  std::string name() const;
  bool has_values() const;
  bool updates_base() const;
  /// Only for kinds that a kernel computes.
  Cost cost() const;
  /// Only for `Fusion::phase`.
  Phase phase() const;

  bool is_phase(Phase::Row row) const { return fusion() == Fusion::phase && phase().row == row; }
  /// Whether its memory, once it is stored, is its input's.
  bool shares_memory() const { return fusion() == Fusion::reshape || fusion() == Fusion::alias; }
  bool is_view() const { return fusion() == Fusion::view || shares_memory(); }
};

/// Such as "reduce[sum, axes 1]": the kind's tag and every field.
std::string to_string(const Operation& operation);

inline std::size_t byte_count(const Operation& operation) {
  return static_cast<std::size_t>(element_count(operation.shape)) * itemsize(operation.dtype);
}

/// Puts a question that only some kinds can answer, as in
/// `ask<Cost>(operation, [](const HasCost auto& kind) { return kind.cost(); })`. `IsKind` has made
/// sure that a kind answers all that its `fusion` calls for, so only a wrong question can fail.
template <class Answer, class Question>
Answer ask(const Operation& operation, Question question) {
  const auto put = [&question](const auto& kind) -> Answer {
    if constexpr (std::invocable<Question, decltype(kind)>) {
      return question(kind);
    } else {
      LAZULI_UNREACHABLE();
    }
  };
  return std::visit(put, operation.kind);
}

}  // namespace lazuli::graph
