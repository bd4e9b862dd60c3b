// Index arithmetic: where in its input a term is read, in terms of a kernel's loop variables.
//
// Equal expressions have equal ids, so a value read twice at one place is computed once. There are
// few simplifications. Sums are kept flat. `n * (i / n) + i % n` becomes `i`, which is how a
// reshape and its inverse cancel. `(n + 1) * i / n` is `i` on a diagonal. Two rolls by constants
// make one, and a border that is never reached goes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/kinds/views.hpp"

namespace lazuli::graph {

/// Bit `v` stands for variable `v`.
using VariableSet = std::uint64_t;

struct IndexExpr {
  enum class Form : std::uint8_t {
    sum,       ///< `number` plus each part times its factor
    variable,  ///< number `subject`, in [0, number)
    start,     ///< `Values[axis]` of tape entry `subject`
    divide,    ///< index `subject`, which is not negative, over `number`
    modulo,
    bound,   ///< index `subject`, brought into [0, number) by `rule`
    loaded,  ///< the value of term `subject` at `position`, wrapped and clamped into [0, number)
  };
  using Parts = std::vector<std::pair<IndexId, std::int64_t>>;

  Form form = Form::sum;
  int subject = none;
  std::int64_t number = 0;
  int axis = 0;
  Border rule = Border::clamp;
  Parts parts{};
  Position position{};

  // These follow from the above.
  VariableSet variables = 0;
  std::int64_t low = 0, high = 0;
  bool reads_data = false;
  bool has_start = false;  ///< `low` and `high` then hold only where the start is not negative
  bool is_sound = true;    ///< what it divides or bounds is always in the range that that needs

  bool operator<(const IndexExpr& other) const;
};

class IndexTable {
 public:
  IndexTable();

  const IndexExpr& operator[](IndexId id) const { return exprs_[id]; }

  IndexId variable(int number, std::int64_t extent);
  /// A start that arrives with each evaluation, for an axis of `extent`.
  IndexId start(int entry, int axis, std::int64_t extent);
  /// A start of no entry: how many rows early a block is while it fills a history, and after that
  /// 0.
  IndexId lag(int depth) { return start(none, 0, depth); }
  IndexId sum(const IndexExpr::Parts& parts, std::int64_t constant = 0);
  IndexId divide(IndexId index, std::int64_t divisor);
  IndexId modulo(IndexId index, std::int64_t divisor);
  IndexId bound(IndexId index, Border rule, std::int64_t extent);
  IndexId loaded(TermId term, const Position& position, std::int64_t extent);

  /// The row-major offset of a position, over axes `first` to `last`, exclusive.
  IndexId offset(const Position& position, const Shape& shape, int first, int last);
  IndexId offset(const Position& position, const Shape& shape) {
    return offset(position, shape, 0, static_cast<int>(shape.size()));
  }

  /// Any index as a sum.
  IndexExpr as_sum(IndexId id) const;
  VariableSet variables(const Position& position) const;
  bool reads_data(const Position& position) const;
  /// Whether an index, or what a border rule is applied to, adds one of `taps` to another variable.
  bool is_window(IndexId id, VariableSet taps) const;
  /// Whether a position names each element once as its variables run through their values.
  bool is_one_to_one(const Position& position, const Shape& shape);
  /// Whether an index is in [0, extent) whatever its variables and starts are. `low` and `high`
  /// alone do not show that, since they take each dividend and each rotated index to be valid.
  bool is_always_within(IndexId id, std::int64_t extent) const;

  /// Such as "[2 * i0, i1 + start(3, 1)]", where that is the start of tape entry 3 on axis 1.
  std::string to_string(IndexId id) const;
  std::string to_string(const Position& position, int rank) const;

 private:
  IndexId intern(const IndexExpr& expr);
  bool has_sound_operands(const IndexExpr& expr) const;
  /// Interns an expression of the index `subject` alone, and so of all that that depends on.
  IndexId derive(IndexExpr expr);
  /// `index` as `divisor * first + second`, where `second` is not negative.
  std::pair<IndexId, IndexId> split(IndexId index, std::int64_t divisor);
  /// Replaces one quotient and its remainder by their dividend, if the sum has such a pair.
  bool rejoin(std::map<IndexId, std::int64_t>& factors, std::int64_t& constant) const;

  std::vector<IndexExpr> exprs_;
  std::map<IndexExpr, IndexId> ids_;
};

}  // namespace lazuli::graph
