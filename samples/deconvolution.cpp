// Richardson-Lucy deconvolution of an image with camera shake and photon noise.
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

/// In photons a pixel: a spoked wheel and a field of stars on a dim sky.
Array test_scene(std::int64_t n, lz::Generator& generator) {
  const Array x = lz::linspace(-1, 1, n), y = x(lz::ellipsis, lz::newaxis);
  const Array radius = lz::hypot(x, y);
  const Array spokes = radius < 0.7 && lz::sin(16 * lz::atan2(y, x)) > 0;
  const Array stars = radius > 0.8 && generator.uniform({n, n}) < 0.003;
  return 500 + 8000 * spokes.astype(lz::float32) + 20000 * stars.astype(lz::float32);
}

/// The spectrum of a slanted streak about 17 pixels long, which keeps the total light.
Array shake(std::int64_t n) {
  const Array x = lz::fftfreq(n) * n, y = x(lz::ellipsis, lz::newaxis);
  const Array along = 0.8 * x + 0.6 * y, across = 0.8 * y - 0.6 * x;
  const Array streak = lz::where(lz::abs(along) < 8.5, lz::exp(-across * across), 0);
  return lz::rfft2(streak / lz::sum(streak));
}

Array convolve(const Array& image, const Array& spectrum) {
  return lz::irfft2(lz::rfft2(image) * spectrum, {.s = image.shape()});
}

Array richardson_lucy(const Array& observed, const Array& blur, std::int64_t iterations) {
  Array estimate = observed;
  sample::Progress progress(iterations);
  for (std::int64_t done = 1; done <= iterations; ++done) {
    estimate *= convolve(observed / convolve(estimate, blur), lz::conj(blur));
    lz::eval(estimate);
    progress.reached(done);
  }
  return estimate;
}

void deconvolution(sample::CommandLine& options) {
  std::int64_t n = 384, iterations = 100;
  std::string picture = "deconvolution.png";
  options.add("--size", n, 64, 8192, "pixels along a side");
  options.add("--iterations", iterations, 30, 500, "more sharpen the noise too");
  options.add("--out", picture, "the picture");
  options.parse();

  std::cout << "device: " << lz::default_device() << '\n';
  lz::Generator generator(3);
  const Array scene = test_scene(n, generator), blur = shake(n), blurred = convolve(scene, blur);
  const Array observed = blurred + lz::sqrt(blurred) * generator.normal({n, n});
  lz::eval(scene, blur, observed);

  const sample::Stopwatch watch;
  const Array restored = richardson_lucy(observed, blur, iterations);
  lz::synchronize();
  std::cout << iterations << " iterations in " << watch.milliseconds() << " ms\n";

  const Array error = lz::vector_norm(restored - scene) / lz::vector_norm(observed - scene);
  sample::check_below("the ratio of the error after to the error before", error.item<double>(),
                      0.75);
  sample::check_near("the share of the light that is kept",
                     (lz::sum(restored) / lz::sum(observed)).item<double>(), 1, 1e-4);

  sample::Figure figure({.panels = 3, .panel_width = 384, .panel_height = 384});
  const auto side = static_cast<double>(n);
  for (const auto& [title, image] :
       {std::pair{"Scene", scene}, {"Shaken, with noise", observed}, {"Restored", restored}}) {
    figure.panel(title, {"Column", 0, side}, {"Row", 0, side});
    figure.heat_map(image, {"Photons", 0, 9000});
  }
  figure.save(picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv,
                     "Blurs a known scene, and restores it by Richardson-Lucy iteration.",
                     deconvolution);
}
