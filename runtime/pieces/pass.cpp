#include "runtime/pieces/pass.hpp"

#include <bit>

#include "graph/base/check.hpp"
#include "graph/partition/carry.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/rearrange.hpp"

namespace lazuli::runtime {
namespace {

using graph::Part;
using graph::TermId;

constexpr double page_bytes = 4096;
/// The next piece may start up to 1/8 of this one before its end, for the sake of a window.
constexpr std::int64_t overlap_share = 8;

/// A range of a few long rows that a reshape has laid end to end, as in `flatten` of a stereo
/// recording. It takes the same columns of every row.
std::optional<Array> piece_within_rows(const graph::Cut& cut) {
  const Shape &shape = cut.term.operation.shape, &input = cut.input_shape(0);
  const auto longest = static_cast<int>(std::ranges::max_element(input) - input.begin());
  const std::int64_t own = graph::dense_strides(shape)[cut.part.axis],
                     unit = graph::dense_strides(input)[longest], length = unit * input[longest],
                     rows = cut.term.size() / length;
  const std::int64_t begin = cut.part.begin * own, end = cut.part.end * own;
  if (rows == 1 || own * shape[cut.part.axis] != cut.term.size()) return {};
  if (end - begin > length)
    return graph::part_of(graph::reshaped(cut.take(0, {longest, 0, input[longest]}), shape),
                          cut.part);
  Arrays runs;
  for (std::int64_t at = begin; at < end; at += runs.back().size()) {
    const std::int64_t first = at % length, count = std::min(end - at, length - first);
    const Array columns = cut.take(0, {longest, first / unit, (first + count + unit - 1) / unit});
    const Array row =
        graph::sliced(graph::reshaped(columns, {rows, columns.size() / rows}), 0, at / length, 1);
    runs.push_back(graph::sliced(row, 1, first % unit, count));
  }
  return graph::reshaped(concatenate(runs, 1), cut.shape());
}

}  // namespace

PieceMaker::PieceMaker(const graph::Program& program, const Arrays& values, Device device)
    : Cutter(program, device), values_(values), loader_(device) {}

bool PieceMaker::is_edge(TermId id, int /*axis*/) const {
  return program_[id].operation.is<graph::kind::File>();
}

Box PieceMaker::box_of(TermId file, const Part& part) const {
  const graph::Term& term = program_[file];
  Box box{source_of(values_[term.inputs[0]]).shape, term.values, part.of(term.operation.shape)};
  if (!part.is_whole()) box.corner[part.axis] += part.begin;
  return box;
}

std::optional<Array> PieceMaker::compute(TermId id, const graph::Cut& at) {
  if (graph::carries_along(at.term, at.part.axis)) return scanned(id, at);
  if (cuts_rows_ && at.term.operation.is<graph::kind::Reshape>() && at.input_shape(0).size() > 1) {
    if (std::optional<Array> piece = piece_within_rows(at)) return piece;
  }
  return graph::cut_piece(at);
}

Array PieceMaker::scanned(TermId id, const graph::Cut& at) {
  if (mode_ == Mode::tracing) catch_up(id, at.part);
  Checkpoints& known = checkpoints_[id];
  known.try_emplace(0);
  const auto& [nearest, carry] = *std::prev(known.upper_bound(at.part.begin));
  graph::Cut longer = at;
  longer.part.begin = mode_ == Mode::from_start      ? 0
                      : mode_ == Mode::from_anywhere ? at.part.begin
                                                     : nearest;
  const Arrays states = graph::continued(at.term, longer.aligned_inputs(), carry);
  const std::int64_t start = longer.part.begin, end = at.part.end;
  if (mode_ == Mode::building) {
    new_checkpoints_[id].emplace(start, carry);
    for (const std::int64_t next : {end - at.part.size() / overlap_share, end})
      new_checkpoints_[id].emplace(next, graph::carry_after(at.term, states, next - start - 1));
  }
  return graph::sliced(states[graph::own_component(at.term)], at.part.axis, at.part.begin - start,
                       at.part.size());
}

/// Scans on from the nearest checkpoint, until there is one within a piece of `part`.
void PieceMaker::catch_up(TermId id, const Part& part) {
  const auto nearest = [&] { return std::prev(checkpoints_[id].upper_bound(part.begin))->first; };
  checkpoints_[id].try_emplace(0);
  if (part.begin - nearest() <= part.size()) return;
  // The piece that is being traced has loops of its own.
  PieceMaker earlier(program_, values_, device_);
  earlier.budget = budget;
  earlier.has_skipped_ = has_skipped_ = true;
  const Pass pass{id, {part.axis, 0, part.begin}, {}, cuts_rows_};
  const std::int64_t length = earlier.fit({&pass, 1}, budget).length;
  for (std::vector<Arrays> unused(1); nearest() < part.begin;) {
    const std::int64_t begin = nearest();
    earlier.checkpoints_.swap(checkpoints_);
    earlier.run({&pass, 1}, begin, std::min(begin + length, part.begin), unused);
    earlier.checkpoints_.swap(checkpoints_);
  }
}

graph::Cutter::Job PieceMaker::job_for(std::span<const Pass> passes, std::int64_t begin,
                                       std::int64_t end, std::vector<std::size_t>* counts) {
  cuts_rows_ = passes[0].cuts_rows;
  return [=, this](const graph::Take& take) {
    Arrays all;
    if (counts != nullptr) counts->clear();
    for (const auto& [term, range, across, cuts_rows] : passes) {
      const Part part{range.axis, range.begin + begin, range.begin + end};
      const Arrays own =
          across ? graph::partial_result(cut(term, part, take), *across) : Arrays{take(term, part)};
      all.insert(all.end(), own.begin(), own.end());
      if (counts != nullptr) counts->push_back(own.size());
    }
    return all;
  };
}

graph::Cutter::Needs PieceMaker::needs(const Pass& pass) {
  mode_ = Mode::from_start;
  return trace(job_for({&pass, 1}, 0, pass.range.size()));
}

PieceMaker::Pieces PieceMaker::fit(std::span<const Pass> passes, std::size_t room) {
  mode_ = Mode::from_anywhere;
  const std::int64_t extent = passes[0].range.size();
  for (std::int64_t length = extent;;
       length = static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(length - 1)))) {
    const std::int64_t begin = (extent - length) / 2;
    const Needs own = trace(job_for(passes, begin, begin + length));
    const auto bytes_of = [this](TermId id, const Part& part) {
      return static_cast<std::size_t>(graph::element_count(part.of(program_.shape(id)))) *
             itemsize(program_.dtype(id));
    };
    Pieces pieces{length, 0, 0};
    // A result may wait to be written while the next is made.
    for (const Array& x : own.blanks)
      pieces.bytes += 2 * graph::byte_count(graph::node_of(x)->operation);
    for (const auto& [id, parts] : own.inner) {
      for (const Part& part : parts)
        pieces.bytes +=
            program_[id].operation.reuse() >= graph::Reuse::costly ? bytes_of(id, part) : 0;
    }
    for (const auto& [id, parts] : own.edges) {
      if (!program_[id].operation.is<graph::kind::File>()) continue;
      for (const Part& part : parts) {
        const Box box = box_of(id, part);
        const std::int64_t runs = graph::element_count(box.shape) / box.run_length();
        pieces.bytes += bytes_of(id, part);
        pieces.reads +=
            static_cast<double>(runs) + static_cast<double>(bytes_of(id, part)) / page_bytes;
      }
    }
    pieces.reads *= static_cast<double>(extent) / static_cast<double>(length);
    if (pieces.bytes <= room || length == 1) return pieces;
  }
}

void PieceMaker::run(std::span<const Pass> passes, std::int64_t begin, std::int64_t end,
                     std::vector<Arrays>& results) {
  std::vector<std::size_t> counts;
  const Job job = job_for(passes, begin, end, &counts);
  mode_ = Mode::tracing;
  const Needs own = trace(job);
  mode_ = Mode::building;
  new_checkpoints_.clear();
  Arrays made = build(job, own, [this](TermId id, const Part& part) {
    if (is_edge(id, part.axis))
      return loader_.load(source_of(values_[program_[id].inputs[0]]), box_of(id, part));
    LAZULI_CHECK(values_[id].shape() == program_.shape(id),
                 "a piece needs a value that is not held");
    return graph::part_of(values_[id], part);
  });

  std::vector<Arrays> next;
  for (auto first = made.begin(); const Pass& pass : passes) {
    const std::size_t i = next.size();
    const auto last = first + static_cast<std::ptrdiff_t>(counts[i]);
    next.emplace_back(std::make_move_iterator(first), std::make_move_iterator(last));
    if (pass.across && begin != 0)
      next[i] = graph::merged(program_[pass.term], results[i], next[i]);
    first = last;
  }
  Arrays all;
  for (const Arrays& arrays : next) all.insert(all.end(), arrays.begin(), arrays.end());
  for (const auto& [id, added] : new_checkpoints_) {
    for (const auto& [position, carry] : added) all.insert(all.end(), carry.begin(), carry.end());
  }
  eval(all);

  results = std::move(next);
  for (auto& [id, added] : new_checkpoints_) {
    if (has_skipped_) added.merge(checkpoints_[id]);
    checkpoints_[id] = std::move(added);
  }
}

}  // namespace lazuli::runtime
