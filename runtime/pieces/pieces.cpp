#include "runtime/pieces/pieces.hpp"

#include "graph/base/counted.hpp"
#include "graph/lazy/seam.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/files.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/pieces/pass.hpp"

namespace lazuli {
namespace runtime {
namespace {

using graph::Part;
using graph::TermId;
using Sink = std::function<void(const Part&, const Array&)>;

thread_local std::function<void(double)> report_progress;
constinit thread_local int open_evaluations = 0;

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

class Streamer {
 public:
  /// With a `sink`, the one root goes there, and is not held.
  explicit Streamer(const Arrays& roots, Sink sink = {})
      : device_(roots[0].device()),
        free_(graph::seam::free_bytes(device_)),
        subgraph_(graph::extract_lazy(roots)),
        program_(subgraph_.program),
        values_(subgraph_.captured),
        sink_(std::move(sink)) {
    narrow_files(program_);
    values_.resize(program_.terms.size());
    plan();
  }

  /// Whether work that has run out of memory should be tried in pieces. They would be smaller than
  /// a batch size that the caller has set.
  bool may_help() const {
    return !passes_.empty() && std::ranges::none_of(program_.terms, [](const graph::Term& term) {
      const auto* transform = std::get_if<graph::kind::Fft>(&term.operation.kind);
      return transform != nullptr && transform->batching.batch_size != 0;
    });
  }

  /// Lazy, but with all reading done.
  Arrays run() {
    const graph::Counted open(open_evaluations);
    if (blamed_ != graph::none && !fits_) refuse_whole();
    std::multimap<int, TermId> by_level;
    for (const auto& [id, level] : levels()) by_level.emplace(level, id);
    for (auto next = by_level.begin(); next != by_level.end();) {
      std::map<std::int64_t, std::vector<Pass>> by_extent;
      std::vector<TermId> others;
      for (const int level = next->first; next != by_level.end() && next->first == level; ++next) {
        const auto pass = passes_.find(next->second);
        pass == passes_.end() ? others.push_back(next->second)
                              : by_extent[pass->second.range.size()].push_back(pass->second);
      }
      for (const auto& [extent, together] : by_extent) run_passes(together);
      for (const TermId id : others) make_whole(id);
    }
    Arrays results;
    for (const graph::Output& output : program_.outputs) results.push_back(values_[output.term]);
    values_.clear();
    return results;
  }

  /// Whether the root has gone to the sink.
  bool sinks() const { return sink_ && passes_.contains(root()) && !passes_.at(root()).across; }

  [[noreturn]] void refuse_whole() const {
    const graph::Operation& operation = program_[blamed_].operation;
    throw OutOfMemory(graph::text(
        operation.name().empty() ? operation.tag() : operation.name(), ": ", operation.dtype, " ",
        operation.shape,
        " cannot be computed a piece at a time, and it or its input does not fit in the ",
        graph::byte_size(free_), " that are free on ", device_.name()));
  }
  bool has_uncut_work() const { return blamed_ != graph::none; }

 private:
  TermId root() const { return program_.outputs[0].term; }
  bool is_given(TermId id) const { return id < std::ssize(subgraph_.captured); }
  bool is_file(TermId id) const { return program_[id].operation.is<graph::kind::File>(); }
  std::size_t bytes(TermId id) const { return graph::byte_count(program_[id].operation); }
  bool is_large(TermId id) const {
    return !is_given(id) && bytes(id) > std::min(free_ / graph::tuning::large_share,
                                                 graph::tuning::least_large_bytes);
  }
  std::size_t budget() const {
    return std::min(graph::seam::free_bytes(device_) / 2, graph::tuning::most_piece_bytes);
  }

  /// Works out which terms are held whole, and which of those take a pass.
  void plan() {
    std::set<TermId> outputs;
    for (const graph::Output& output : program_.outputs) needs_[*outputs.insert(output.term).first];
    for (auto& [id, needs] : needs_) {
      const graph::Term& term = program_[id];
      const bool is_output = outputs.contains(id);
      // Other large values stay lazy, and may yet be fused away.
      const bool is_held = is_output || is_file(id) || !is_large(id) ||
                           term.operation.reuse() >= graph::Reuse::costly;
      const bool is_heavy = is_large(id) || std::ranges::any_of(term.inputs, [this](TermId input) {
                              return is_large(input);
                            });
      if (!is_held || !is_heavy || !choose_pass(id, needs)) needs = term.inputs;
      if (is_held && is_heavy && !passes_.contains(id)) blamed_ = id;
      if (is_held && !is_given(id) && bytes(id) > free_ && !(id == root() && sinks())) {
        fits_ = false;
        if (is_output && blamed_ == graph::none) refuse_result(id);
      }
      for (const TermId need : needs) needs_[need];
    }
  }

  [[noreturn]] void refuse_result(TermId id) const {
    throw OutOfMemory(graph::text("a result of ", program_.dtype(id), " ", program_.shape(id),
                                  " takes ", graph::byte_size(bytes(id)), ", and only ",
                                  graph::byte_size(free_), " are free on ", device_.name(),
                                  "; save_npy would write it a piece at a time"));
  }

  /// Takes the way that holds least whole, and of those the one that reads best.
  bool choose_pass(TermId id, std::vector<TermId>& needs) {
    std::vector<Pass> ways;
    const Shape& shape = program_.shape(id);
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] > 1) ways.push_back({id, {axis, 0, shape[axis]}});
    }
    for (const graph::Across& across : graph::ways_across(program_, program_[id]))
      ways.push_back({id, across.range, across});
    PieceMaker maker(program_, values_, device_);
    std::optional<std::tuple<bool, std::size_t, double>> best;
    for (const Pass& pass : ways) {
      std::vector<TermId> whole;
      std::size_t held = 0;
      for (const auto& [edge, parts] : maker.needs(pass).edges) {
        if (!is_file(edge)) whole.push_back(edge);
        if (is_large(edge) && (!is_file(edge) || parts[0].is_whole())) held += bytes(edge);
      }
      if (std::ranges::count(whole, id) > 0 || held > free_ / 2) continue;
      const PieceMaker::Pieces pieces = maker.fit({&pass, 1}, budget());
      const std::tuple cost(pieces.bytes > budget(), held, pieces.reads);
      if (pieces.bytes > free_ || (best && *best <= cost)) continue;
      best = cost;
      passes_.insert_or_assign(id, pass);
      needs = std::move(whole);
    }
    return best.has_value();
  }

  /// The passes that must come before each term that is held whole.
  std::map<TermId, int> levels() const {
    std::map<TermId, int> all;
    for (auto entry = needs_.rbegin(); entry != needs_.rend(); ++entry) {
      int level = 0;
      for (const TermId need : entry->second) level = std::max(level, all.at(need));
      all[entry->first] = level + (passes_.contains(entry->first) ? 1 : 0);
    }
    return all;
  }

  void make_whole(TermId id) {
    const graph::Term& term = program_[id];
    if (is_given(id) || values_[id].size() != 0) return;
    if (is_file(id)) {
      const Source& source = source_of(values_[term.inputs[0]]);
      values_[id] = Loader(device_).load(source, {source.shape, term.values, term.operation.shape});
      return;
    }
    Arrays results = graph::remake(term, graph::inputs_of(term, values_), device_);
    std::ranges::move(results, values_.begin() + id - graph::result_index(term));
    // Arrays that are held would be stored.
    for (const TermId input : term.inputs) {
      if (!is_given(input) && last_reader(input) == id) values_[input] = Array();
    }
  }

  /// Of a value that only one term needs, that term.
  TermId last_reader(TermId id) {
    if (readers_.empty()) {
      for (const auto& [reader, needs] : needs_) {
        for (const TermId need : needs) readers_[need].insert(reader);
      }
      for (const graph::Output& output : program_.outputs)
        readers_[output.term].insert(graph::none);
    }
    return readers_[id].size() == 1 ? *readers_[id].begin() : graph::none;
  }

  void prepare(const Pass& pass) {
    Arrays small;
    for (const TermId need : needs_.at(pass.term)) {
      const bool is_free = program_[need].inputs.empty() && program_[need].size() == 1;
      if (!is_large(need) && !is_free) small.push_back(values_[need]);
    }
    if (!pass.across && !(pass.term == root() && sinks()))
      small.push_back(values_[pass.term] = graph::blank(program_.shape(pass.term),
                                                        program_.dtype(pass.term), device_));
    eval(small);
  }

  void run_passes(const std::vector<Pass>& passes) {
    for (const Pass& pass : passes) prepare(pass);
    PieceMaker maker(program_, values_, device_);
    maker.budget = budget();
    const std::int64_t extent = passes[0].range.size();
    std::int64_t length = maker.fit(passes, maker.budget).length;
    std::vector<Arrays> results(passes.size());
    for (std::int64_t begin = 0; begin < extent;) {
      const std::int64_t end = std::min(begin + length, extent);
      try {
        maker.run(passes, begin, end, results);
      } catch (const OutOfMemory&) {
        if (length == 1) throw;
        length = (length + 1) / 2;
        maker.budget /= 2;
        continue;
      }
      for (std::size_t i = 0; i < passes.size(); ++i) {
        if (!passes[i].across)
          deliver(passes[i].term, {passes[i].range.axis, begin, end},
                  std::exchange(results[i], {})[0]);
      }
      begin = end;
      const double share = static_cast<double>(end) / static_cast<double>(extent);
      if (report_progress)
        report_progress((passes_done_ + share * static_cast<double>(passes.size())) /
                        static_cast<double>(passes_.size()));
    }
    passes_done_ += static_cast<double>(passes.size());
    for (std::size_t i = 0; i < passes.size(); ++i) {
      if (passes[i].across)
        values_[passes[i].term] = graph::finished(program_[passes[i].term], results[i]);
    }
    if (waiting_) sink_(waiting_->first, waiting_->second);
    waiting_.reset();
  }

  void deliver(TermId id, const Part& part, const Array& piece) {
    if (id == root() && sinks()) {
      if (waiting_) sink_(waiting_->first, waiting_->second);
      waiting_.emplace(part, piece);
      return;
    }
    graph::PerAxis start{}, step;
    step.fill(1);
    start[part.axis] = part.begin;
    graph::rebind(values_[id], graph::update(values_[id], piece, start, step));
    eval(values_[id]);
  }

  Device device_;
  std::size_t free_;
  graph::Subgraph subgraph_;
  graph::Program& program_;
  Arrays values_;  // of the terms that are held whole
  Sink sink_;
  std::map<TermId, std::vector<TermId>, std::greater<>> needs_;  // of each of those
  std::map<TermId, std::set<TermId>> readers_;
  std::map<TermId, Pass> passes_;
  TermId blamed_ = graph::none;  // the first that would need a pass, and has none
  bool fits_ = true;
  double passes_done_ = 0;
  std::optional<std::pair<Part, Array>> waiting_;
};

/// Evaluates what is left to do once the passes have run.
Arrays finish(Streamer& streamer) {
  Arrays results = streamer.run();
  const graph::Counted open(open_evaluations);
  try {
    eval(results);
  } catch (const OutOfMemory&) {
    if (streamer.has_uncut_work()) streamer.refuse_whole();
    throw;
  }
  return results;
}

}  // namespace

bool is_in_pieces() { return open_evaluations > 0; }

bool evaluate_in_pieces(std::span<graph::Node* const> roots, bool reads_files) {
  Arrays arrays;
  for (graph::Node* root : roots) arrays.push_back(detail::Access::share(root));
  Streamer streamer(arrays);
  if (!reads_files && !streamer.may_help()) return false;
  const Arrays results = finish(streamer);

  Arrays former_inputs;  // released after the lock
  const std::scoped_lock lock(context_of(roots[0]->device).evaluation);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    if (roots[i]->is_evaluated()) continue;
    former_inputs.reserve(former_inputs.size() + roots[i]->inputs.size());
    for (graph::Node* input : roots[i]->inputs) former_inputs.push_back(detail::Access::own(input));
    graph::fill(*roots[i], graph::node_of(results[i])->memory);
  }
  return true;
}

void for_each_piece(const Array& x, const Sink& take) {
  const graph::Node& node = *graph::node_of(x);
  const std::size_t bytes = graph::byte_count(node.operation),
                    free = graph::seam::free_bytes(x.device());
  const std::size_t most = node.reads_file ? std::min(free / graph::tuning::large_share,
                                                      graph::tuning::least_large_bytes)
                                           : free / 2;
  if (x.is_evaluated() || node.is_open() || bytes <= most) {
    eval(x);
    return take({}, x);
  }
  Streamer streamer({x}, take);
  const Array whole = finish(streamer)[0];
  if (!streamer.sinks()) take({}, whole);
}

}  // namespace runtime

ProgressScope::ProgressScope(std::function<void(double)> report)
    : outer_(std::exchange(runtime::report_progress, std::move(report))) {}

ProgressScope::~ProgressScope() { runtime::report_progress = std::move(outer_); }

}  // namespace lazuli
