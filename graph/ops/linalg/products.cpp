// Matrix products, and the small matrix functions that need no factorisation.
#include <algorithm>
#include <limits>

#include "graph/ops/checks.hpp"
#include "graph/ops/linalg/matrices.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/reduction.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

using namespace graph;

template <class... Parts>
[[noreturn]] void refuse_product(std::string_view name, const Shape& a, const Shape& b,
                                 const Parts&... why) {
  refuse(name, "cannot multiply ", a, " by ", b, ": ", why...);
}

void check_inner_extents(std::string_view name, const Shape& a, const Shape& b) {
  if (a.size() == 0 || b.size() == 0) refuse_product(name, a, b, "both need at least 1 axis");
  const std::int64_t inner = b[b.size() == 1 ? -1 : -2];
  if (a[-1] != inner)
    refuse_product(name, a, b, "the inner extents ", a[-1], " and ", inner, " differ");
}

/// The leading extents of the product.
Shape checked_batch(const Shape& a, const Shape& b) {
  const auto shared = static_cast<int>(std::min(a.size(), b.size()));
  for (int back = 3; back <= shared; ++back) {
    if (a[-back] != b[-back] && a[-back] != 1 && b[-back] != 1) {
      refuse_product("matmul", a, b, "the batch extents ", a[-back], " and ", b[-back], " differ");
    }
  }
  return broadcast_shapes("matmul", batch_of(a), batch_of(b));
}

/// No library multiplies integers. The terms fuse into the sum, and are never stored.
Array summed_product(const Array& a, const Array& b) {
  const Shape shape = with_matrix(batch_of(shape_of(a)), shape_of(a)[-2], shape_of(b)[-1]);
  if (rank_of(a) == max_rank) {
    const auto stacked = [](const Array& x) { return x.reshape({-1, x.shape(-2), x.shape(-1)}); };
    return reshaped(summed_product(stacked(a), stacked(b)), shape);
  }
  const Array terms = expand_dims(a, -1) * expand_dims(b, -3);
  return type_of(a) == boolean ? any(terms, -2) : sum(terms, -2, {.dtype = type_of(a)});
}

/// Both have the same dtype and at least two axes.
Array matrix_product(const Array& a, const Array& b, const Shape& batch) {
  const std::int64_t m = shape_of(a)[-2];
  const std::int64_t k = shape_of(a)[-1];
  const std::int64_t n = shape_of(b)[-1];
  const Shape shape = with_matrix(batch, m, n);
  check_shape("matmul", shape);
  if (k == 0 || element_count(shape) == 0) {
    return filled(shape, 0, type_of(a), device_of(a));
  }
  if (is_inexact(type_of(a)) && rank_of(b) == 2) {
    if (rank_of(a) == 2) return gemm(a, b);
    // One tall product runs faster than a batch of short ones.
    return reshaped(gemm(reshaped(a, {element_count(batch) * m, k}), b), shape);
  }
  const Array left = broadcast_batch("matmul", a, batch);
  const Array right = broadcast_batch("matmul", b, batch);
  return is_inexact(type_of(a)) ? gemm(left, right) : summed_product(left, right);
}

/// The order of multiplying a chain that takes the fewest multiply-adds.
class ChainOrder {
 public:
  /// Matrix `i` is `extents[i]` by `extents[i + 1]`.
  explicit ChainOrder(const std::vector<double>& extents)
      : count_(extents.size() - 1), best_(count_ * count_) {
    for (std::size_t length = 1; length < count_; ++length) {
      for (std::size_t first = 0, last = length; last < count_; ++first, ++last) {
        Choice& best = best_[first * count_ + last];
        best.cost = std::numeric_limits<double>::infinity();
        for (std::size_t split = first; split < last; ++split) {
          const double cost = at(first, split).cost + at(split + 1, last).cost +
                              extents[first] * extents[split + 1] * extents[last + 1];
          if (cost < best.cost) best = {cost, split};
        }
      }
    }
  }

  Array multiply(const std::vector<Array>& chain, std::size_t first, std::size_t last) const {
    if (first == last) return chain[first];
    const std::size_t split = at(first, last).split;
    return matmul(multiply(chain, first, split), multiply(chain, split + 1, last));
  }

 private:
  struct Choice {
    double cost = 0;
    std::size_t split = 0;  ///< the last matrix of the left factor
  };
  const Choice& at(std::size_t first, std::size_t last) const {
    return best_[first * count_ + last];
  }

  std::size_t count_;
  std::vector<Choice> best_;
};

void check_chain(const std::vector<Array>& chain) {
  if (chain.size() < 2) refuse("multi_dot", "needs at least 2 arrays, but got ", chain.size());
  for (std::size_t i = 0; i < chain.size(); ++i) {
    const bool at_end = i == 0 || i + 1 == chain.size();
    if (rank_of(chain[i]) != 2 && !(at_end && rank_of(chain[i]) == 1)) {
      refuse("multi_dot", "array ", i, " has shape ", shape_of(chain[i]),
             ", but must be a matrix, or a vector at either end");
    }
    if (i == 0) continue;
    check_same_device("multi_dot", chain[i - 1], chain[i]);
    check_inner_extents("multi_dot", shape_of(chain[i - 1]), shape_of(chain[i]));
  }
}

}  // namespace

Array matmul(const Array& a, const Array& b) {
  check_same_device("matmul", a, b);
  check_inner_extents("matmul", shape_of(a), shape_of(b));
  const Shape batch = checked_batch(shape_of(a), shape_of(b));
  const DType dtype = promote(type_of(a), type_of(b));
  const bool a_is_row = rank_of(a) == 1;
  const bool b_is_column = rank_of(b) == 1;
  if (a_is_row && b_is_column && dtype != boolean && !a.is_evaluated() && !b.is_evaluated()) {
    if (const auto halved = halved_for_sum(accumulable(a, dtype) * accumulable(b, dtype)))
      return cast(sum(*halved), dtype);
  }
  Array product = matrix_product(cast(a_is_row ? expand_dims(a, 0) : a, dtype),
                                 cast(b_is_column ? expand_dims(b, 1) : b, dtype), batch);
  if (!a_is_row && !b_is_column) return product;
  Shape shape = batch;
  if (!a_is_row) shape.push_back(shape_of(a)[-2]);
  if (!b_is_column) shape.push_back(shape_of(b)[-1]);
  return reshaped(product, shape);
}

Array multi_dot(const std::vector<Array>& matrices) {
  check_chain(matrices);
  DType dtype = type_of(matrices.front());
  for (const Array& x : matrices) dtype = promote(dtype, type_of(x));

  std::vector<Array> chain;
  std::vector<double> extents;
  for (const Array& x : matrices) {
    const bool is_row = chain.empty() && rank_of(x) == 1;
    extents.push_back(is_row ? 1 : static_cast<double>(shape_of(x)[0]));
    chain.push_back(cast(x, dtype));
  }
  extents.push_back(rank_of(chain.back()) == 1 ? 1 : static_cast<double>(chain.back().shape(1)));
  return ChainOrder(extents).multiply(chain, 0, chain.size() - 1);
}

Array outer(const Array& a, const Array& b) {
  check_same_device("outer", a, b);
  check_shape("outer", {a.size(), b.size()});
  return expand_dims(flatten(a), 1) * flatten(b);
}

Array tensordot(const Array& a, const Array& b, int count) {
  if (count < 0 || count > std::min(rank_of(a), rank_of(b)))
    refuse("tensordot", "cannot sum over ", count, " axes of ", shape_of(a), " and ", shape_of(b));
  std::vector<int> of_a, of_b;
  for (int axis = 0; axis < count; ++axis) {
    of_a.push_back(axis - count);
    of_b.push_back(axis);
  }
  return tensordot(a, b, of_a, of_b);
}

Array tensordot(const Array& a, const Array& b, const Axes& of_a, const Axes& of_b) {
  check_same_device("tensordot", a, b);
  const AxisList left = checked_axes("tensordot", of_a, shape_of(a));
  const AxisList right = checked_axes("tensordot", of_b, shape_of(b));
  if (left.count != right.count)
    refuse("tensordot", "cannot pair the axes ", of_a, " with the axes ", of_b);
  if (rank_of(a) + rank_of(b) - 2 * left.count > max_rank) {
    refuse("tensordot", "shapes ", shape_of(a), " and ", shape_of(b), " would give more than ",
           max_rank, " axes");
  }
  // Capitals come first among the labels that `einsum` keeps.
  const std::string first("ABCDEFGH", shape_of(a).size());
  std::string second("abcdefgh", shape_of(b).size());
  for (int i = 0; i < left.count; ++i) {
    if (a.shape(left[i]) != b.shape(right[i])) {
      refuse("tensordot", "axis ", left[i], " of ", shape_of(a), " and axis ", right[i], " of ",
             shape_of(b), " differ");
    }
    second[right[i]] = first[left[i]];
  }
  return einsum(first + "," + second, {a, b});
}

Array kron(const Array& a, const Array& b) {
  check_same_device("kron", a, b);
  check_shape("kron", {a.size(), b.size()});
  const int rank = std::max(rank_of(a), rank_of(b));
  const Array coarse = with_rank(a, rank), fine = with_rank(b, rank);
  Array stretched = coarse;
  for (int axis = 0; axis < rank; ++axis)
    rebind(stretched, repeat(stretched, fine.shape(axis), axis));
  return stretched * tile(fine, shape_of(coarse));
}

Array cross(const Array& a, const Array& b, int axis) {
  check_same_device("cross", a, b);
  const Array u = moveaxis(a, checked_axis("cross", axis, shape_of(a)), -1);
  const Array v = moveaxis(b, checked_axis("cross", axis, shape_of(b)), -1);
  if (u.shape(-1) != 3 || v.shape(-1) != 3) {
    refuse("cross", "needs vectors of 3 elements along axis ", axis, ", but got shapes ",
           shape_of(a), " and ", shape_of(b));
  }
  check_shape("cross", broadcast_shapes("cross", shape_of(u), shape_of(v)));
  return moveaxis(roll(u, -1, -1) * roll(v, 1, -1) - roll(u, 1, -1) * roll(v, -1, -1), -1, axis);
}

Array trace(const Array& x) {
  check_min_rank("trace", shape_of(x), 2);
  return sum(diagonals(x), -1);
}

Array adjoint(const Array& x) {
  check_min_rank("adjoint", shape_of(x), 2);
  return is_complex(type_of(x)) ? conj(transposed(x)) : transposed(x);
}

}  // namespace lazuli
