#include "runtime/pieces/pass_plan.hpp"

#include "lazuli/errors.hpp"

namespace lazuli::runtime {
namespace {

using graph::Part;
using graph::TermId;

/// Makes a view of a file read only the box that it reaches, as one channel of many.
void narrow_files(graph::Program& program) {
  graph::Program narrowed;
  std::vector<TermId> moved;
  for (graph::Term term : program.terms) {
    for (TermId& input : term.inputs) input = moved[input];
    const auto* view = std::get_if<graph::kind::Strided>(&term.operation.kind);
    if (view != nullptr && narrowed[term.inputs[0]].operation.is<graph::kind::File>()) {
      graph::Term file = narrowed[term.inputs[0]];
      for (int axis = 0; axis < file.operation.rank(); ++axis) {
        const Part read = view->reach(term.operation.shape, term.values, axis);
        // Views that differ by a few elements, as a stencil's do, had better share one read.
        if (2 * read.size() > file.operation.shape[axis]) continue;
        file.operation.shape.set(axis, read.size());
        file.values[axis] += read.begin;
        term.values[axis] -= read.begin;
      }
      if (file.size() < narrowed[term.inputs[0]].size()) {
        term.inputs[0] = narrowed.size();
        narrowed.terms.push_back(std::move(file));
      }
    }
    moved.push_back(narrowed.size());
    narrowed.terms.push_back(std::move(term));
  }
  for (const auto& [entry, term] : program.outputs)
    narrowed.outputs.push_back({entry, moved[term]});
  program = std::move(narrowed);
}

}  // namespace

PassPlan::PassPlan(const Arrays& roots, bool has_sink)
    : device_(roots[0].device()),
      free_(graph::seam::free_bytes(device_)),
      has_sink_(has_sink),
      subgraph_(graph::extract_lazy(roots)) {
  narrow_files(subgraph_.program);
  subgraph_.captured.resize(program().terms.size());
  for (const graph::Output& output : program().outputs) {
    needs[output.term];
    readers_[output.term].insert(graph::none);
  }
  for (const auto& [id, own] : needs) {
    plan(id, readers_[id].contains(graph::none));
    for (const TermId need : own) {
      needs[need];
      readers_[need].insert(id);
    }
  }
}

void PassPlan::plan(TermId id, bool is_output) {
  const graph::Term& term = program()[id];
  // Other large values stay lazy, and may yet be fused away.
  const bool is_held = is_output || graph::kind::Random::is_drawn_whole(term.operation) ||
                       is_file(id) || !is_large(id) ||
                       term.operation.reuse() >= graph::Reuse::costly;
  const bool is_heavy = is_large(id) || std::ranges::any_of(term.inputs, [this](TermId input) {
                          return is_large(input);
                        });
  if (!is_held || !is_heavy || !choose_pass(id)) {
    needs[id] = term.inputs;
    if (is_held && is_heavy && (blamed_ == graph::none || !is_file(id))) blamed_ = id;
  }
  if (!is_held || is_given(id) || bytes(id) <= free_ || is_sunk(id)) return;
  fits_ = false;
  if (!is_output || blamed_ != graph::none) return;
  throw OutOfMemory(graph::text("a result of ", term.operation.dtype, " ", term.operation.shape,
                                " takes ", graph::byte_size(bytes(id)), ", and only ",
                                graph::byte_size(free_), " are free on ", device_.name(),
                                "; save_npy would write it a piece at a time"));
}

/// Takes the way that holds least whole, and of those the one that reads best.
bool PassPlan::choose_pass(TermId id) {
  std::vector<Pass> ways;
  const Shape& shape = program().shape(id);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) ways.push_back({id, {axis, 0, shape[axis]}});
  }
  for (const graph::Across& across : graph::ways_across(program(), program()[id]))
    ways.push_back({id, across.range, across});
  for (std::size_t i = 0, count = ways.size(); i < count; ++i) {
    ways.push_back(ways[i]);
    ways.back().cuts_rows = true;
  }
  PieceMaker maker(program(), inputs(), device_);
  std::optional<std::tuple<bool, std::size_t, double>> best;
  for (const Pass& pass : ways) {
    std::vector<TermId> whole;
    std::size_t held = 0;
    for (const auto& [edge, parts] : maker.needs(pass).edges) {
      if (!is_file(edge)) whole.push_back(edge);
      if (is_large(edge) && (!is_file(edge) || parts[0].is_whole())) held += bytes(edge);
    }
    if (std::ranges::count(whole, id) > 0 || held > free_ / 2) continue;
    const PieceMaker::Pieces pieces = maker.fit({&pass, 1}, piece_budget(device_));
    const std::tuple cost(pieces.bytes > piece_budget(device_), held, pieces.reads);
    if (pieces.bytes > free_ || (best && *best <= cost)) continue;
    best = cost;
    passes.insert_or_assign(id, pass);
    needs[id] = std::move(whole);
  }
  return best.has_value();
}

std::map<TermId, int> PassPlan::levels() const {
  std::map<TermId, int> all;
  for (auto entry = needs.rbegin(); entry != needs.rend(); ++entry) {
    int level = 0;
    for (const TermId need : entry->second) level = std::max(level, all.at(need));
    all[entry->first] = level + (passes.contains(entry->first) ? 1 : 0);
  }
  return all;
}

bool PassPlan::is_sunk(TermId id) const {
  return has_sink_ && id == program().outputs[0].term && passes.contains(id) &&
         !passes.at(id).across;
}

TermId PassPlan::only_reader(TermId id) const {
  const std::set<TermId>& all = readers_.at(id);
  return all.size() == 1 ? *all.begin() : graph::none;
}

// Pieces would be smaller than a batch size that the caller has set.
bool PassPlan::may_help() const {
  return !passes.empty() && std::ranges::none_of(program().terms, [](const graph::Term& term) {
    const auto* transform = std::get_if<graph::kind::Fft>(&term.operation.kind);
    return transform != nullptr && transform->batching.batch_size != 0;
  });
}

void PassPlan::refuse_uncut_work() const {
  if (blamed_ == graph::none) return;
  const graph::Operation& operation = program()[blamed_].operation;
  throw OutOfMemory(
      graph::text(operation.name().empty() ? operation.tag() : operation.name(), ": ",
                  operation.dtype, " ", operation.shape,
                  " cannot be computed a piece at a time, and it or its input does not fit in the ",
                  graph::byte_size(free_), " that are free on ", device_.name()));
}

}  // namespace lazuli::runtime
