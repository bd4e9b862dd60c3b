// `einsum`, as products of two operands at a time in the cheapest order.
#include <algorithm>
#include <bit>
#include <bitset>

#include "graph/ops/checks.hpp"
#include "graph/ops/linalg/subscripts.hpp"
#include "graph/ops/promotion.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"

namespace lazuli {
namespace {

using namespace graph;

/// The search for the best order takes 3 to this power steps.
constexpr std::size_t most_ordered_operands = 8;

using LabelSet = std::bitset<128>;

LabelSet label_set(const std::string& labels) {
  LabelSet set;
  for (const char label : labels) set.set(static_cast<unsigned char>(label));
  return set;
}

/// Those of `labels` that are in `set`, in their order.
std::string among(std::string labels, const LabelSet& set) {
  std::erase_if(labels, [&](char label) { return !set[static_cast<unsigned char>(label)]; });
  return labels;
}

/// An array with a distinct label for each axis.
struct Labelled {
  Array x;
  std::string labels;
};

class Einsum {
 public:
  Einsum(const Subscripts& subscripts, const std::vector<Array>& operands, DType dtype)
      : subscripts_(subscripts), dtype_(dtype) {
    for (std::size_t i = 0; i < operands.size(); ++i)
      terms_.push_back(distinct(cast(operands[i], dtype), subscripts.inputs[i]));
  }

  Array run() {
    for (std::size_t i = 0; i < terms_.size(); ++i)
      terms_[i] = summed(terms_[i], needed_beside(i, i));
    while (terms_.size() > most_ordered_operands) join_cheapest_pair();
    find_best_order();
    const Labelled result = product_of(groups_.size() - 1);
    return arranged(result, subscripts_.output, extents(subscripts_.output));
  }

 private:
  Shape extents(const std::string& labels) const {
    if (labels.size() > max_rank)
      refuse("einsum", "a step would have ", labels.size(), " axes: an array has at most ",
             max_rank);
    Shape shape;
    for (const char label : labels) shape.push_back(subscripts_.extent(label));
    check_shape("einsum", shape);
    return shape;
  }

  /// The multiplications in a product over these labels.
  double cost(const LabelSet& labels) const {
    double count = 1;
    for (std::size_t label = '0'; label <= 'z'; ++label)
      count *= labels[label] ? static_cast<double>(subscripts_.extents[label]) : 1;
    return count;
  }

  /// With its axes in the order of `labels`, which has all of its own, and then reshaped.
  static Array arranged(const Labelled& term, const std::string& labels, const Shape& shape) {
    std::vector<int> order;
    for (const char label : among(labels, label_set(term.labels)))
      order.push_back(static_cast<int>(term.labels.find(label)));
    return reshaped(permuted(term.x, order), shape);
  }

  /// Drops the axes of extent 1, and takes the diagonal where a label repeats.
  static Labelled distinct(const Array& x, const std::string& labels) {
    const PerAxis strides = dense_strides(shape_of(x));
    Slicing view;
    std::string kept;
    bool has_diagonal = false;
    for (int axis = 0; axis < rank_of(x); ++axis) {
      if (x.shape(axis) == 1) continue;
      if (const std::size_t earlier = kept.find(labels[axis]); earlier != std::string::npos) {
        view.step[earlier] += strides[axis];
        has_diagonal = true;
      } else {
        view.add_axis(x.shape(axis), 0, strides[axis]);
        kept += labels[axis];
      }
    }
    return {has_diagonal ? strided(flatten(x), view) : reshaped(x, view.shape), kept};
  }

  /// Sums over the labels that are not `kept`.
  Labelled summed(const Labelled& term, const LabelSet& kept) const {
    std::vector<int> axes;
    for (const char label : among(term.labels, ~kept))
      axes.push_back(static_cast<int>(term.labels.find(label)));
    return {sum(term.x, axes, {.dtype = dtype_}), among(term.labels, kept)};
  }

  Labelled product(const Labelled& a, const Labelled& b, const LabelSet& kept) const {
    const LabelSet in_a = label_set(a.labels), in_b = label_set(b.labels);
    const std::string batch = among(a.labels, in_b & kept), inner = among(a.labels, in_b & ~kept);
    const std::string rows = among(a.labels, ~in_b), columns = among(b.labels, ~in_a);
    if (inner.empty() || (rows.empty() && columns.empty())) {
      // No element is used twice in a sum, so this is no work for a library.
      const std::string all = batch + rows + columns + inner;
      const auto spread = [&](const Labelled& term) {
        Shape shape = extents(all);
        for (const char label : among(all, ~label_set(term.labels)))
          shape.set(static_cast<int>(all.find(label)), 1);
        return arranged(term, all, shape);
      };
      return summed({spread(a) * spread(b), all}, kept);
    }
    const auto matrices = [&](const Labelled& term, const std::string& down,
                              const std::string& across) {
      Shape shape = extents(batch);
      if (batch.size() + 2 > max_rank) shape = {element_count(shape)};
      shape.push_back(element_count(extents(down)));
      shape.push_back(element_count(extents(across)));
      // A matrix that lies the other way round is transposed as a whole, which a library reads in
      // place.
      if (among(term.labels, ~label_set(batch)) != across + down || down.empty() || across.empty())
        return arranged(term, batch + down + across, shape);
      const Shape turned = with_extent(with_extent(shape, -1, shape[-2]), -2, shape[-1]);
      return swapaxes(arranged(term, batch + across + down, turned), -1, -2);
    };
    const std::string labels = batch + rows + columns;
    return {
        reshaped(matmul(matrices(a, rows, inner), matrices(b, inner, columns)), extents(labels)),
        labels};
  }

  /// The labels of the output, and of every term but these two.
  LabelSet needed_beside(std::size_t first, std::size_t second) const {
    LabelSet labels = label_set(subscripts_.output);
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i != first && i != second) labels |= label_set(terms_[i].labels);
    }
    return labels;
  }

  void join_cheapest_pair() {
    std::size_t first = 0, second = 1;
    const auto cost_of = [this](std::size_t i, std::size_t j) {
      // An outer product is cheap now and costly later, so terms that share a label go first.
      const LabelSet a = label_set(terms_[i].labels), b = label_set(terms_[j].labels);
      return std::pair((a & b).none(), cost(a | b));
    };
    for (std::size_t j = 1; j < terms_.size(); ++j) {
      for (std::size_t i = 0; i < j; ++i) {
        if (cost_of(i, j) < cost_of(first, second)) std::tie(first, second) = std::pair(i, j);
      }
    }
    terms_.push_back(product(terms_[first], terms_[second], needed_beside(first, second)));
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
    terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(first));
  }

  /// For each set of terms, from the smallest, tries every way to cut it in two.
  void find_best_order() {
    groups_.resize(std::size_t{1} << terms_.size());
    for (std::size_t set = 1; set < groups_.size(); ++set) {
      LabelSet inside, outside = label_set(subscripts_.output);
      for (std::size_t i = 0; i < terms_.size(); ++i)
        ((set >> i & 1) != 0 ? inside : outside) |= label_set(terms_[i].labels);
      Group& group = groups_[set];
      group.labels = inside & outside;
      for (std::size_t part = (set - 1) & set; part > set - part; part = (part - 1) & set) {
        const Group &left = groups_[set - part], &right = groups_[part];
        const double total = left.cost + right.cost + cost(left.labels | right.labels);
        if (group.right == 0 || total < group.cost) group = {group.labels, total, part};
      }
    }
  }

  Labelled product_of(std::size_t set) const {
    const Group& group = groups_[set];
    if (group.right == 0) return terms_[std::countr_zero(set)];
    return product(product_of(set - group.right), product_of(group.right), group.labels);
  }

  /// The product of a set of terms, which has a bit for each.
  struct Group {
    LabelSet labels;
    double cost = 0;
    std::size_t right = 0;  ///< the set that is its right factor
  };

  const Subscripts& subscripts_;
  DType dtype_;
  std::vector<Labelled> terms_;
  std::vector<Group> groups_;
};

}  // namespace

Array einsum(const std::string& subscripts, const std::vector<Array>& operands) {
  std::vector<Shape> shapes;
  DType dtype = boolean;
  for (const Array& x : operands) {
    check_same_device("einsum", operands[0], x);
    shapes.push_back(shape_of(x));
    dtype = promote(dtype, type_of(x));
  }
  const Subscripts parsed(subscripts, shapes);
  return Einsum(parsed, operands, dtype).run();
}

}  // namespace lazuli
