// Lesson 3: random numbers, with the distributions and seeding of CUDA.jl's cuRAND layer.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

void check_mean(const std::string& name, const Array& draws, double mean, double stddev) {
  const double standard_error = stddev / std::sqrt(draws.size());
  sample::check_near("the mean of " + name, lz::mean(draws).item<double>(), mean,
                     5 * standard_error);
}

void distributions() {
  lz::Generator generator(42);
  const lz::Shape many{1000, 1000};
  check_mean("uniforms", generator.uniform(many), 0.5, std::sqrt(1.0 / 12));
  check_mean("normals", generator.normal(many, {.mean = 3, .stddev = 2, .dtype = lz::float64}), 3,
             2);
  check_mean("log-normals", generator.lognormal(many), std::exp(0.5),
             std::sqrt(std::exp(2) - std::exp(1)));
  check_mean("Poisson counts", generator.poisson(many, {.lambda = 4}), 4, 2);
  check_mean("random bytes", generator.bits(many, lz::uint8), 127.5, 74);
  std::cout << "odd sizes are fine:\n" << generator.normal({3, 3}) << '\n';
}

// A draw takes its place in the stream when it is written, not when it is evaluated.
void seeds_and_offsets() {
  lz::Generator generator(42);
  const Array first = generator.uniform({8});
  const std::uint64_t bookmark = generator.offset();
  const Array second = generator.uniform({8});

  sample::check_that("an offset resumes the stream",
                     lz::array_equal(second, lz::Generator(42, bookmark).uniform({8})));
  sample::check_that("a seed repeats", lz::array_equal(first, lz::Generator(42).uniform({8})));
  sample::check_that("the system's seed does not",
                     !lz::array_equal(first, lz::Generator().uniform({8})));
}

void mistakes() {
  sample::check_refused("an integer normal",
                        [] { return lz::Generator(1).normal({2}, {.dtype = lz::int32}); });
  sample::check_refused("a floating Poisson",
                        [] { return lz::Generator(1).poisson({2}, {.dtype = lz::float32}); });
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run_lesson(argc, argv, "Distributions, seeds and offsets.",
                            {distributions, seeds_and_offsets, mistakes});
}
