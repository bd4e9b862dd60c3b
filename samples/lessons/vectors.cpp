// Lesson 4: vectors, ranges and slices, as users of ViennaCL know them.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <list>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

// Any range of numbers goes in, and comes out.
void to_and_from_the_host() {
  std::list<double> values{1, 2, 3};
  (2 * lz::array(values)).copy_to(values);
  sample::check_that("a std::list is doubled", values == std::list<double>{2, 4, 6});
}

// x(...) reads and x.at(...) writes. A slice is a value, so an overlap needs no care.
void slices() {
  Array x = lz::arange(8);
  const Array old = x;
  x.at(lz::Slice{1, {}}) = x(lz::Slice{{}, -1});          // x[1:] = x[:-1]
  x.at(lz::Slice{{}, {}, 2}) += 10 * x(lz::Slice{4, 8});  // x[::2] += 10 * x[4:8]
  std::cout << x << '\n';
  sample::check_that("both assignments hold",
                     lz::array_equal(x, lz::array({30, 0, 41, 2, 53, 4, 65, 6})));
  sample::check_that("a copy of the handle keeps its value", lz::array_equal(old, lz::arange(8)));
}

void norms() {
  const Array x = lz::array({3.0, -4.0, 12.0});
  sample::check_near("the inner product", lz::vecdot(x, x).item<double>(), 169, 0);
  sample::check_near("the 1-norm", lz::vector_norm(x, {.ord = 1}).item<double>(), 19, 0);
  sample::check_near("the infinity-norm", lz::vector_norm(x, {.ord = INFINITY}).item<double>(), 12,
                     0);
  // The 2-norm is an array with no axes. It stays on the device, and nothing waits for it.
  const Array unit = x / lz::vector_norm(x);
  sample::check_near("the unit vector's last element", unit(-1).item<double>(), 12.0 / 13, 1e-15);
}

void worst_difference() {
  const Array a = lz::copy(lz::linspace(0, 1, 100000)), b = lz::copy(a * 1.25);
  const Array scale = lz::maximum(lz::abs(a), lz::abs(b));
  const Array worst = lz::max(lz::where(scale > 0, lz::abs(a - b) / scale, 0));
  std::cout << "each vector is read once:\n" << lz::explain({worst});
  sample::check_near("the worst relative difference", worst.item<double>(), 0.2, 1e-6);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run_lesson(argc, argv, "Copies, slices, norms and device scalars.",
                            {to_and_from_the_host, slices, norms, worst_difference});
}
