// Lesson 1: real and complex transforms, and a little linear algebra. These are the jobs of
// scikit-cuda's demos.
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

double distance(const Array& x, const Array& expected) {
  return (lz::vector_norm(x - expected) / lz::vector_norm(expected)).item<double>();
}

// There are no plans to make or keep. Axes that are not transformed are the batch.
void round_trips() {
  const std::vector<std::pair<lz::Shape, lz::Axes>> cases{
      {{65536}, {0}}, {{1024, 512}, {0, 1}}, {{16, 65536}, {1}}, {{16, 256, 256}, {1, 2}}};
  lz::Generator generator(1);
  for (const auto& [shape, axes] : cases) {
    const Array x = lz::copy(generator.uniform(shape));
    const Array half = lz::rfftn(x, {.axes = axes}), whole = lz::fftn(x, {.axes = axes});
    lz::eval(half, whole);
    std::cout << shape << " has a real spectrum of shape " << half.shape() << '\n';
    sample::check_below("its error in bin 0",
                        distance(lz::flatten(half)(0), lz::flatten(lz::sum(x, axes))(0)), 1e-5);
    sample::check_below("the real round trip's error",
                        distance(lz::irfftn(half, {.axes = axes}), x), 1e-5);
    sample::check_below("the complex round trip's error",
                        distance(lz::ifftn(whole, {.axes = axes}), x), 1e-5);
  }
}

// There is no in-place call either: when nothing else holds x, its memory is reused.
void in_place() {
  Array x = lz::copy(lz::ones({16, 4096}, lz::complex64));
  const void* before = x.data();
  x = lz::fft(x);
  sample::check_that("x = fft(x) keeps its memory", x.data() == before);
  sample::check_near("bin 0 of 4096 ones", x(0, 0).item<std::complex<float>>().real(), 4096, 0);
}

void linear_algebra() {
  lz::Generator generator(2);
  const Array a = generator.normal({50, 30}, {.dtype = lz::complex128});
  // multi_dot picks the order that takes the fewest multiplications.
  sample::check_below("the error of a pinv(a) a = a",
                      distance(lz::multi_dot({a, lz::pinv(a), a}), a), 1e-12);

  Array lower = lz::tril(lz::ones({3, 3}));
  lower.at(lz::Slice{}, 2) = lz::array({7, 8, 9});  // NumPy's lower[:, 2] = ...
  std::cout << lower << '\n';
  sample::check_that("the column is written",
                     lz::array_equal(lower, lz::array({{1, 0, 7}, {1, 1, 8}, {1, 1, 9}})));
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run_lesson(argc, argv,
                            "Transforms there and back, a pseudo-inverse, and writing a column.",
                            {round_trips, in_place, linear_algebra});
}
