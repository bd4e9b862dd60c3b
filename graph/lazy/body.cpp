#include "graph/lazy/body.hpp"

#include <algorithm>
#include <functional>

#include "graph/lazy/primitives.hpp"

namespace lazuli::graph {
namespace {

constinit thread_local BodyTrace* innermost_body = nullptr;

std::int8_t level_inside(const BodyTrace* outer) {
  if (outer == nullptr) return 0;
  if (outer->level() + 1 == Node::closed)
    refuse("a traced body", "it is nested ", int{Node::closed}, " deep");
  return static_cast<std::int8_t>(outer->level() + 1);
}

Array times(const Array& turn, std::uint64_t factor) {
  const Array count = map(Op::cast, uint64, {}, {&turn});
  const Array each = scalar(std::bit_cast<ElementBytes>(std::array<std::uint64_t, 2>{factor}),
                            uint64, turn.device());
  return map(Op::multiply, uint64, {}, {&count, &each});
}

}  // namespace

bool is_in_body() { return innermost_body != nullptr; }

bool BodyTrace::is_innermost_watched() { return is_in_body() && innermost_body->is_watched_; }

BodyTrace::BodyTrace(Device device)
    : scope_(device), device_(device), outer_(innermost_body), level_(level_inside(outer_)) {
  innermost_body = this;
}

BodyTrace::~BodyTrace() { innermost_body = outer_; }

Array BodyTrace::placeholder(const Shape& shape, DType dtype) const {
  Array x = make_node(kind::Placeholder{level_}, dtype, shape, device_, {});
  if (!x.is_evaluated()) node_of(x)->open_level = level_;
  return x;
}

// An outer body goes first, since it may move the offset that an inner one notes.
std::optional<Array> BodyTrace::begin_from_outside(BodyTrace* trace, std::uint64_t& offset) {
  if (trace == nullptr) return {};
  const std::optional<Array> outer = begin_from_outside(trace->outer_, offset);
  const std::optional<Array> own = trace->begin_draw(offset);
  if (!outer || !own) return own ? own : outer;
  return map(Op::add, uint64, {}, {&*outer, &*own});
}

std::optional<Array> BodyTrace::before_draw(std::uint64_t& offset) {
  return begin_from_outside(innermost_body, offset);
}

void BodyTrace::after_draw(const Array& draw, DrawPlace place, std::uint64_t first_block) {
  for (BodyTrace* trace = innermost_body; trace != nullptr; trace = trace->outer_) {
    trace->add_draw(draw, place, first_block);
    ++trace->draws_;
  }
}

std::int64_t BodyTrace::draws() { return is_in_body() ? innermost_body->draws_ : 0; }

void BodyTrace::after_advance(const std::uint64_t& offset) {
  for (BodyTrace* trace = innermost_body; trace != nullptr; trace = trace->outer_)
    trace->advance(offset);
}

LoopTrace::LoopTrace(Device device)
    : BodyTrace(device), turn_(placeholder({}, int64)), frame_(__builtin_frame_address(0)) {}

std::optional<Array> LoopTrace::begin_draw(std::uint64_t& offset) {
  const auto known = std::ranges::find(generators_, &offset, &Generator::offset);
  if (known == generators_.end()) {
    if (!is_second_) generators_.push_back({&offset, offset, offset});
    return {};
  }
  if (!is_second_) return {};
  if (!std::exchange(known->is_met_again, true)) {
    const std::less<const void*> is_beneath;
    const bool is_local =
        is_beneath(__builtin_frame_address(0), &offset) && is_beneath(&offset, frame_);
    known->is_carried = !is_local && offset == known->end && known->end != known->begin;
    if (known->is_carried) offset = known->begin;
  }
  return known->is_carried ? std::optional(times(turn_, known->blocks())) : std::nullopt;
}

void LoopTrace::advance(const std::uint64_t& offset) {
  const auto known = std::ranges::find(generators_, &offset, &Generator::offset);
  if (known != generators_.end() && !is_second_) known->end = offset;
}

std::vector<LoopTrace::Advance> LoopTrace::advances(std::string_view operation,
                                                    std::int64_t turns) const {
  std::vector<Advance> all;
  for (const Generator& generator : generators_) {
    if (!generator.is_carried) continue;
    const std::uint64_t words = 4 * generator.blocks();
    const auto further = static_cast<std::uint64_t>(turns - 1);
    if (turns > 0 && words != 0 && further > (UINT64_MAX - 3 - generator.end) / words) {
      *generator.offset = generator.begin;
      refuse(operation, turns, " turns of ", words, " words run past the end of the random stream");
    }
    all.push_back(
        {generator.offset, turns == 0 ? generator.begin : generator.end + further * words});
  }
  return all;
}

}  // namespace lazuli::graph
