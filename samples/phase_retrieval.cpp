// Phase retrieval from coded diffraction patterns. A detector sees only the magnitude of an image's
// spectrum, through each of a few random masks. Gradient descent finds the image that explains
// them.
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;
using lz::Arrays;

namespace {

/// Rings that absorb, and a few smooth bumps that delay the light.
Array specimen(std::int64_t n) {
  const Array x = lz::linspace(-1, 1, n), y = x(lz::ellipsis, lz::newaxis);
  const Array rings = 0.65 + 0.35 * lz::cos(30 * lz::square(lz::hypot(x, y)));
  return lz::polar(rings, 1.2 * lz::sin(5 * x) * lz::sin(4 * y));
}

Array magnitudes(const Array& image, const Array& masks) {
  return lz::abs(lz::fft2(image * masks, {.norm = lz::Norm::ortho}));
}

Array recover(const Array& measured, const Array& masks, std::int64_t iterations) {
  const lz::Objective misfit = [&](const Arrays& in) {
    return lz::sum(lz::square(magnitudes(in[0], masks) - measured)) / masks.shape(0);
  };
  const lz::Function descend = lz::compile([&](const Arrays& in) {
    const Array velocity = 0.6 * in[1] - 0.5 * lz::grad(misfit, {in[0]})[0];
    return Arrays{in[0] + velocity, velocity};
  });
  const lz::Shape shape = masks(0).shape();
  Arrays state{lz::ones(shape, lz::complex64), lz::zeros(shape, lz::complex64)};
  sample::Progress progress(iterations);
  for (std::int64_t done = 1; done <= iterations; ++done) {
    state = descend(state);
    progress.reached(done);
  }
  return state[0];
}

void phase_retrieval(sample::CommandLine& options) {
  std::int64_t n = 256, patterns = 8, iterations = 100;
  std::string picture = "phase_retrieval.png";
  options.add("--size", n, 32, 4096, "pixels along a side");
  options.add("--patterns", patterns, 6, 64, "masks, and so patterns");
  options.add("--iterations", iterations, 60, 10000, "steps of descent");
  options.add("--out", picture, "the picture");
  options.parse();

  std::cout << "device: " << lz::default_device() << '\n';
  const Array truth = specimen(n);
  const Array masks =
      lz::polar(1, lz::Generator(1).uniform({patterns, n, n}, {.high = 2 * std::numbers::pi}));
  const Array measured = magnitudes(truth, masks);
  lz::eval(truth, masks, measured);

  // No pattern changes with the phase of the whole image, so that is taken from the truth.
  const Array found = recover(measured, masks, iterations);
  const Array image = found * lz::sign(lz::sum(truth * lz::conj(found)));
  sample::check_below("the relative error",
                      (lz::vector_norm(image - truth) / lz::vector_norm(truth)).item<double>(),
                      1e-3);

  sample::Figure figure({.panels = 3, .panel_width = 384, .panel_height = 384});
  const auto show = [&, side = static_cast<double>(n)](const char* title, const Array& values,
                                                       const sample::Axis& scale) {
    figure.panel(title, {"Column", 0, side}, {"Row", 0, side});
    figure.heat_map(values, scale);
  };
  show("One of the patterns", measured(0), {"Magnitude", 0, 2});
  show("Recovered amplitude", lz::abs(image), {"Amplitude", 0, 1});
  show("Recovered phase", lz::angle(image), {"Radians", -1.5, 1.5});
  figure.save(picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv,
                     "Recovers an image from the magnitudes of its diffraction patterns.",
                     phase_retrieval);
}
