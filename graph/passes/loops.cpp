#include "graph/passes/loops.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "graph/lazy/trace.hpp"
#include "graph/ops/views.hpp"
#include "graph/passes/cse.hpp"

namespace lazuli::graph {
namespace {

std::int64_t level_of(const Term& placeholder) {
  return placeholder.operation.as<kind::Placeholder>().level;
}

/// For each term, whether a body takes it in: it depends on a placeholder that no loop beneath it
/// binds, or it costs nothing to make again, as a scalar does.
struct Belonging {
  std::vector<bool> is_open, is_free;

  explicit Belonging(const Program& program) {
    std::vector<std::int64_t> levels;
    for (const Term& term : program.terms) {
      const Operation& operation = term.operation;
      std::int64_t level = operation.is<kind::Placeholder>() ? level_of(term) : Node::closed;
      for (const TermId input : term.inputs) level = std::min(level, levels[input]);
      if (const auto* loop = std::get_if<kind::Loop>(&operation.kind);
          loop != nullptr && level >= level_of(program[term.inputs[loop->states]]))
        level = Node::closed;
      levels.push_back(level);
      is_open.push_back(level != Node::closed);
      const bool is_of_constants = operation.is<kind::Map>() && term.size() == 1 &&
                                   std::ranges::all_of(term.inputs, [this](TermId input) {
                                     return static_cast<bool>(is_free[input]);
                                   });
      // The turn of a loop round this one is captured, since an inner body has its own.
      is_free.push_back((operation.is<kind::Scalar>() && term.origin != turn_entry) ||
                        operation.is<kind::Iota>() || operation.is<kind::Blank>() ||
                        is_of_constants);
    }
  }

  /// A view goes in too, so that a broadcast is not stored.
  bool is_inside(const Program& program, TermId id) const {
    const Fusion fusion = program[id].operation.fusion();
    return is_open[id] || is_free[id] || fusion == Fusion::view || fusion == Fusion::reshape;
  }
};

/// The terms that a body's results need, in order, down to what it captures.
std::vector<TermId> terms_beneath(const Program& program, const Belonging& belonging,
                                  std::span<const TermId> results) {
  std::set<TermId> found(results.begin(), results.end());
  for (auto id = found.rbegin(); id != found.rend(); ++id) {
    if (belonging.is_inside(program, *id))
      found.insert(program[*id].inputs.begin(), program[*id].inputs.end());
  }
  return {found.begin(), found.end()};
}

void outline(Program& program, const Belonging& belonging, TermId id) {
  const std::vector<TermId> written = program[id].inputs;
  const auto states = static_cast<std::size_t>(program[id].operation.as<kind::Loop>().states);
  std::vector<TermId> inputs(written.begin(), written.begin() + static_cast<int>(states));
  const std::span<const TermId> results = std::span(written).subspan(2 * states + 1);

  Program body;
  std::map<TermId, TermId> moved;
  const auto add_source = [&](TermId term, const Kind& kind, int origin) {
    moved[term] = body.size();
    body.terms.push_back(
        {.operation = {kind, program.dtype(term), program.shape(term)}, .origin = origin});
  };
  for (std::size_t i = 0; i < states; ++i)
    add_source(written[states + i], kind::Buffer{}, static_cast<int>(i));
  add_source(written[2 * states], kind::Scalar{}, turn_entry);

  for (const TermId term : terms_beneath(program, belonging, results)) {
    if (moved.contains(term)) continue;
    if (!belonging.is_inside(program, term)) {
      add_source(term, kind::Buffer{}, static_cast<int>(inputs.size()));
      inputs.push_back(term);
      continue;
    }
    moved[term] = body.size();
    Term& copy = body.terms.emplace_back(program[term]);
    copy.marks = 0;
    for (TermId& input : copy.inputs) input = moved.at(input);
  }
  for (const TermId result : results)
    body.outputs.push_back({static_cast<int>(body.outputs.size()), moved.at(result)});
  program[id].inputs = std::move(inputs);
  program[id].body = std::make_shared<const Program>(std::move(body));
}

/// Makes an output `change(output)`, with these marks.
void set_output(Program& body, Output& output, std::uint8_t marks,
                const std::function<Array(const Array&)>& change) {
  Trace trace;
  const Array changed = change(trace.placeholder(output.term, body[output.term].operation));
  output.term = trace.term_of(changed, [&body](Term term) {
    term.operation.flags = may_fuse;
    body.terms.push_back(std::move(term));
    return body.size() - 1;
  });
  body[output.term].marks |= marks;
}

/// An external output shares its memory with nothing, not even with an equal value.
constexpr std::uint8_t own_memory = requested | external | aligned;

}  // namespace

std::vector<bool> open_terms(const Program& program) { return Belonging(program).is_open; }

Program outline_loops(Program program) {
  const auto is_loop = [](const Term& term) { return term.operation.is<kind::Loop>(); };
  if (std::ranges::none_of(program.terms, is_loop)) return program;
  const Belonging belonging(program);
  for (TermId id = 0; id < program.size(); ++id) {
    if (is_loop(program[id]) && !belonging.is_open[id]) outline(program, belonging, id);
  }
  return eliminate_common_subexpressions(std::move(program));
}

std::optional<Program> body_for_kernel(Program body, const kind::Loop& loop) {
  Shape shape;
  for (TermId state = 0; state < loop.states; ++state) {
    if (body[state].size() == 1) continue;
    if (element_count(shape) > 1 && body.shape(state) != shape) return {};
    shape = body.shape(state);
  }
  for (Output& output : body.outputs) {
    set_output(body, output, own_memory, [&shape](const Array& x) {
      return copied(x.size() == 1 ? broadcast(reshaped(x, {}), shape) : x);
    });
  }
  return body;
}

Program body_for_replay(Program body, const kind::Loop& loop) {
  for (Output& output : body.outputs) {
    const bool is_input = body[output.term].operation.is<kind::Buffer>();
    if (output.entry < loop.states) {
      set_output(body, output, requested, [&](const Array& x) { return is_input ? copied(x) : x; });
    } else {
      set_output(body, output, own_memory, [](const Array& x) {
        return copied(reduce(Combiner::max, x, static_cast<AxisMask>((1U << x.ndim()) - 1)));
      });
    }
  }
  return body;
}

std::optional<Program> repeated_stencil(const Program& body, const kind::Loop& loop, int turns,
                                        const Target& target) {
  const auto is_turn = [&body](TermId id) { return body[id].origin == turn_entry; };
  if (loop.stacked != 0 || loop.may_stop ||
      std::ranges::any_of(body.outputs, is_turn, &Output::term))
    return {};
  bool has_shift = false;
  for (const Term& term : body.terms) {
    if (std::ranges::any_of(term.inputs, is_turn) || term.operation.fusion() > Fusion::pointwise)
      return {};
    has_shift |= term.operation.is_view() && term.operation.has_values() && term.origin == none &&
                 2 * term.size() >= tuning::wavefront_elements_per_processor * target.processors;
  }
  if (!has_shift) return {};

  Program all = body;
  for (int turn = 1; turn < turns; ++turn) {
    std::vector<TermId> moved;
    for (const Output& output : all.outputs) moved.push_back(output.term);
    for (TermId id = std::ssize(moved); id < body.size(); ++id) {
      Term term = body[id];
      moved.push_back(term.inputs.empty() ? id : all.size());
      for (TermId& input : term.inputs) input = moved[input];
      term.same_as = none;
      if (!term.inputs.empty()) all.terms.push_back(std::move(term));
    }
    for (std::size_t i = 0; i < all.outputs.size(); ++i)
      all.outputs[i].term = moved[body.outputs[i].term];
  }
  return all;
}

}  // namespace lazuli::graph
