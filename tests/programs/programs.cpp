// Seeded random programs. Fused and unfused, every backend must give exactly what NumPy gives, and
// so what each other gives. A failure prints the program as Python.
//
// For a long campaign, set LAZULI_PROGRAMS to the count and LAZULI_FIRST_SEED to where it starts.
#include <cstdlib>

#include "tests/programs/generator/random_program.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

class NumpyJudge final : public Judge {
 public:
  NumpyJudge() { numpy_.run(term_helpers); }

  void execute(const std::string& python) override {
    listing_ += python + "\n";
    numpy_.run(python);
  }

  Array input(const std::string& name, const Shape& /*shape*/, DType /*dtype*/) override {
    return numpy_.value(name);
  }

  void evaluate(const std::vector<Term>& results) override {
    listing_ += "# eval";
    for (const Term& x : results) {
      listing_ += " " + x.python;
      numpy_.expect(x.value, x.python, {.any_zero = true});
    }
    listing_ += "\n";
    INFO(listing_);
    numpy_.check();
  }

 private:
  Oracle numpy_;
  std::string listing_;
};

void run_programs(std::uint64_t usual_count) {
  for (const std::uint64_t seed : seeds(usual_count)) {
    CAPTURE(seed);
    NumpyJudge judge;
    CHECK_NOTHROW(run_random_program(seed, judge));
  }
}

TEST_CASE("fused random programs match NumPy") {
  ON_EACH_BACKEND();
  run_programs(is_emulated() ? 8 : 24);
}

TEST_CASE("unfused random programs match NumPy") {
  ON_EACH_BACKEND();
  const ScopedOptions unfused({.fuse = false});
  run_programs(is_emulated() ? 1 : 4);
}

}  // namespace
}  // namespace lazuli::test
