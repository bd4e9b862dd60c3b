#include "graph/passes/rewriter.hpp"

#include <algorithm>

#include "graph/base/dtypes.hpp"
#include "graph/lazy/tape.hpp"
#include "graph/plan/estimates.hpp"

namespace lazuli::graph {
namespace {

/// A fused update makes every element look at every piece, so longer chains write in place.
constexpr int most_fused_updates = 8;

bool is_update(const Program& program, TermId id) {
  return program[id].operation.kind == Kind::update;
}

/// For each update, whether it should write into its base's memory.
std::vector<bool> find_patches(const Rewriter& rewriter) {
  const Program& program = rewriter.written;
  std::vector<bool> patches(program.terms.size());
  std::vector<bool> seen(program.terms.size());
  for (auto top = static_cast<TermId>(program.terms.size()); top-- > 0;) {
    std::vector<TermId> chain;
    std::int64_t written = 0;
    TermId base = top;
    for (; is_update(program, base) && !seen[base]; base = program[base].inputs[0]) {
      chain.push_back(base);
      seen[base] = true;
      written += program[program[base].inputs[1]].size();
    }
    const bool spares_a_pass = rewriter.is_result(top) && (program[base].marks & donor) != 0 &&
                               written <= program[base].size() / 4;
    for (const TermId id : chain) patches[id] = spares_a_pass || chain.size() > most_fused_updates;
  }
  return patches;
}

TermId route_patch(Rewriter& rewriter, TermId id, Term term) {
  // The value may read the base, so it is finished before the base changes.
  if (rewriter.readers(rewriter.written[id].inputs[0]).size() > 1) {
    const TermId value = term.inputs[1];
    term.inputs[1] =
        rewriter.map(Op::copy, term.operation.dtype, rewriter.out.shape(value), {value});
    rewriter.out.store(term.inputs[1], Reason::patched);
  }
  term.operation.kind = Kind::patch;
  term.reason = Reason::patched;
  return rewriter.add(term);
}

TermId route_random(Rewriter& rewriter, TermId id, Term term) {
  const Operation& draw = term.operation;
  const auto op = draw.as<RandomOp>();
  const bool may_be_fused = draw.has(may_fuse) && draw.has(may_fuse_random);
  term.route =
      may_be_fused ? "the draw is wanted as the library makes it" : "fusion of draws is off";
  if (op == RandomOp::poisson) return rewriter.call_library(term);
  if (op != RandomOp::normal64 && (!may_be_fused || rewriter.is_result(id))) {
    return rewriter.call_library(term);
  }
  if (may_be_fused) {
    term.route = "drawn where it is read";
    return rewriter.add(term);
  }
  Term words = term;
  words.operation.op = code(RandomOp::words);
  words.operation.dtype = uint32;
  words.operation.shape = {(byte_count(draw) + 15) / 16 * 4};
  term.inputs[0] = rewriter.call_library(words);
  term.operation.arity = 1;
  return rewriter.add(term);
}

/// Interleaved real and imaginary parts, paired where they are read.
TermId pair_up(Rewriter& rewriter, const Term& term) {
  const Shape& shape = term.operation.shape;
  const TermId flat = rewriter.reshape(term.inputs[0], {term.size() / shape[-1], 2 * shape[-1]});
  const auto part = [&](std::int64_t first) {
    const Operation every_other{.kind = Kind::view,
                                .op = code(ViewOp::strided),
                                .dtype = rewriter.out.dtype(flat),
                                .axes = axis_bit(1),
                                .source = {0, 1},
                                .shape = {rewriter.out.shape(flat)[0], shape[-1]},
                                .steps = {1, 2}};
    return rewriter.reshape(rewriter.add(every_other, {flat}, {0, first}), shape);
  };
  return rewriter.map(Op::make_complex, term.operation.dtype, shape, {part(0), part(1)});
}

TermId route_bitcast(Rewriter& rewriter, Term term) {
  // The caller's memory may be aligned for its own type and no wider one.
  TermId source = term.inputs[0];
  while (rewriter.out[source].operation.is(ViewOp::reshape) ||
         rewriter.out[source].operation.is(ViewOp::bitcast)) {
    source = rewriter.out[source].inputs[0];
  }
  const DType dtype = term.operation.dtype;
  if (is_complex(dtype) && real_type(dtype) == rewriter.out.dtype(term.inputs[0]) &&
      term.operation.rank() > 0 && !rewriter.out[source].is_stored()) {
    return pair_up(rewriter, term);
  }
  if (rewriter.out[source].reason == Reason::input && (rewriter.out[source].marks & aligned) == 0) {
    const TermId x = term.inputs[0];
    term.inputs[0] = rewriter.map(Op::copy, rewriter.out.dtype(x), rewriter.out.shape(x), {x});
  }
  term.reason = Reason::reinterpreted;
  return rewriter.add(term);
}

/// The caller's complex numbers may be aligned as their parts, which is too little for a library.
TermId route_input(Rewriter& rewriter, const Term& term) {
  const TermId input = rewriter.add(term);
  if ((term.marks & aligned) != 0 || !is_complex(term.operation.dtype)) return input;
  return rewriter.map(Op::copy, term.operation.dtype, term.operation.shape, {input});
}

TermId route(Rewriter& rewriter, TermId id, const Term& term, bool is_patch) {
  switch (term.operation.kind) {
    case Kind::buffer:
      return route_input(rewriter, term);
    case Kind::fft:
      return route_fft(rewriter, id, term);
    case Kind::reduce:
      return route_reduce(rewriter, id, term);
    case Kind::random:
      return route_random(rewriter, id, term);
    case Kind::gemm:
      return route_gemm(rewriter, id, term);
    case Kind::solver:
      return rewriter.call_library(term);
    default:
      if (is_patch) return route_patch(rewriter, id, term);
      return term.operation.is(ViewOp::bitcast) ? route_bitcast(rewriter, term)
                                                : rewriter.add(term);
  }
}

}  // namespace

Program rewrite(const Program& written, const Target& target) {
  Rewriter rewriter(written, target);
  const std::vector<bool> patches = find_patches(rewriter);
  std::vector<TermId> moved(written.terms.size());
  for (TermId id = 0; id < std::ssize(written.terms); ++id) {
    Term term = written[id];
    for (TermId& input : std::span(term.inputs).first(term.operation.arity)) input = moved[input];
    moved[id] = route(rewriter, id, term, patches[id]);
    if (rewriter.is_result(id)) {
      Term& result = rewriter.out[moved[id]];
      result.marks = term.marks;
      result.reason = (term.marks & requested) != 0 ? Reason::requested : Reason::held;
      rewriter.out.results.push_back({id, moved[id]});
    }
  }
  return std::move(rewriter.out);
}

Rewriter::Rewriter(const Program& written_program, const Target& device_target)
    : written(written_program), target(device_target), readers_(written.terms.size()) {
  for (TermId id = 0; id < std::ssize(written.terms); ++id) {
    for (int i = 0; i < written[id].operation.arity; ++i)
      readers_[written[id].inputs[i]].push_back(id);
  }
}

bool Rewriter::is_result(TermId id) const { return (written[id].marks & (requested | kept)) != 0; }

TermId Rewriter::add(Term term) {
  estimate(term, out, target);
  out.terms.push_back(term);
  return static_cast<TermId>(out.terms.size()) - 1;
}

TermId Rewriter::add(Operation operation, std::initializer_list<TermId> inputs,
                     const Values& values) {
  operation.flags = may_fuse;
  operation.arity = static_cast<std::uint8_t>(inputs.size());
  Term term{.operation = operation, .values = values};
  std::copy(inputs.begin(), inputs.end(), term.inputs.begin());
  return add(term);
}

TermId Rewriter::call_library(Term term) {
  term.is_library_call = true;
  term.reason = Reason::library_result;
  return add(term);
}

TermId Rewriter::map(Op op, DType dtype, const Shape& shape, std::initializer_list<TermId> inputs) {
  return add({.kind = Kind::map, .op = code(op), .dtype = dtype, .shape = shape}, inputs);
}

TermId Rewriter::reshape(TermId x, const Shape& shape) {
  if (out.shape(x) == shape) return x;
  return add(
      {.kind = Kind::view, .op = code(ViewOp::reshape), .dtype = out.dtype(x), .shape = shape},
      {x});
}

TermId Rewriter::permute(TermId x, std::span<const int> order) {
  Operation view{.kind = Kind::view, .op = code(ViewOp::strided), .dtype = out.dtype(x)};
  std::vector<int> moving;
  for (const int from : order) {
    view.source[view.rank()] = static_cast<std::int8_t>(from);
    view.steps[view.rank()] = 1;
    view.shape.push_back(out.shape(x)[from]);
    if (out.shape(x)[from] > 1) moving.push_back(from);
  }
  return std::is_sorted(moving.begin(), moving.end()) ? reshape(x, view.shape) : add(view, {x});
}

TermId Rewriter::unpermute(TermId x, std::span<const int> order) {
  std::vector<int> inverse(order.size());
  for (int axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return permute(x, inverse);
}

}  // namespace lazuli::graph
