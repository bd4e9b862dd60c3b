#include "graph/lazy/function_trace.hpp"

#include <algorithm>
#include <bit>
#include <functional>

#include "graph/base/philox.hpp"
#include "graph/lazy/primitives.hpp"
#include "graph/lazy/seam.hpp"
#include "graph/lazy/tape.hpp"

namespace lazuli::graph {
namespace {

class FunctionTrace final : public BodyTrace {
 public:
  using BodyTrace::BodyTrace;

  struct Draw {
    Array array;
    DrawPlace place;
    std::uint64_t first_block;
  };

  void check_generator() const {
    if (generator.offset() != offset_ || generator.seed() != seed)
      refuse("compile", "the body may draw from its generator, but not assign to it");
  }

  /// Any would do, but it is one that no user is likely to assign.
  static constexpr std::uint64_t seed = 0x6c617a756c69;
  Generator generator{seed};
  std::vector<Draw> made;

 private:
  std::optional<Array> begin_draw(std::uint64_t& offset) override {
    const std::less<const void*> is_before;
    if (is_before(&offset, &generator) || !is_before(&offset, &generator + 1)) {
      refuse("compile", "the body draws from a generator that it was not given, so every call ",
             "would get the same values: take a Generator& after the arguments");
    }
    check_generator();
    return {};
  }

  void add_draw(const Array& draw, DrawPlace place, std::uint64_t first_block) override {
    if (draw.is_evaluated()) return;
    node_of(draw)->open_level = level();  // like an argument, it has a value only in a call
    made.push_back({draw, place, first_block});
  }

  void advance(const std::uint64_t& offset) override { offset_ = offset; }

  std::uint64_t offset_ = 0;
};

/// The values that are the same in every call, and worth their memory. Cheap work that is larger
/// than what it reads, such as a mask made from ranges, stays fused.
Arrays constants_to_store(std::span<Node* const> roots) {
  Arrays stored;  // released after the lock
  const seam::LockedTape locked = seam::lock_tape(roots[0]->device);
  locked.tape.record(roots, Trigger::user);
  const std::vector<Tape::Entry>& entries = locked.tape.entries();
  std::vector<bool> is_costly(entries.size()), is_needed(entries.size());
  for (std::size_t id = 0; id < entries.size(); ++id) {
    if (entries[id].is_leaf) continue;
    const Node& node = *entries[id].node;
    is_costly[id] = node.operation.reuse() >= Reuse::costly || node.reads_file ||
                    std::ranges::any_of(node.inputs, [&](const Node* input) {
                      return static_cast<bool>(is_costly[input->position]);
                    });
  }
  for (std::size_t id = entries.size(); id-- > 0;) {
    Node* const node = entries[id].node;
    if (entries[id].is_leaf || !(is_needed[id] || (entries[id].marks & requested) != 0)) continue;
    const bool is_plain_number =
        element_count(node->operation.shape) == 1 && node->pinned_bytes == 0;
    const bool is_small =
        byte_count(node->operation) <= std::max(node->pinned_bytes, tuning::small_value_bytes);
    if (!node->is_open() && !node->inputs.empty() &&
        (!node->operation.is_view() || node->reads_file) &&
        (is_costly[id] || (is_small && !is_plain_number))) {
      stored.push_back(detail::Access::share(node));
      continue;
    }
    for (const Node* input : node->inputs) is_needed[input->position] = true;
  }
  return stored;
}

/// Fills in all that comes from the tape of the results.
void record(TracedFunction& traced, std::span<Node* const> roots, const Arrays& placeholders,
            const std::vector<FunctionTrace::Draw>& draws) {
  const seam::LockedTape locked = seam::lock_tape(roots[0]->device);
  locked.tape.record(roots, Trigger::user);
  Program& program = traced.program = locked.tape.program();
  for (const Tape::Entry& entry : locked.tape.entries()) {
    Node* const node = entry.node;
    Term& term = program[node->position];
    traced.values.push_back(node->values);
    term.marks &= requested | aligned;
    const auto argument = std::ranges::find(placeholders, node, node_of);
    if (argument != placeholders.end()) {
      term.operation = {kind::Buffer{}, term.operation.dtype, term.operation.shape};
      term.origin = static_cast<int>(argument - placeholders.begin());
    } else if (entry.is_leaf) {
      term.origin = static_cast<int>(placeholders.size() + traced.constants.size());
      traced.constants.push_back(node->memory);
    }
  }
  for (const auto& [array, place, first_block] : draws) {
    const Node* node = node_of(array);
    if (node->recording == roots[0]->recording)
      traced.draws.push_back({node->position, place, first_block});
  }
  program.outputs.clear();
  for (int result = 0; result < std::ssize(traced.results); ++result) {
    if (element_count(traced.results[result].shape) != 0)
      program.outputs.push_back({result, roots[program.outputs.size()]->position});
  }
}

}  // namespace

TracedFunction trace_function(const RandomBody& body, const Arrays& arguments, Device device) {
  FunctionTrace trace(device);
  Arrays placeholders;
  for (const Array& x : arguments) placeholders.push_back(trace.placeholder(x.shape(), x.dtype()));
  Arrays results = body(placeholders, trace.generator);
  trace.check_generator();

  TracedFunction traced;
  traced.words = trace.generator.offset();
  std::vector<Node*> roots;
  for (Array& x : results) {
    traced.results.push_back({x.dtype(), x.shape()});
    if (x.size() == 0) continue;
    if (x.device() != device)
      refuse("compile", "result ", traced.results.size() - 1, " is on ",
             seam::device_name(x.device()), " and the call is on ", seam::device_name(device));
    // Each call computes its results, even one that is an argument or a constant.
    if (!node_of(x)->is_open() || node_of(x)->operation.is<kind::Placeholder>()) {
      x = copied(x);
      node_of(x)->open_level = trace.level();
    }
    roots.push_back(node_of(x));
  }
  if (roots.empty()) return traced;

  const Arrays constants = constants_to_store(roots);
  const std::vector<Node*> nodes = nodes_of(constants);
  if (!nodes.empty()) seam::evaluate(nodes);
  record(traced, roots, placeholders, trace.made);
  return traced;
}

Generator TracedFunction::draw_from(const Generator& generator) {
  if (words == 0) return generator;
  if (generator.offset() > UINT64_MAX - 3 - words)
    refuse("a compiled function", words, " words from offset ", generator.offset(),
           " run past the end of the stream");
  const std::uint64_t start = (generator.offset() + 3) / 4;
  for (const auto& [entry, place, first_block] : draws) {
    const bool is_private = place == DrawPlace::private_seed;
    const std::uint64_t block = start + first_block;
    values[entry][0] = std::bit_cast<std::int64_t>(
        is_private ? private_seed(generator.seed(), block) : generator.seed());
    values[entry][1] = std::bit_cast<std::int64_t>(is_private ? 0 : block);
  }
  return Generator(generator.seed(), 4 * start + words);
}

}  // namespace lazuli::graph
