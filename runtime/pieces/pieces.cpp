#include "runtime/pieces/pieces.hpp"

#include "graph/base/counted.hpp"
#include "graph/lazy/seam.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/files.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/pieces/pass_plan.hpp"

namespace lazuli {
namespace runtime {
namespace {

using graph::Part;
using graph::TermId;
using Sink = std::function<void(const Part&, const Array&)>;

thread_local std::function<void(double)> report_progress;
constinit thread_local int open_evaluations = 0;

class Streamer {
 public:
  /// With a `sink`, the one root goes there, and is not held.
  explicit Streamer(const Arrays& roots, Sink sink = {})
      : plan(roots, static_cast<bool>(sink)),
        device_(roots[0].device()),
        program_(plan.program()),
        values_(plan.inputs()),
        sink_(std::move(sink)) {}

  const PassPlan plan;

  /// Lazy, but with all reading done.
  Arrays run() {
    const graph::Counted open(open_evaluations);
    if (!plan.fits()) plan.refuse_uncut_work();
    std::multimap<int, TermId> by_level;
    for (const auto& [id, level] : plan.levels()) by_level.emplace(level, id);
    for (auto next = by_level.begin(); next != by_level.end();) {
      std::map<std::pair<std::int64_t, bool>, std::vector<Pass>> alike;
      std::vector<TermId> others;
      for (const int level = next->first; next != by_level.end() && next->first == level; ++next) {
        const auto found = plan.passes.find(next->second);
        if (found == plan.passes.end()) {
          others.push_back(next->second);
          continue;
        }
        const Pass& pass = found->second;
        alike[{pass.range.size(), pass.cuts_rows}].push_back(pass);
      }
      for (const auto& [way, together] : alike) run_passes(together);
      for (const TermId id : others) make_whole(id);
    }
    Arrays results;
    for (const graph::Output& output : program_.outputs) results.push_back(values_[output.term]);
    values_.clear();
    return results;
  }

 private:
  void make_whole(TermId id) {
    const graph::Term& term = program_[id];
    if (plan.is_given(id) || values_[id].size() != 0) return;
    if (plan.is_file(id)) {
      const Source& source = source_of(values_[term.inputs[0]]);
      values_[id] = Loader(device_).load(source, {source.shape, term.values, term.operation.shape});
      return;
    }
    Arrays results = graph::remake(term, graph::inputs_of(term, values_), device_);
    std::ranges::move(results, values_.begin() + id - graph::result_index(term));
    // Arrays that are held would be stored.
    for (const TermId input : term.inputs) {
      if (!plan.is_given(input) && plan.only_reader(input) == id) values_[input] = Array();
    }
  }

  void prepare(const Pass& pass) {
    Arrays small;
    for (const TermId need : plan.needs.at(pass.term)) {
      const bool is_free = program_[need].inputs.empty() && program_[need].size() == 1;
      if (!plan.is_large(need) && !is_free) small.push_back(values_[need]);
    }
    if (!pass.across && !plan.is_sunk(pass.term))
      small.push_back(values_[pass.term] = graph::blank(program_.shape(pass.term),
                                                        program_.dtype(pass.term), device_));
    eval(small);
  }

  void run_passes(const std::vector<Pass>& passes) {
    for (const Pass& pass : passes) prepare(pass);
    PieceMaker maker(program_, values_, device_);
    maker.budget = piece_budget(device_);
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
                        static_cast<double>(plan.passes.size()));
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
    if (plan.is_sunk(id)) {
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
  const graph::Program& program_;
  Arrays values_;  // of the terms that are held whole
  Sink sink_;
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
    streamer.plan.refuse_uncut_work();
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
  if (!reads_files && !streamer.plan.may_help()) return false;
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
  const std::size_t most = node.reads_file ? large_bytes(free) : free / 2;
  if (x.is_evaluated() || node.is_open() || bytes <= most) {
    eval(x);
    return take({}, x);
  }
  Streamer streamer({x}, take);
  const Array whole = finish(streamer)[0];
  if (!streamer.plan.is_sunk(streamer.plan.program().outputs[0].term)) take({}, whole);
}

}  // namespace runtime

ProgressScope::ProgressScope(std::function<void(double)> report)
    : outer_(std::exchange(runtime::report_progress, std::move(report))) {}

ProgressScope::~ProgressScope() { runtime::report_progress = std::move(outer_); }

}  // namespace lazuli
