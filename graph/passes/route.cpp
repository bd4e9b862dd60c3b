#include "graph/passes/route.hpp"

#include <algorithm>

#include "graph/base/dump.hpp"
#include "graph/plan/estimates.hpp"

namespace lazuli::graph {
namespace {

/// The reason, for an operation that exists only in memory.
Reason forced_reason(const Operation& operation) {
  switch (operation.fusion()) {
    case Fusion::library:
      return Reason::library_result;
    case Fusion::hand_written:
      return Reason::sort_result;
    case Fusion::alias:
      return Reason::reinterpreted;
    case Fusion::combining_store:
      return operation.updates_base() ? Reason::patched : Reason::outside_row;
    case Fusion::memory:
    case Fusion::source:
    case Fusion::view:
    case Fusion::reshape:
    case Fusion::pointwise:
    case Fusion::block_read:
    case Fusion::phase:
    case Fusion::decomposed:
      return Reason::not_stored;
  }
  LAZULI_UNREACHABLE();
}

}  // namespace

RoutedProgram route(const Program& program, const Target& target, int scratch_halvings) {
  return checked("route", Router(program, target, scratch_halvings).run());
}

Router::Router(const Program& program, const Target& its_target, int halvings)
    : written(program),
      target(its_target),
      scratch_halvings(halvings),
      readers_(program.terms.size()) {
  for (TermId reader = 0; reader < written.size(); ++reader) {
    for (const TermId source : written[reader].inputs) readers_[source].push_back(reader);
  }
}

RoutedProgram Router::run() {
  for (id_ = 0; id_ < written.size(); ++id_) {
    const Term& term = written[id_];
    const TermId first_new = routed_.size();
    TermId last = std::visit([this](const IsKind auto& kind) { return kind.route(*this); },
                             term.operation.kind);
    if (term.is_output()) {
      // The route may have come to nothing, and an output needs a term of its own to mark.
      if (last < first_new) last = term_of(copied(array_of(last)));
      routed_[last].marks = term.marks;
      routed_[last].reason = term.has(requested) ? Reason::requested : Reason::held;
    }
    if (term.has(cut)) store(last, Reason::transform_step);
    moved_.push_back(last);
  }
  for (const Output& output : written.outputs)
    routed_.outputs.push_back({output.entry, moved_[output.term]});
  return std::move(routed_);
}

const std::vector<bool>& Router::analysis(Analysis analyse) {
  const auto [entry, is_new] = analyses_.try_emplace(analyse);
  if (is_new) entry->second = analyse(written);
  return entry->second;
}

TermId Router::append(Term term, std::string_view why) {
  const Reason reason = forced_reason(term.operation);
  RoutedTerm routed{std::move(term), why, reason};
  estimate(routed, routed_, target);
  routed_.terms.push_back(std::move(routed));
  return routed_.size() - 1;
}

TermId keep(Router& router, std::string_view why) {
  return router.keep_as(router.written[router.id()].operation.kind, why);
}

TermId Router::keep_as(const Kind& kind, std::string_view why) {
  Term term = written[id_];
  term.operation.kind = kind;
  for (TermId& source : term.inputs) source = moved_[source];
  return append(std::move(term), why);
}

TermId Router::term_of(const Array& x) {
  return trace_.term_of(x, [this](Term term) {
    // The steps of one operation fuse with each other, whatever the options say.
    term.operation.flags = may_fuse;
    return append(std::move(term), {});
  });
}

Array Router::add(const Kind& kind, DType dtype, const Shape& shape,
                  std::initializer_list<Array> inputs, std::string_view why) {
  const Term& current = written[id_];
  Term term{.operation = {kind, dtype, shape, current.operation.flags},
            .origin = current.origin,
            .values = current.values};
  for (const Array& x : inputs) term.inputs.push_back(term_of(x));
  return array_of(append(std::move(term), why));
}

Shape reordered(const Shape& shape, std::span<const int> order) {
  Shape result;
  for (const int axis : order) result.push_back(shape[axis]);
  return result;
}

Array reordered(const Array& x, std::span<const int> order) {
  std::vector<int> moving(order.begin(), order.end());
  std::erase_if(moving, [&](int axis) { return x.shape(axis) == 1; });
  return std::is_sorted(moving.begin(), moving.end()) ? reshaped(x, reordered(x.shape(), order))
                                                      : permuted(x, order);
}

Array restored(const Array& x, std::span<const int> order) {
  std::vector<int> inverse(order.size());
  for (int axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return reordered(x, inverse);
}

}  // namespace lazuli::graph
