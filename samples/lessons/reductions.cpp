// Lesson 5: reductions along any set of axes, and the other families of operations in ND4J.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

// The axes need not be next to each other.
void accumulations() {
  const Array x = lz::arange(24, lz::float32).reshape({2, 3, 4});
  std::cout << "sums over axes 0 and 2: " << lz::sum(x, {0, 2}) << '\n';
  sample::check_that("the means are right",
                     lz::allclose(lz::mean(x, {0, 2}), lz::array({7.5, 11.5, 15.5})));
  sample::check_near("the sample variance", lz::var(x, {.ddof = 1}).item<double>(), 50, 1e-4);
}

// These are not built in. Written as expressions, they make one pass and store nothing between.
void distances() {
  const Array a = lz::array({{1.0, 2.0, 2.0}, {3.0, 0.0, 4.0}});
  const Array b = lz::array({{2.0, 4.0, 4.0}, {0.0, 12.0, 0.0}});
  const Array cosine = lz::sum(a * b, 1) / lz::sqrt(lz::sum(a * a, 1) * lz::sum(b * b, 1));
  const Array euclidean = lz::sqrt(lz::sum(lz::square(a - b), 1));
  const Array manhattan = lz::sum(lz::abs(a - b), 1);
  std::cout << lz::explain({cosine, euclidean, manhattan});
  lz::eval(cosine, euclidean, manhattan);
  sample::check_that("the cosine similarities are 1 and 0",
                     lz::allclose(cosine, lz::array({1, 0})));
  sample::check_that("the Euclidean distances are 3 and 13",
                     lz::allclose(euclidean, lz::array({3, 13})));
  sample::check_that("the Manhattan distances are 5 and 19",
                     lz::allclose(manhattan, lz::array({5, 19})));
}

void index_accumulations() {
  const Array x = lz::array({{1, -9, 4}, {6, 6, -2}});
  sample::check_that("argmax takes the first of a tie",
                     lz::array_equal(lz::argmax(x, 1), lz::array({2, 0})));
  sample::check_near("the place of the largest magnitude", lz::argmax(lz::abs(x)).item<double>(), 1,
                     0);
}

// keepdims leaves an axis of extent 1, which broadcasts back over the array.
void broadcasts_and_transforms() {
  const Array x = lz::array({{1.0, 3.0}, {10.0, 30.0}});
  const Array scores =
      (x - lz::mean(x, 1, {.keepdims = true})) / lz::stddev(x, 1, {.keepdims = true});
  sample::check_that("each row's scores are -1 and 1", lz::allclose(scores, lz::array({-1, 1})));
  sample::check_near("tanh of half a score", lz::tanh(0.5 * scores)(0, 1).item<double>(),
                     std::tanh(0.5), 1e-14);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run_lesson(
      argc, argv, "Accumulations, distances, argmax and broadcasts.",
      {accumulations, distances, index_accumulations, broadcasts_and_transforms});
}
