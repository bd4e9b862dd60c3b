#include <cstdlib>
#include <numeric>

#include "lazuli/lazuli.hpp"
#include "tests/programs/generator/random_program.hpp"

namespace lazuli::test {
namespace {

/// Hands out the arguments in order, and makes up those that it lacks.
class Caller final : public Judge {
 public:
  explicit Caller(Arrays given) : arguments(std::move(given)) {}

  void execute(const std::string& /*python*/) override {}

  Array input(const std::string& /*name*/, const Shape& shape, DType dtype) override {
    if (used_ == arguments.size()) {
      Array x = Generator(used_).integers(shape, -9, 10);
      if (dtype == complex64 || dtype == complex128) x = make_complex(x, flip(x));
      arguments.push_back(x.astype(dtype));
    }
    return arguments[used_++];
  }

  void evaluate(const std::vector<Term>& terms) override {
    results.clear();
    for (const Term& x : terms) results.push_back(x.value);
  }

  Arrays arguments, results;

 private:
  std::size_t used_ = 0;
};

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoull(value) : otherwise;
}

}  // namespace

std::vector<std::uint64_t> seeds(std::uint64_t usual_count) {
  std::vector<std::uint64_t> all(setting("LAZULI_PROGRAMS", usual_count));
  std::iota(all.begin(), all.end(), setting("LAZULI_FIRST_SEED", 0));
  return all;
}

RandomFunction random_function(std::uint64_t seed) {
  Caller first({});
  run_random_program(seed, first);
  first.results.clear();
  eval(first.arguments);
  return {first.arguments, [seed](const Arrays& arguments) {
            Caller caller(arguments);
            run_random_program(seed, caller);
            return caller.results;
          }};
}

}  // namespace lazuli::test
