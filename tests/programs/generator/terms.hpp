// Random expressions, each written twice: as a lazy array, and as the Python that NumPy runs.
//
// Every one has a single right answer to the last bit, but for the signs of zeros. Operations whose
// rounding depends on their order or on the device are given small whole numbers.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "lazuli/array.hpp"

namespace lazuli::test {

struct Term {
  Array value;
  std::string python;
};

/// Draws alike with every standard library, which `<random>`'s distributions do not.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  int below(std::int64_t count) { return static_cast<int>(between(0, count - 1)); }
  bool one_in(int count) { return below(count) == 0; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(std::ssize(choices))];
  }

 private:
  std::mt19937_64 engine_;
};

/// The Python helpers that terms call.
extern const std::string_view term_helpers;

DType random_type(Dice& dice);
/// Extents of 0 and 1, odd ones, and ones on either side of a vector, warp or block.
Shape random_shape(Dice& dice);

struct RandomIndex {
  std::vector<Index> index;
  std::string python;
};
RandomIndex random_index(Dice& dice, const Shape& shape);

/// Floating whole numbers below 50 in size, which depend on `x`.
Array whole(const Array& x);

Term converted(const Term& x, DType dtype);
Term unary(Dice& dice, const Term& x);
/// The operands must broadcast.
Term binary(Dice& dice, const Term& a, const Term& b);
Term rearranged(Dice& dice, const Term& x);
/// `numpy.resize` of an array that is not empty.
Term resized(const Term& x, const Shape& shape);
/// `other` must broadcast to the shape of `x`.
Term combined(Dice& dice, const Term& x, const Term& other);
Term reduced(Dice& dice, const Term& x);
/// A scan, a sort, a transform or a matrix product.
Term along_rows(Dice& dice, const Term& x);

}  // namespace lazuli::test
