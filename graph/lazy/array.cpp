// The array as a handle on a node.
#include "lazuli/array.hpp"

#include "graph/base/text.hpp"
#include "graph/lazy/policy.hpp"

namespace lazuli {

using graph::node_of;

// Delegating makes this a whole object, so that the node is released if an evaluation throws.
Array::Array(graph::Node* node) : Array() {
  node_ = node;
  if (graph::may_need_limiting(*node)) graph::limit_growth(*node);
}

Array::Array(const Array& other) : node_(other.node_) {
  if (node_ != nullptr) graph::retain(node_);
}

Array& Array::operator=(Array&& other) & noexcept {
  graph::Node* const old = std::exchange(node_, std::exchange(other.node_, nullptr));
  if (old == nullptr) return *this;
  if (node_ != nullptr) node_->loop_carried.store(true, std::memory_order_relaxed);
  graph::release(old);
  return *this;
}

Array& Array::operator=(const Array& other) & {
  if (this != &other) *this = Array(other);
  return *this;
}

void Array::release() noexcept { graph::release(node_); }

Shape Array::shape() const { return graph::shape_of(*this); }

std::int64_t Array::shape(int axis) const {
  if (axis < -ndim() || axis >= ndim())
    graph::refuse("shape", "axis ", axis, " is out of range for ", shape());
  return graph::shape_of(*this)[axis];
}

int Array::ndim() const { return node_of(*this)->operation.rank(); }

std::int64_t Array::size() const { return graph::element_count(graph::shape_of(*this)); }

DType Array::dtype() const { return node_of(*this)->operation.dtype; }

Device Array::device() const { return node_of(*this)->device; }

bool Array::is_evaluated() const { return node_of(*this)->is_evaluated(); }

}  // namespace lazuli
