#include "tests/programs/generator/random_program.hpp"

#include "graph/base/text.hpp"

namespace lazuli::test {
namespace {

using graph::text;

/// Keeps sums of whole numbers exact in float32.
constexpr std::int64_t most_elements = 300'000;

bool broadcasts_to(const Shape& from, const Shape& to) {
  if (from.size() > to.size()) return false;
  for (int back = 1; back <= std::ssize(from); ++back) {
    if (from[-back] != 1 && from[-back] != to[-back]) return false;
  }
  return true;
}

/// Writes itself as it runs.
class RandomProgram {
 public:
  RandomProgram(std::uint64_t seed, Judge& judge) : dice_(seed), judge_(judge) {}

  void run() {
    input(random_shape(dice_));
    for (int length = dice_.pick({3, 6, 10, 16, 24}); length > 0; --length) statement();
    for (int drops = dice_.below(std::ssize(held_)); drops > 0; --drops) drop();
    evaluate(3);
    evaluate(1);
  }

 private:
  void statement() {
    const int kind = dice_.below(20);
    if (kind == 0) return evaluate(3);
    if (kind == 1) return drop();
    if (kind < 5) return assign();
    const std::size_t operand = recent();
    const Term result = expression(Term(held_[operand]));
    if (result.value.size() > most_elements) return;
    Term& target = dice_.one_in(3) ? held_[operand] : held_.emplace_back(Term{{}, new_name()});
    target.value = result.value;
    judge_.execute(text(target.python, " = np.asarray(", result.python, ")"));
  }

  Term expression(const Term& x) {
    const int kind = dice_.below(16);
    if (kind < 2) return unary(dice_, x);
    if (kind < 6) return binary(dice_, x, partner(x.value.shape()));
    if (kind < 10) return rearranged(dice_, x);
    if (kind < 11) return combined(dice_, x, partner(x.value.shape()));
    if (kind < 12) return along_rows(dice_, x);
    const Term reduction = reduced(dice_, x);
    const bool feeds_back = kind < 14 && broadcasts_to(reduction.value.shape(), x.value.shape());
    return feeds_back ? binary(dice_, x, reduction) : reduction;
  }

  /// Assigns to a part of an array, often from another part of itself.
  void assign() {
    const std::size_t target = recent();
    const Term old = held_[target];
    const RandomIndex index = random_index(dice_, old.value.shape());
    const Term source = dice_.one_in(2) ? rearranged(dice_, old) : old;
    Term part = source.value.shape() == old.value.shape()
                    ? Term{source.value.slice(index.index), source.python + index.python}
                    : partner(old.value.slice(index.index).shape());
    if (dice_.one_in(2)) part = binary(dice_, part, partner(part.value.shape()));
    part = converted(part, old.value.dtype());
    held_[target].value.at(index.index) = part.value;
    judge_.execute(text("part = ", part.python, "; ", old.python, " = ", old.python, ".copy(); ",
                        old.python, index.python, " = part"));
  }

  /// Evaluates one array in `rarity` together, and always the newest.
  void evaluate(int rarity) {
    std::vector<Term> chosen;
    for (const Term& x : held_) {
      if (dice_.one_in(rarity) || &x == &held_.back()) chosen.push_back(x);
    }
    judge_.evaluate(chosen);
  }

  void drop() {
    if (held_.size() == 1) return;
    const auto dropped = held_.begin() + dice_.below(std::ssize(held_) - 1);
    judge_.execute("del " + dropped->python);
    held_.erase(dropped);
  }

  Term input(const Shape& shape) {
    const std::string name = new_name();
    const DType dtype = random_type(dice_);
    judge_.execute(text(name, " = sample(", shape, ", '", dtype, "')"));
    if (dtype == float32 && dice_.one_in(8)) judge_.execute(text(name, ".flat[5::97] = np.nan"));
    return held_.emplace_back(Term{judge_.input(name, shape, dtype), name});
  }

  /// An array that broadcasts to `shape`. Most come from one that exists, so that work is shared,
  /// and read at several places.
  Term partner(const Shape& shape) {
    for (int tries = 0; tries < 5; ++tries) {
      Term x = held_[recent()];
      if (dice_.one_in(4)) x = dice_.one_in(3) ? along_rows(dice_, x) : reduced(dice_, x);
      if (dice_.one_in(2)) x = rearranged(dice_, x);
      if (broadcasts_to(x.value.shape(), shape)) return x;
      if (x.value.size() > 0 && dice_.one_in(8)) return resized(x, shape);
    }
    Shape smaller;
    for (const std::int64_t extent : shape) smaller.push_back(dice_.one_in(4) ? 1 : extent);
    return input(smaller);
  }

  /// Favours the newest arrays, so that chains grow long.
  std::size_t recent() {
    return held_.size() - 1 -
           static_cast<std::size_t>(dice_.one_in(3) ? dice_.below(std::ssize(held_)) : 0);
  }

  std::string new_name() { return text("v", names_++); }

  Dice dice_;
  Judge& judge_;
  std::vector<Term> held_;  ///< each with its name for `python`
  int names_ = 0;
};

}  // namespace

void run_random_program(std::uint64_t seed, Judge& judge) { RandomProgram(seed, judge).run(); }

}  // namespace lazuli::test
