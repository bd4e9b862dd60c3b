// The lazy graph: reference-counted nodes, each one operation and its inputs.
//
// `operation`, `values` and `device` never change. `inputs`, `memory`, `computed`,
// `forced_operations` and the place on a tape change only under the device's evaluation lock.
// Nothing recurses over the graph.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "graph/base/options.hpp"
#include "graph/ir/operation.hpp"
#include "graph/lazy/cut_points.hpp"
#include "lazuli/array.hpp"

namespace lazuli::graph {

/// A block on a device. The runtime derives its bookkeeping from this.
struct Memory {
  void* data = nullptr;
  std::size_t bytes = 0;
  bool borrowed = false;  ///< the caller's: never written
};

struct Node {
  /// With one reference. The caller sets each input, giving it a reference, then calls `finish`.
  template <class K>
  Node(const K& kind, DType dtype, const Shape& shape, Device where, std::size_t input_count = 0)
      : device(where), operation(kind, dtype, shape) {
    if (input_count > few_inputs.size()) many_inputs = std::make_unique<Node*[]>(input_count);
    inputs = {many_inputs ? many_inputs.get() : few_inputs.data(), input_count};
  }

  /// Each thread keeps the memory of the nodes that it frees, for its next ones.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  // What every walk reads comes first, to share a line of cache.
  std::span<Node*> inputs;  ///< empty once evaluated
  std::array<Node*, 3> few_inputs;
  /// The last recording of a tape that reached it, and its place there.
  std::uint64_t recording = 0;
  std::int32_t position = 0;
  std::atomic<std::int32_t> references{1};
  std::atomic<bool> evaluated{false};
  /// Was assigned to an array that held another value, as the state of a loop is.
  std::atomic<bool> loop_carried{false};
  /// Has been computed inside a kernel without being stored.
  bool computed = false;
  /// It is large, as the lazy policy counts that, or comes from lazy work that is.
  bool is_near_large = false;
  /// It comes from a `kind::File`, so it is evaluated a piece at a time, and never unasked.
  bool reads_file = false;
  /// The outermost traced body on whose placeholders it depends. Only a closed node has a value.
  static constexpr std::int8_t closed = INT8_MAX;
  std::int8_t open_level = closed;
  Device device;
  /// Its place in the watch list, whose lock guards the links. With no ticket it was never there.
  struct Watch {
    std::uint64_t ticket = 0;
    Node *earlier = nullptr, *later = nullptr;
    std::thread::id maker{};
  } watch;
  /// Later than its inputs, and than all that its thread made before it; 0 for a scalar or a
  /// buffer.
  std::uint64_t made_at = 0;
  /// Links the nodes that `release` has yet to free.
  Node* next_doomed = nullptr;

  /// If the lazy policy evaluated it: the operations that it has run, unasked, to get this far.
  std::int32_t forced_operations = 0;

  // Estimates for the lazy policy, made when the node is. The policy may correct the atomic ones.
  std::atomic<std::int32_t> depth = 0;  ///< the longest chain of unevaluated nodes
  std::size_t pinned_bytes = 0;         ///< the evaluated memory that it keeps alive
  std::uint64_t newest_leaf = 0;        ///< when the latest of that memory was filled
  std::uint64_t filled_at = 0;          ///< when this node was evaluated
  Rank rank;
  std::uint64_t lowest_rank = UINT64_MAX;  ///< of the longest chain beneath it
  /// What `evaluated_by_thread` gave when that chain was counted.
  std::atomic<std::uint64_t> measured_at = 0;

  /// Set once evaluated, unless the node has no elements.
  std::shared_ptr<Memory> memory;
  std::unique_ptr<Node*[]> many_inputs;
  Operation operation;
  Values values{};

  bool is_open() const { return open_level != closed; }
  bool is_evaluated() const { return evaluated.load(std::memory_order_acquire); }
  bool is_loop_carried() const { return loop_carried.load(std::memory_order_relaxed); }
  void set_depth(std::int32_t count, std::uint64_t time) {
    depth.store(count, std::memory_order_relaxed);
    measured_at.store(time, std::memory_order_relaxed);
  }
  bool is_cut_point() const { return rank.value(is_loop_carried()) <= lowest_rank; }
};

inline void retain(Node* node) { node->references.fetch_add(1, std::memory_order_relaxed); }
/// Drops one reference, and frees whatever that leaves unreachable.
void release(Node* node) noexcept;

/// Gives a new node its options and its estimates, and applies the lazy policy to it.
Array finish(Node* node, std::uint8_t flags = current_flags());

/// Sets the estimates of a node that no other thread can see yet, from its inputs.
void estimate_growth(Node& node);

/// How many lazy nodes this thread has given values. Once that changes, a chain may be shorter than
/// its nodes' depths say.
std::uint64_t evaluated_by_thread();

/// Gives a node its value. It forgets its inputs, which the caller must release.
void fill(Node& node, std::shared_ptr<Memory> memory);

/// What a default-constructed array holds.
Node* empty_node(Device device);

}  // namespace lazuli::graph

namespace lazuli::detail {

/// The library's way into the private parts of the public classes.
struct Access {
  static graph::Node* node(const Array& x) {
    return x.node_ != nullptr ? x.node_ : graph::empty_node(default_device());
  }
  static Array adopt(graph::Node* node) { return Array(node); }
  /// As `adopt`, for a node that is not new, so the lazy policy does not look at it.
  static Array own(graph::Node* node) {
    Array x;
    x.node_ = node;
    return x;
  }
  static Array share(graph::Node* node) {
    graph::retain(node);
    return own(node);
  }
  /// A reference to an array's node: the operand's own, if it holds one.
  static graph::Node* take(Operand&& x) {
    if (x.owned_.node_ != nullptr) return std::exchange(x.owned_.node_, nullptr);
    graph::Node* const named = node(x.array());
    graph::retain(named);
    return named;
  }
  static int id(Device device) { return device.id_; }
  static Device device(int id) { return Device(id); }
};

}  // namespace lazuli::detail

namespace lazuli::graph {

inline Node* node_of(const Array& x) { return detail::Access::node(x); }
inline std::vector<Node*> nodes_of(std::span<const Array> arrays) {
  std::vector<Node*> nodes(arrays.size());
  std::ranges::transform(arrays, nodes.begin(), node_of);
  return nodes;
}
/// The shape without a copy; valid while `x` holds this value.
inline const Shape& shape_of(const Array& x) { return node_of(x)->operation.shape; }

}  // namespace lazuli::graph
