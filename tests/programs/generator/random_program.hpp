// A seeded random program, which writes itself as Python while it runs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lazuli/function.hpp"
#include "tests/programs/generator/terms.hpp"

namespace lazuli::test {

/// Follows a program: gives it its inputs, and evaluates its results.
class Judge {
 public:
  virtual ~Judge() = default;

  /// The Python for a statement that the program has just run.
  virtual void execute(const std::string& python) = 0;
  /// The evaluated array that Python knows as `name`.
  virtual Array input(const std::string& name, const Shape& shape, DType dtype) = 0;
  virtual void evaluate(const std::vector<Term>& results) = 0;
};

void run_random_program(std::uint64_t seed, Judge& judge);

/// From 0, unless LAZULI_PROGRAMS and LAZULI_FIRST_SEED ask for a longer campaign.
std::vector<std::uint64_t> seeds(std::uint64_t usual_count);

/// The same program as a function, whose results are the arrays of its last evaluation.
struct RandomFunction {
  Arrays arguments;  ///< evaluated, on the default device
  Body body;
};
RandomFunction random_function(std::uint64_t seed);

}  // namespace lazuli::test
