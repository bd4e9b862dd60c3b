// Routing chooses how each term is computed on the target, and spells that out in simpler terms, so
// that later passes need know nothing of transposed transforms or partial sums. cuFFT takes only
// trailing axes, so a transform of prime length down the middle axis of (4, 17, 8) becomes
//
//   %0 = buffer                         %0 = buffer
//   %1 = fft[fft, axes 1] %0     ->     %1 = view[(0, 2, 1), (1, 1, 1)] %0
//                                       %2 = library_fft[fft, axes 2] %1
//                                       %3 = view[(0, 2, 1), (1, 1, 1)] %2
//
// The rules are the `route` members of the kinds.
#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <vector>

#include "graph/ir/program.hpp"
#include "graph/lazy/trace.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"

namespace lazuli::graph {

/// `scratch_halvings` is as for `make_plan`.
RoutedProgram route(const Program& program, const Target& target, int scratch_halvings);

/// What a kind's `route` works with. It routes one term at a time, inputs first.
///
/// A route either keeps its term, or computes the same value from `operand(i)` with the functions
/// that users call, and returns `term_of` the result. The new terms are not routed again.
class Router {
 public:
  Router(const Program& program, const Target& its_target, int halvings);
  RoutedProgram run();

  const Program& written;
  const Target& target;
  const int scratch_halvings;

  // The current term, and its surroundings in `written`.
  TermId id() const { return id_; }
  DType dtype() const { return written.dtype(id_); }
  const Shape& shape() const { return written.shape(id_); }
  bool has(Flag flag) const { return written[id_].operation.has(flag); }
  bool is_output() const { return written[id_].is_output(); }
  const std::vector<TermId>& readers(TermId term) const { return readers_[term]; }
  const std::vector<std::vector<TermId>>& readers() const { return readers_; }
  /// A fact about each term of `written`, worked out once however many routes ask for it.
  using Analysis = std::vector<bool> (*)(const Program&);
  const std::vector<bool>& analysis(Analysis analyse);

  /// The terms so far. Adding one invalidates references to the others.
  const RoutedProgram& routed() const { return routed_; }
  /// Where an earlier term of `written` is in `routed`, and where an input of the current one is.
  TermId moved(TermId term) const { return moved_[term]; }
  TermId input(int i) const { return moved_[written[id_].inputs[i]]; }
  void store(TermId term, Reason reason) { routed_.store(term, reason); }

  /// Adds the current term as it is, but for its kind.
  TermId keep_as(const Kind& kind, std::string_view why = {});

  Array array_of(TermId term) { return trace_.placeholder(term, routed_[term].operation); }
  Array operand(int i) { return array_of(input(i)); }
  /// Adds the terms that compute an array, where they are not there already.
  TermId term_of(const Array& x);
  /// Adds a term of any kind, which has the options and `Values` of the current one.
  Array add(const Kind& kind, DType dtype, const Shape& shape, std::initializer_list<Array> inputs,
            std::string_view why = {});
  TermId append(Term term, std::string_view why);

 private:
  TermId id_ = 0;
  RoutedProgram routed_;
  std::vector<TermId> moved_;  // for each written term, the routed one with its value
  std::vector<std::vector<TermId>> readers_;
  std::map<Analysis, std::vector<bool>> analyses_;
  Trace trace_;
};

/// Axis `i` of the result is axis `order[i]` of `x`. Where only axes of extent 1 move, that is a
/// reshape, which needs no copy if it is stored.
Array reordered(const Array& x, std::span<const int> order);
Shape reordered(const Shape& shape, std::span<const int> order);
/// Undoes `reordered`.
Array restored(const Array& x, std::span<const int> order);

}  // namespace lazuli::graph
