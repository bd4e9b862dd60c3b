// Running a function on arrays that are cut among ranks.
//
// The program is divided into stages. Each computes this rank's share of one term, from parts of
// earlier stages, which it fetches. A stage's result stays lazy until something must be sent. So
// where nothing is, the stages fuse as they would on one device.
#include <set>

#include "graph/ops/checks.hpp"
#include "graph/partition/carry.hpp"
#include "graph/partition/cutter.hpp"
#include "graph/partition/layout.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/ranks/exchange.hpp"

namespace lazuli {
namespace {

using graph::none;
using graph::Part;
using graph::TermId;
using runtime::Distributed;

class StageRunner final : public graph::Cutter {
 public:
  StageRunner(const graph::Layout& layout, runtime::Agreement& agreement, Device device,
              Report* report)
      : Cutter(layout.program, device),
        placements_(layout.placements),
        exchanger_(agreement, device, report),
        rank_(agreement.network.rank()),
        ranks_(agreement.network.size()) {
    choose_stages();
    for (TermId id = program_.size(); id-- > 0;) plan(id);
  }

  /// `axes` says along which axis each output is wanted.
  Arrays run(Arrays inputs, Arrays captured, const std::vector<int>& axes) {
    exchanger_.evaluate(inputs);
    std::ranges::move(captured, std::back_inserter(inputs));
    for (TermId id = 0; id < std::ssize(inputs); ++id) set(id, inputs[id]);
    inputs.clear();
    for (const auto& [id, stage] : stages_) {
      run_stage(id, stage);
      std::erase_if(values_,
                    [&, now = id](const auto& entry) { return last_read_[entry.first] <= now; });
    }
    Arrays results;
    for (const auto& [entry, id] : program_.outputs) {
      std::vector<std::vector<Part>> shares;
      for (int rank = 0; rank < ranks_; ++rank) shares.push_back({share(id, axes[entry], rank)});
      results.push_back(
          exchanger_.fetch(values_.at(id), shares, "a result is cut as its argument is")[0]);
    }
    values_.clear();
    exchanger_.evaluate(results);
    return results;
  }

 private:
  struct Stage {
    Needs needs;
    std::map<TermId, std::vector<std::vector<Part>>> wanted;  ///< of each edge, by rank
  };

  Part share(TermId id, int axis, int rank) const {
    return axis == none ? Part{}
                        : graph::share_of({axis, 0, program_.shape(id)[axis]}, rank, ranks_);
  }

  /// Cheap work is done in the stage that reads it, if there is just one.
  void choose_stages() {
    std::vector<std::set<TermId>> readers(program_.terms.size());
    is_stage_.resize(readers.size());
    for (const graph::Output& output : program_.outputs) {
      is_stage_[output.term] = true;
      last_read_[output.term] = program_.size();
    }
    for (TermId id = program_.size(); id-- > 0;) {
      const graph::Operation& operation = program_[id].operation;
      if (placements_[id].axis == none || operation.reuse() >= graph::Reuse::costly ||
          (readers[id].size() > 1 && !operation.is_view()))
        is_stage_[id] = true;
      if (is_stage_[id]) readers[id] = {id};
      for (const TermId input : program_[id].inputs)
        readers[input].insert(readers[id].begin(), readers[id].end());
    }
  }

  /// An exchange beneath a view moves no more than one above it, and often less.
  bool is_edge(TermId id, int axis) const override {
    return is_stage_[id] || (axis != placements_[id].axis && !program_[id].operation.is_view());
  }

  /// The results of one loop that are cut alike, or else the term alone.
  std::vector<TermId> group_of(TermId id) const {
    std::vector<TermId> group;
    const TermId first = id - graph::result_index(program_[id]);
    const auto lane = [this](TermId term) {
      return placements_[term].axis == none
                 ? 0
                 : program_[term].operation.rank() - placements_[term].axis;
    };
    for (TermId other = first; other < first + graph::result_count(program_[id]); ++other) {
      if (lane(other) == lane(id)) group.push_back(other);
    }
    return group;
  }

  Job job_for(TermId id, const Part& part) {
    return [=, this](const graph::Take& take) -> Arrays {
      const auto& across = placements_[id].across;
      if (part.is_empty()) return {};
      if (across) return graph::partial_result(cut(id, part, take), *across);
      if (graph::carries_along(program_[id], part.axis))
        return cut(id, part, take).aligned_inputs();
      Arrays results;
      for (const TermId term : group_of(id))
        results.push_back(
            piece(term, {placements_[term].axis, part.begin, part.end}, take).value());
      return results;
    };
  }

  Part part_for(TermId id, int rank) const {
    const auto& [axis, across] = placements_[id];
    return across ? graph::share_of(across->range, rank, ranks_) : share(id, axis, rank);
  }

  /// Each rank works out what every rank needs, and so what it must send.
  void plan(TermId id) {
    const std::vector<TermId> group = group_of(id);
    const auto is_read = [this](TermId term) { return last_read_.contains(term); };
    if (id != group[0] || std::ranges::none_of(group, is_read) ||
        program_[id].operation.is<graph::kind::Buffer>())
      return;
    Stage& stage = stages_[id];
    Needs needs;
    for (int rank = 0; rank < ranks_; ++rank) {
      if (rank == 0 || !part_for(id, rank).is_whole())
        needs = trace(job_for(id, part_for(id, rank)));
      for (const auto& [edge, parts] : needs.edges) {
        stage.wanted.try_emplace(edge, ranks_).first->second[rank] = parts;
        last_read_.try_emplace(edge, id);
      }
      if (rank == rank_) stage.needs = needs;
    }
  }

  void set(TermId id, const Array& local) {
    values_.insert_or_assign(
        id, Distributed::evenly(local, program_.shape(id), placements_[id].axis, ranks_));
  }

  std::string reason_for(TermId id) const {
    const graph::Operation& operation = program_[id].operation;
    const std::string name =
        operation.name().empty() ? std::string(operation.tag()) : operation.name();
    const auto& [axis, across] = placements_[id];
    if (across) return "feeds " + name;
    return axis == none ? name + " has no rule for a cut input, and runs whole on every rank"
                        : graph::text("feeds ", name, ", cut along axis ", axis);
  }

  void run_stage(TermId id, const Stage& stage) {
    std::map<TermId, Arrays> fetched;
    for (const auto& [edge, wanted] : stage.wanted)
      fetched[edge] = exchanger_.fetch(values_.at(edge), wanted, reason_for(id));
    const Part part = part_for(id, rank_);
    const Arrays made = build(job_for(id, part), stage.needs, [&](TermId edge, const Part& own) {
      const std::vector<Part>& parts = stage.needs.edges.at(edge);
      return fetched[edge][std::ranges::find(parts, own) - parts.begin()];
    });
    fetched.clear();
    if (placements_[id].across) return set(id, merge_partial_results(id, made));
    if (graph::carries_along(program_[id], part.axis)) return set(id, scan_side_by_side(id, made));
    const std::vector<TermId> group = group_of(id);
    for (std::size_t i = 0; i < group.size(); ++i)
      set(group[i], made.empty() ? nothing_of(group[i]) : made[i]);
  }

  Array nothing_of(TermId id) const {
    return graph::blank(share(id, placements_[id].axis, rank_).of(program_.shape(id)),
                        program_.dtype(id), device_);
  }

  /// The arrays of each rank that has a share of the stage. `first` has the types of the first's.
  std::vector<Arrays> from_each_rank(TermId id, const Arrays& own, const Arrays& first) {
    int count = 0;
    while (count < ranks_ && !part_for(id, count).is_empty()) ++count;
    std::vector<Arrays> all(static_cast<std::size_t>(count));
    Arrays rows;
    for (std::size_t i = 0; i < first.size(); ++i)
      rows.push_back(own.empty() ? graph::blank({0, first[i].size()}, first[i].dtype(), device_)
                                 : graph::reshaped(own[i], {1, own[i].size()}));
    exchanger_.evaluate(rows);
    for (std::size_t i = 0; i < first.size(); ++i) {
      const Array table =
          exchanger_.gather(Distributed::evenly(rows[i], {count, first[i].size()}, 0, ranks_),
                            "partial results of " + program_[id].operation.name());
      for (int rank = 0; rank < count; ++rank)
        all[rank].push_back(graph::reshaped(table(rank), first[i].shape()));
    }
    return all;
  }

  Array merge_partial_results(TermId id, const Arrays& own) {
    const std::vector<Arrays> all =
        from_each_rank(id, own, trace(job_for(id, part_for(id, 0))).blanks);
    const graph::QuietTrace quiet(device_);
    Arrays total = all[0];
    for (std::size_t rank = 1; rank < all.size(); ++rank)
      total = graph::merged(program_[id], total, all[rank]);
    return graph::finished(program_[id], total);
  }

  Array scan_side_by_side(TermId id, const Arrays& inputs) {
    const graph::Term& term = program_[id];
    const auto effect = [&](const Arrays& x) {
      const graph::QuietTrace quiet(device_);
      return x.empty() ? Arrays{} : graph::effect_of(term, x);
    };
    const std::vector<Arrays> effects =
        from_each_rank(id, effect(inputs), effect(trace(job_for(id, part_for(id, 0))).blanks));
    if (inputs.empty()) return nothing_of(id);
    const graph::QuietTrace quiet(device_);
    Arrays carry;
    for (int rank = 0; rank < rank_; ++rank) carry = graph::applied(term, effects[rank], carry);
    return graph::continued(term, inputs, carry)[graph::own_component(term)];
  }

  const std::vector<graph::Placement>& placements_;
  runtime::Exchanger exchanger_;
  int rank_, ranks_;
  std::vector<bool> is_stage_;
  std::map<TermId, Stage> stages_;
  std::map<TermId, TermId> last_read_;  // by a stage
  std::map<TermId, Distributed> values_;
};

void add_fingerprint(const graph::Program& program, std::string& text) {
  for (TermId id = 0; id < program.size(); ++id) {
    const graph::Term& term = program[id];
    // Each process numbers its users' functions in the order in which it meets them.
    if (const auto* own = std::get_if<graph::kind::UserMap>(&term.operation.kind)) {
      const graph::UserCode& code = graph::user_code(own->code);
      for (const std::string& parameter : code.parameters) text += parameter + ' ';
      text += graph::text(code.name, code.body, term.operation.dtype, term.operation.shape);
      for (const TermId input : term.inputs) text += std::to_string(input) + ' ';
      continue;
    }
    text += to_string(id, term);
    for (const std::int64_t value : term.values)
      text += term.operation.has_values() ? std::to_string(value) + ' ' : "";
    if (term.body && graph::result_index(term) == 0) add_fingerprint(*term.body, text);
  }
}

/// The same on every rank only if they are about to run the same thing.
std::string describe_call(const graph::Subgraph& traced,
                          const std::vector<detail::Shard>& arguments, Device device) {
  std::string program, call = "a call on (";
  add_fingerprint(traced.program, program);
  for (const Array& x : traced.captured) {
    const graph::Node& node = *graph::node_of(x);
    if (node.operation.is<graph::kind::Scalar>())
      program += graph::text(node.values[0], " ", node.values[1], " ");
  }
  for (const detail::Shard& x : arguments)
    call += graph::text(&x == arguments.data() ? "" : ", ", x.local.dtype(), " ", x.shape,
                        x.axis ? graph::text(" cut along ", *x.axis) : "");
  return graph::text(call, ") of program ", std::hash<std::string>()(program) % 1000000007,
                     device.is_cuda() ? " on a GPU" : " on the CPU");
}

graph::Subgraph trace_whole(const Body& body, const std::vector<detail::Shard>& arguments,
                            Device device) {
  const graph::QuietTrace trace(device);
  Arrays placeholders;
  for (const detail::Shard& x : arguments) {
    graph::check_same_device("mpi::call", arguments[0].local, x.local);
    placeholders.push_back(trace.placeholder(x.shape, x.local.dtype()));
  }
  return graph::extract(placeholders, body(placeholders));
}

}  // namespace

std::vector<detail::Shard> detail::call_on_shards(Network& network, const Body& body,
                                                  const std::vector<Shard>& arguments,
                                                  Report* report) {
  std::vector<Shard> results;
  runtime::Agreement agreement(network);
  agreement.run("a call", [&] {
    const Device device = arguments.empty() ? default_device() : arguments[0].local.device();
    graph::Subgraph traced = trace_whole(body, arguments, device);
    agreement.reach(describe_call(traced, arguments, device));
    std::vector<int> axes;
    Arrays locals;
    for (const Shard& x : arguments) {
      axes.push_back(x.axis.value_or(none));
      locals.push_back(x.local);
    }
    const graph::Layout layout = graph::lay_out(traced.program, axes, network.size(), device);

    axes.clear();
    for (const graph::Output& output : layout.program.outputs) {
      const Shape& shape = layout.program.shape(output.term);
      const auto like = std::ranges::find_if(
          arguments, [&](const Shard& x) { return x.axis && x.shape == shape; });
      axes.push_back(like != arguments.end() ? like->axis.value_or(none)
                                             : layout.placements[output.term].axis);
    }
    locals = StageRunner(layout, agreement, device, report)
                 .run(std::move(locals), std::move(traced.captured), axes);
    for (const auto& [entry, id] : layout.program.outputs) {
      const Shape& shape = layout.program.shape(id);
      Shard& x = results.emplace_back(Shard{locals[entry], shape, {}});
      if (axes[entry] == none) continue;
      x.axis = axes[entry];
      x.offset = graph::share_of({0, 0, shape[axes[entry]]}, network.rank(), network.size()).begin;
    }
  });
  return results;
}

}  // namespace lazuli
