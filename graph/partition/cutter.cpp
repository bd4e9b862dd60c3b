#include "graph/partition/cutter.hpp"

#include <algorithm>

namespace lazuli::graph {
namespace {

void merge(std::vector<Part>& parts) {
  std::ranges::sort(parts, {}, [](const Part& part) { return std::pair(part.axis, part.begin); });
  std::vector<Part> merged;
  for (const Part& part : parts) {
    if (!merged.empty() && merged.back().axis == part.axis && part.begin <= merged.back().end) {
      merged.back().end = std::max(merged.back().end, part.end);
    } else {
      merged.push_back(part);
    }
  }
  parts = std::move(merged);
}

}  // namespace

Take Cutter::noting_in(Parts& parts) const {
  return [this, &parts](TermId id, const Part& part) {
    if (!part.is_empty()) parts[id].push_back(part);
    return blank(part.of(program_.shape(id)), program_.dtype(id), device_);
  };
}

bool Cutter::may_compute(TermId id, const Part& part) const {
  const Term& term = program_[id];
  // All of a broadcast, or of a window, is better made from all of its input.
  const bool is_expansion =
      term.operation.is_view() && term.size() > program_[term.inputs[0]].size();
  return (!part.is_whole() || is_expansion) && !is_edge(id, part.axis);
}

Cut Cutter::cut(TermId id, const Part& part, const Take& take) {
  return {program_, program_[id], part, take, device_, loops_};
}

std::optional<Array> Cutter::piece(TermId id, const Part& part, const Take& take) {
  const Term& term = program_[id];
  if (part.is_empty()) return blank(part.of(term.operation.shape), term.operation.dtype, device_);
  if (!part.is_whole()) return compute(id, cut(id, part, take));
  Arrays inputs;
  for (const TermId input : term.inputs) inputs.push_back(take(input, {}));
  return remake(term, inputs, device_).at(static_cast<std::size_t>(result_index(term)));
}

std::optional<Parts> Cutter::reads(TermId id, const Part& part) {
  const QuietTrace quiet(device_);
  Parts parts;
  const bool has_rule = piece(id, part, noting_in(parts)).has_value();
  loops_.clear();
  return has_rule ? std::optional(parts) : std::nullopt;
}

Cutter::Needs Cutter::trace(const Job& job) {
  const QuietTrace quiet(device_);
  Needs needs;
  Parts wanted;
  const Take note = noting_in(wanted);
  needs.blanks = job(note);
  for (auto& [id, parts] : wanted) {
    merge(parts);
    for (const Part& part : parts) {
      const bool is_inner = may_compute(id, part) && piece(id, part, note).has_value();
      (is_inner ? needs.inner : needs.edges)[id].push_back(part);
    }
  }
  loops_.clear();
  return needs;
}

Arrays Cutter::build(const Job& job, const Needs& needs, const Take& fetch) {
  std::multimap<TermId, std::pair<Part, Array>> made;
  for (const auto& [id, parts] : needs.edges) {
    for (const Part& part : parts) made.emplace(id, std::pair(part, fetch(id, part)));
  }
  const QuietTrace quiet(device_);
  const Take take = [&](TermId id, const Part& part) {
    if (part.is_empty()) return blank(part.of(program_.shape(id)), program_.dtype(id), device_);
    for (auto [entry, end] = made.equal_range(id); entry != end; ++entry) {
      const auto& [own, x] = entry->second;
      if (own.axis == part.axis && own.begin <= part.begin && part.end <= own.end)
        return part_of(x, {part.axis, part.begin - own.begin, part.end - own.begin});
    }
    LAZULI_UNREACHABLE();
  };
  for (auto entry = needs.inner.rbegin(); entry != needs.inner.rend(); ++entry) {
    for (const Part& part : entry->second)
      made.emplace(entry->first, std::pair(part, piece(entry->first, part, take).value()));
  }
  Arrays results = job(take);
  loops_.clear();
  return results;
}

Array lazy_part_of(const Array& x, const Part& part) {
  if (x.is_evaluated() || part.is_empty() || part.of(x.shape()) == x.shape())
    return part_of(x, part);
  Arrays originals;
  const Subgraph all = extract_lazy({x}, &originals);
  Cutter cutter(all.program, x.device());
  const Cutter::Job job = [&](const Take& take) {
    return Arrays{take(all.program.outputs[0].term, part)};
  };
  const Take fetch = [&](TermId id, const Part& own) { return part_of(originals[id], own); };
  return cutter.build(job, cutter.trace(job), fetch)[0];
}

}  // namespace lazuli::graph
