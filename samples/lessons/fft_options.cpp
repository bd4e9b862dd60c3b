// Lesson 2: the options of an FFT, which are those of NumPy and of MXNet's operator.
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

constexpr lz::Tolerance rounding{.rtol = 1e-5, .atol = 1e-4};

void length_axis_and_norm() {
  const Array x = lz::array({{1, 2, 3}, {4, 5, 6}});  // integers are cast on the way in
  std::cout << "padded to 4:\n" << lz::fft(x, {.n = 4}) << '\n';
  sample::check_that("n truncates",
                     lz::allclose(lz::fft(x, {.n = 2}), lz::array({{3, -1}, {9, -1}})));
  sample::check_that("any axis will do",
                     lz::allclose(lz::fft(x, {.axis = 0}), lz::array({{5, 7, 9}, {-3, -3, -3}})));
  sample::check_near("the energy under Norm::ortho",
                     lz::sum(lz::abs2(lz::fft(x, {.norm = lz::Norm::ortho}))).item<double>(), 91,
                     1e-9);
  sample::check_that("an empty batch stays empty",
                     lz::fft(lz::zeros({0, 4})).shape() == lz::Shape{0, 4});
}

// A batch size caps the transforms in one library call, and with them the scratch memory.
void batch_size() {
  const Array x = lz::copy(lz::Generator(1).normal({300, 101}));  // a prime length is fine
  const Array expected = lz::copy(lz::fft(x));
  for (const auto& [size, calls] : {std::pair{1, 300}, {128, 3}, {1000, 1}}) {
    lz::reset_stats();
    const Array spectra = lz::fft(x, {.batch_size = size});
    lz::eval(spectra);
    sample::check_that(
        "300 rows by " + std::to_string(size) + " take " + std::to_string(calls) + " call(s)",
        lz::stats().fft_calls == calls);
    sample::check_that("and give the same values", lz::allclose(spectra, expected, rounding));
  }
}

// A bad option throws on the line that wrote it, before anything runs.
void mistakes() {
  sample::check_refused("n = 0", [] { return lz::fft(lz::ones({8}), {.n = 0}); });
  sample::check_refused("batch_size = 0", [] { return lz::fft(lz::ones({8}), {.batch_size = 0}); });
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run_lesson(argc, argv, "Padding, axes, norms and batch sizes of an FFT.",
                            {length_axis_and_norm, batch_size, mistakes});
}
