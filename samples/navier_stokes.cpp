// Two-dimensional incompressible flow on a periodic square: pseudo-spectral, in float64.
#include <cmath>
#include <complex>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;
using namespace std::complex_literals;

namespace {

constexpr double pi = std::numbers::pi;

/// The vorticity equation on `n` by `n` points. A state is the spectrum of the vorticity.
class Flow {
 public:
  Flow(std::int64_t n, double viscosity, double wind) : n_(n), viscosity_(viscosity), wind_(wind) {
    const double spacing = 1 / static_cast<double>(n);
    kx_ = lz::rfftfreq(n, spacing, lz::float64);
    ky_ = lz::fftfreq(n, spacing, lz::float64)(lz::ellipsis, lz::newaxis);
    k2_ = kx_ * kx_ + ky_ * ky_;
    inverse_k2_ = lz::where(k2_ > 0, 1 / k2_, 0);
    kept_ = lz::maximum(kx_, lz::abs(ky_)) <
            (static_cast<double>(n) - 0.5) / 3;  // so that products do not alias
    lz::eval(kx_, ky_, k2_, inverse_k2_, kept_);
  }

  Array x() const { return lz::linspace(0, 2 * pi, n_, {.endpoint = false, .dtype = lz::float64}); }
  Array y() const { return x()(lz::ellipsis, lz::newaxis); }
  Array to_state(const Array& field) const { return lz::rfft2(field) * kept_; }
  Array to_field(const Array& w) const { return lz::irfft2(w, {.s = {n_, n_}}); }

  /// The mean kinetic energy, and the rate at which viscosity takes it.
  Array energy(const Array& w) const {
    return lz::mean(to_field(w) * to_field(w * inverse_k2_)) / 2;
  }
  Array dissipation(const Array& w) const { return viscosity_ * lz::mean(lz::square(to_field(w))); }

  /// Steps short enough to be stable, for speeds up to about 2.
  std::int64_t steps_for(double time) const {
    const auto n = static_cast<double>(n_);
    return std::llround(std::ceil(time * std::max(0.6 * n, viscosity_ * n * n / 8)));
  }

  Array runge_kutta(const Array& w, double dt) const {
    const Array a = change(w), b = change(w + dt / 2 * a), c = change(w + dt / 2 * b);
    return w + dt / 6 * (a + 2 * (b + c) + change(w + dt * c));
  }

 private:
  Array change(const Array& w) const {
    const Array stream = w * inverse_k2_;
    const Array u = wind_ + to_field(1i * ky_ * stream), v = to_field(-1i * kx_ * stream);
    const Array advection = u * to_field(1i * kx_ * w) + v * to_field(1i * ky_ * w);
    return -to_state(advection) - viscosity_ * k2_ * w;
  }

  std::int64_t n_;
  double viscosity_, wind_;
  Array kx_, ky_, k2_, inverse_k2_, kept_;
};

/// Taylor-Green vortices in a steady wind drift and fade, and keep their shape.
void check_exact_solution(std::int64_t n) {
  constexpr double viscosity = 1e-3, wind = 0.7, dt = 1e-3;
  constexpr int steps = 10;
  const Flow flow(n, viscosity, wind);
  const auto exact = [&flow](double t) {
    return 2 * lz::sin(flow.x() - wind * t) * lz::sin(flow.y()) * std::exp(-2 * viscosity * t);
  };
  Array w = flow.to_state(exact(0));
  for (int step = 0; step < steps; ++step) {
    w = flow.runge_kutta(w, dt);
    lz::eval(w);
  }
  sample::check_below("the error against the Taylor-Green solution",
                      lz::max(lz::abs(flow.to_field(w) - exact(steps * dt))).item<double>(), 1e-11);
}

/// Two opposed shear layers, with a ripple that makes them roll up.
Array shear_layers(const Flow& flow) {
  constexpr double thickness = pi / 15;
  const auto layer = [&flow](double at) {
    return 1 / (thickness * lz::square(lz::cosh((flow.y() - at) / thickness)));
  };
  return layer(1.5 * pi) - layer(0.5 * pi) + 0.05 * lz::cos(flow.x());
}

void navier_stokes(sample::CommandLine& options) {
  std::int64_t n = 256;
  double time = 8, viscosity = 2e-4;
  std::string picture = "navier_stokes.png";
  options.add("--size", n, 32, 2048, "points along a side");
  options.add("--time", time, 0.001, 1000, "how long the flow runs");
  options.add("--viscosity", viscosity, 2e-4, 0.02, "kinematic viscosity");
  options.add("--out", picture, "the picture");
  options.parse();

  std::cout << "device: " << lz::default_device() << '\n';
  check_exact_solution(n);

  const Flow flow(n, viscosity, 0);
  const std::int64_t steps = flow.steps_for(time);
  const double dt = time / static_cast<double>(steps);
  const Array start = lz::copy(flow.to_state(shear_layers(flow)));
  Array w = start, lost = dt / 2 * flow.dissipation(w);
  const sample::Stopwatch watch;
  sample::Progress progress(steps);
  for (std::int64_t step = 1; step <= steps; ++step) {
    w = flow.runge_kutta(w, dt);
    lost += (step == steps ? dt / 2 : dt) * flow.dissipation(w);
    lz::eval(w, lost);
    progress.reached(step);
  }
  lz::synchronize();
  std::cout << steps << " steps in " << watch.milliseconds() << " ms\n";
  sample::check_near("the ratio of energy lost to energy dissipated",
                     ((flow.energy(start) - flow.energy(w)) / lost).item<double>(), 1, 1e-3);

  sample::Figure figure({.panels = 2, .panel_width = 512, .panel_height = 512});
  for (const bool last : {false, true}) {
    figure.panel(last ? "Shear layers at the end" : "Shear layers at the start", {"x", 0, 2 * pi},
                 {"y", 0, 2 * pi});
    figure.heat_map(flow.to_field(last ? w : start), {"Vorticity", -5, 5});
  }
  figure.save(picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Rolls up a double shear layer with a pseudo-spectral solver.",
                     navier_stokes);
}
