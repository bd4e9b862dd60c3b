// The lazy graph: counted nodes with one output each.
//
// `operation`, `values` and `device` never change. `inputs`, `memory` and the marks of a walk
// change only under the device's evaluation lock. Nothing recurses over the graph.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "graph/ir/operation.hpp"
#include "lazuli/array.hpp"

namespace lazuli::graph {

/// A block on a device. The runtime derives its bookkeeping from this.
struct Memory {
  void* data = nullptr;
  std::size_t bytes = 0;
  bool borrowed = false;  ///< the caller's: never written
};

struct Node {
  Node(const Operation& what, const Values& its_values, Device where)
      : device(where), operation(what), values(its_values) {}

  // Braces here would first clear the whole operation, with an instruction that is slow to start.
  Node(Kind kind, std::uint8_t op, DType dtype, const Shape& shape, Device where) : device(where) {
    operation.kind = kind;
    operation.op = op;
    operation.dtype = dtype;
    operation.shape = shape;
  }

  /// Each thread keeps the memory of the nodes that it frees, for its next ones.
  static void* operator new(std::size_t bytes);
  static void operator delete(void* memory) noexcept;

  // What every walk reads comes first, to share a line of cache.
  std::array<Node*, max_inputs> inputs{};
  /// Position in the tape that is being recorded, or -1.
  std::int32_t position = -1;
  std::atomic<std::int32_t> references{1};
  std::atomic<bool> evaluated{false};
  /// Was assigned to an array that held another value, as the state of a loop is.
  std::atomic<bool> carried{false};
  /// Has been computed inside a kernel without being stored.
  bool computed = false;
  Device device;
  /// Its key in the watch list, or 0 if it was never there.
  std::uint64_t watch_ticket = 0;
  /// Links the nodes that `release` has yet to free.
  Node* next_doomed = nullptr;

  // Estimates for the limits on growth, made when the node is.
  std::int32_t depth = 0;         ///< the longest chain of unevaluated nodes
  std::size_t pinned_bytes = 0;   ///< evaluated memory beneath
  std::uint64_t newest_leaf = 0;  ///< when the latest of that memory was filled
  std::uint64_t filled_at = 0;    ///< when this node was evaluated

  /// Set once evaluated, unless the node has no elements.
  std::shared_ptr<Memory> memory;
  Operation operation;
  Values values{};

  bool is_evaluated() const { return evaluated.load(std::memory_order_acquire); }
};

inline void retain(Node* node) { node->references.fetch_add(1, std::memory_order_relaxed); }
/// Drops one reference, and frees whatever that leaves unreachable.
void release(Node* node) noexcept;

/// A new node with one reference. Adds the options in force to `operation.flags`.
Node* make_node(const Operation& operation, const Values& values, Device device,
                std::span<Node* const> inputs);

/// Finishes a node made in place, which is quicker for the kinds that most nodes are. It takes over
/// a reference to each input.
Array attach(Node* node, Node* first, Node* second = nullptr);

/// Sets the estimates of a node that no other thread can see yet, from its inputs.
void estimate(Node& node);

/// Gives a node its value. The caller releases the inputs, which are returned.
std::array<Node*, max_inputs> fill(Node& node, std::shared_ptr<Memory> memory);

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
/// The shape without a copy; valid while `x` holds this value.
inline const Shape& shape_of(const Array& x) { return node_of(x)->operation.shape; }

}  // namespace lazuli::graph
