// Holds results against NumPy and SciPy themselves, which oracle.py runs while the test does.
//
//   Oracle numpy;
//   const Array x = numpy.input("x", "sample((3, 4), 'float32')");
//   numpy.expect(lz::flip(x, 0), "np.flip(x, 0)");
//   numpy.expect(lz::exp(x), "np.exp(x)", {.ulps = 4});
//   numpy.check();
//
// Expressions see `np`, `scipy`, `bfloat16` and the helpers in oracle_values.py. Arrays travel as
// .npy files, and are compared on the host.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "lazuli/array.hpp"
#include "tests/support/compare.hpp"

namespace lazuli::test {

/// By default the same shape, type and values, and the same sign wherever both have a zero.
/// Infinities and NaN must always be in the same places.
struct Match {
  Named _{};
  /// The error allowed, in the result type's epsilon times the expected magnitude.
  double ulps = 0;
  /// The least that this magnitude is taken to be, for results that come from cancellation.
  double floor = 0;
  /// Takes the magnitude of the largest expected element for all, as suits a transform.
  bool of_largest = false;
  bool any_zero = false;
  /// Lets the expected values be of another type, such as a more precise one.
  bool any_type = false;
};

/// Compares evaluated arrays on any devices, and launches no kernel.
Verdict matches(const Array& actual, const Array& expected, const Match& match = {});

/// A Python scope. A new one starts with no names of its own and the same random seed.
class Oracle {
 public:
  Oracle();
  Oracle(const Oracle&) = delete;
  Oracle& operator=(const Oracle&) = delete;
  /// Fails the test if an expectation was never checked.
  ~Oracle();

  void run(std::string_view statements);
  /// Python's `str` of an expression.
  std::string text(std::string_view expression);
  /// An expression's value, on the default device.
  Array value(std::string_view expression);
  /// The same, and later expressions know it as `name`.
  Array input(std::string_view name, std::string_view expression);

  /// Works out the expected value now, and leaves `actual` lazy.
  void expect(const Array& actual, std::string_view expression, const Match& match = {});
  /// Evaluates every result together, so that they share kernels, and checks each.
  void check();

 private:
  struct Expectation {
    Array actual, expected;
    Match match;
    std::string description;
  };

  std::string ask(std::string_view verb, std::string_view code) const;

  int scope_;
  std::vector<Expectation> pending_;
};

}  // namespace lazuli::test
