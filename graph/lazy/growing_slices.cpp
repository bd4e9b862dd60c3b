#include "graph/lazy/growing_slices.hpp"

#include <bit>

#include "graph/lazy/primitives.hpp"
#include "graph/lazy/seam.hpp"
#include "graph/lazy/trace.hpp"

namespace lazuli::graph {
namespace {

/// Lazy work on slices. It holds its nodes' inputs, which another thread's evaluation would drop.
class SlicedWork {
 public:
  explicit SlicedWork(std::int64_t length) : length_(length) {
    uses_.reserve(tuning::most_halved_operations);
  }

  /// Needs the device's lock. Says whether all of the work is on slices, and not only on whole
  /// rows.
  bool collect(Node* root) {
    uses_.push_back({detail::Access::share(root)});
    bool has_slice = false;
    for (std::size_t i = 0; i < uses_.size(); ++i) {
      const Node& node = *node_of(uses_[i].array);
      if (!is_long(node)) continue;
      const bool is_plain = node.operation.is<kind::Map>() || node.operation.is<kind::Strided>();
      if (!is_plain || node.is_evaluated() || node.operation.rank() != 1 ||
          uses_.size() + node.inputs.size() > tuning::most_halved_operations)
        return false;
      if (const auto* view = std::get_if<kind::Strided>(&node.operation.kind))
        has_slice |= view->source[0] != no_axis && has_axis(view->started, view->source[0]);
      uses_[i].first_input = uses_.size();
      for (Node* input : node.inputs) uses_.push_back({detail::Access::share(input)});
      uses_[i].end_of_inputs = uses_.size();
    }
    return has_slice;
  }

  /// `count` elements of a value, from `begin` on.
  Array part(std::int64_t begin, std::int64_t count, std::size_t which = 0) const {
    const auto& [array, first_input, end_of_inputs] = uses_[which];
    const Node& node = *node_of(array);
    if (!is_long(node)) return array;
    if (const auto* view = std::get_if<kind::Strided>(&node.operation.kind)) {
      Slicing moved{{count}, view->source, view->steps, node.values};
      if (view->source[0] == no_axis) return strided(uses_[first_input].array, moved);
      std::int64_t& start = moved.start[view->source[0]];
      start += view->steps[0] * begin;
      if (!is_long(*node_of(uses_[first_input].array)))
        return strided(uses_[first_input].array, moved);
      // A view of all of a slice is a flip.
      const std::int64_t lowest = std::exchange(start, count - 1) - (count - 1);
      return strided(part(lowest, count, first_input), moved);
    }
    std::array<Array, 3> inputs;
    for (std::size_t i = first_input; i < end_of_inputs; ++i)
      inputs.at(i - first_input) = part(begin, count, i);
    return make_node_of_all(node.operation.as<kind::Map>(), node.operation.dtype, {count},
                            node.device, std::span(inputs).first(end_of_inputs - first_input));
  }

 private:
  struct Use {
    Array array;
    std::size_t first_input = 0, end_of_inputs = 0;
  };

  bool is_long(const Node& node) const { return element_count(node.operation.shape) == length_; }

  std::int64_t length_;
  std::vector<Use> uses_;
};

}  // namespace

std::optional<std::pair<Array, Array>> overlapping_halves(const Array& x) {
  Node* const root = node_of(x);
  const std::int64_t length = x.size();
  if (root->operation.rank() != 1 || length < tuning::shortest_halved_slice ||
      length > tuning::longest_halved_slice || root->is_evaluated() || root->is_open() ||
      root->reads_file || is_tracing())
    return {};
  SlicedWork work(length);
  if (const seam::LockedTape locked = seam::lock_tape(root->device); !work.collect(root)) return {};
  const auto half =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(length - 1)));
  return std::pair(work.part(0, half), work.part(length - half, half));
}

}  // namespace lazuli::graph
