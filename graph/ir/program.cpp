#include "graph/ir/program.hpp"

#include <algorithm>

#include "graph/ir/key.hpp"

namespace lazuli::graph {
namespace {

std::string marks_of(const Term& term) {
  std::string words;
  for (const auto& [mark, word] : {std::pair{requested, "requested"},
                                   {kept, "kept"},
                                   {external, "external"},
                                   {donatable, "donatable"},
                                   {aligned, "aligned"},
                                   {cut, "cut"}}) {
    if (term.has(mark)) words += text("; ", word);
  }
  return term.same_as == none ? words : text(words, "; same as %", term.same_as);
}

/// Whether a term has the inputs that its way of fusing takes for granted.
template <class AnyProgram>
bool has_fitting_inputs(const AnyProgram& program, const Term& term) {
  const Operation& own = term.operation;
  const Operation* only = term.inputs.size() == 1 ? &program[term.inputs[0]].operation : nullptr;
  const auto has_own_rank = [&](TermId id) { return program[id].operation.rank() == own.rank(); };
  switch (own.fusion()) {
    case Fusion::memory:
    case Fusion::source:
      return term.inputs.empty();
    case Fusion::view:
      return only != nullptr && only->dtype == own.dtype;
    case Fusion::reshape:
      return only != nullptr && only->dtype == own.dtype && byte_count(*only) == byte_count(own);
    case Fusion::alias:
      return only != nullptr && byte_count(*only) == byte_count(own);
    case Fusion::phase:
      return !term.inputs.empty() && std::ranges::all_of(term.inputs, has_own_rank) &&
             (only != nullptr || !own.is_phase(Phase::Row::reduced)) && own.phase().axes != 0 &&
             own.phase().axes >> own.rank() == 0;
    case Fusion::pointwise:
    case Fusion::block_read:
    case Fusion::combining_store:
    case Fusion::hand_written:
      return !term.inputs.empty();
    case Fusion::library:
    case Fusion::decomposed:
      return true;
  }
  LAZULI_UNREACHABLE();
}

template <class AnyProgram>
void verify_terms(const AnyProgram& program) {
  for (TermId id = 0; id < program.size(); ++id) {
    const Term& term = program[id];
    for (const TermId input : term.inputs)
      LAZULI_CHECK(input >= 0 && input < id, to_string(id, term), " does not follow its inputs");
    LAZULI_CHECK(term.size() > 0, to_string(id, term), " has no elements");
    LAZULI_CHECK(has_fitting_inputs(program, term), to_string(id, term),
                 " does not fit its inputs");
    if (term.same_as == none) continue;
    LAZULI_CHECK(term.same_as < id && program[term.same_as].operation == term.operation,
                 to_string(id, term), " cannot be the same as %", term.same_as);
  }
  for (const Output& output : program.outputs) {
    LAZULI_CHECK(
        output.term >= 0 && output.term < program.size() && program[output.term].is_output(), "%",
        output.term, " is not marked as an output");
  }
}

}  // namespace

std::string_view words_for(Reason reason) {
  switch (reason) {
    case Reason::not_stored:
    case Reason::input:
      return "";
    case Reason::requested:
      return "asked for";
    case Reason::held:
      return "an array still holds it";
    case Reason::library_input:
      return "feeds a library call";
    case Reason::library_result:
      return "comes from a library call";
    case Reason::sort_input:
      return "feeds a sort of stored rows";
    case Reason::sort_result:
      return "comes from a sort of stored rows";
    case Reason::reinterpreted:
      return "is viewed as another type";
    case Reason::patched:
      return "is part of an update in place";
    case Reason::outside_row:
      return "is read outside its row";
    case Reason::recomputed:
      return "would cost more to recompute";
    case Reason::kernel_full:
    case Reason::end_of_segment:
      return "the next kernel is full";
    case Reason::transform_step:
      return "ends a step of a transform";
    case Reason::unfused:
      return "fusion is off";
  }
  LAZULI_UNREACHABLE();
}

std::string to_string(TermId id, const Term& term) {
  std::string line = text('%', id, " = ", to_string(term.operation));
  for (const TermId input : term.inputs) line += text(" %", input);
  return text(line, " : ", term.operation.dtype, ' ', term.operation.shape);
}

std::string to_string(const Program& program) {
  std::string listing;
  for (TermId id = 0; id < program.size(); ++id)
    listing += text(to_string(id, program[id]), marks_of(program[id]), '\n');
  return listing;
}

std::string to_string(const RoutedProgram& program) {
  std::string listing;
  for (TermId id = 0; id < program.size(); ++id) {
    const RoutedTerm& term = program[id];
    const std::string_view reason = words_for(term.reason);
    listing += text(to_string(id, term), term.route.empty() ? "" : "; ", term.route,
                    reason.empty() ? "" : "; stored: ", reason, '\n');
  }
  return listing;
}

void verify(const Program& program) { verify_terms(program); }

void verify(const RoutedProgram& program) {
  verify_terms(program);
  for (TermId id = 0; id < program.size(); ++id) {
    const RoutedTerm& term = program[id];
    const Operation& operation = term.operation;
    LAZULI_CHECK(operation.fusion() != Fusion::decomposed, to_string(id, term), " has no route");
    LAZULI_CHECK(term.is_stored() || !term.is_output(), to_string(id, term), " is not stored");
    if (term.is_phase() && !operation.is_phase(Phase::Row::reduced)) {
      LAZULI_CHECK(std::has_single_bit(operation.phase().axes), to_string(id, term),
                   " runs along several axes");
    }
    if (operation.fusion() != Fusion::block_read) continue;
    for (const TermId input : term.inputs)
      LAZULI_CHECK(program[input].is_stored(), to_string(id, term), " needs stored inputs");
  }
}

}  // namespace lazuli::graph
