// The Taylor-Green vortex, by a pseudo-spectral method in three dimensions. The same source runs on
// one device or on many: each time step is one function of the whole velocity field.
#include <cmath>
#include <complex>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <lazuli/mpi.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"

namespace lz = lazuli;
using lz::Array;
using lz::Arrays;
using lz::mpi::Sharded;

namespace {

/// The state is the spectra of the three components: (3, x, y, z). It is cut along y, which is
/// where a transform of a field that is cut along x leaves it.
constexpr int cut_axis = 2;

Array to_spectra(const Array& field) { return lz::rfftn(field, {.norm = lz::Norm::forward}); }
Array to_field(const Array& spectra) { return lz::irfftn(spectra, {.norm = lz::Norm::forward}); }

Arrays cross(const Arrays& a, const Arrays& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Arrays each(const Arrays& components, const std::function<Array(const Array&)>& f) {
  return {f(components[0]), f(components[1]), f(components[2])};
}

Arrays components_of(const Array& state) { return {state(0), state(1), state(2)}; }

/// Each of these varies along its own axis of a grid.
Arrays along_axes(const Array& x, const Array& y, const Array& z) {
  return {x.reshape({-1, 1, 1}), y.reshape({-1, 1}), z};
}

class Flow {
 public:
  Flow(std::int64_t side, double reynolds)
      : side_(side),
        reynolds_(reynolds),
        k_(along_axes(lz::fftfreq(side) * side, lz::fftfreq(side) * side,
                      lz::rfftfreq(side) * side)) {}

  /// The vortex has only the eight modes with wave numbers of 1 or -1.
  Array start() const {
    const Array is_mode =
        lz::round(lz::abs(k_[0])) == 1 && lz::round(lz::abs(k_[1])) == 1 && lz::round(k_[2]) == 1;
    const auto sine = [&](const Array& k) {
      return lz::where(is_mode, lz::make_complex(0, -k / 8), 0);
    };
    return lz::stack({sine(k_[0]), -sine(k_[1]), 0 * sine(k_[0])});
  }

  /// By the midpoint rule.
  Array step(const Array& state, const Array& dt) const {
    const auto moved = [&](const Arrays& by, const Array& time) {
      return Arrays{state(0) + time * by[0], state(1) + time * by[1], state(2) + time * by[2]};
    };
    return lz::stack(moved(rate(moved(rate(components_of(state)), dt / 2)), dt));
  }

  Array mean_square_vorticity(const Array& state) const {
    const Arrays w = each(curl(components_of(state)), to_field);
    return lz::mean(w[0] * w[0] + w[1] * w[1] + w[2] * w[2]);
  }

 private:
  Arrays curl(const Arrays& u) const {
    return each(cross(k_, u), [](const Array& x) { return x * std::complex<float>(0, 1); });
  }

  /// `u x curl(u)` without its aliases, less the pressure's gradient, and less what viscosity
  /// takes.
  Arrays rate(const Arrays& u) const {
    const Array k2 = k_[0] * k_[0] + k_[1] * k_[1] + k_[2] * k_[2];
    const Array is_kept =
        3 * lz::maximum(lz::maximum(lz::abs(k_[0]), lz::abs(k_[1])), k_[2]) < side_;
    Arrays force = each(cross(each(u, to_field), each(curl(u), to_field)), to_spectra);
    const Array pressure =
        (k_[0] * force[0] + k_[1] * force[1] + k_[2] * force[2]) / lz::maximum(k2, 1);
    for (std::size_t i = 0; i < 3; ++i)
      force[i] = lz::where(is_kept, force[i] - k_[i] * pressure - k2 / reynolds_ * u[i], 0);
    return force;
  }

  std::int64_t side_;
  double reynolds_;
  Arrays k_;
};

/// The series of Taylor and Green (1937), to the fourth power of the time.
double early_vorticity(double t, double r) {
  const double second = 5.0 / 48 + 18 / (r * r), third = (5.0 / 3 + 36 / (r * r)) / r;
  const double fourth = 50.0 / (99 * 64) + 1835 / (144 * r * r) + 54 / std::pow(r, 4);
  return 0.75 * (1 + t * (-6 / r + t * (second + t * (-third + t * fourth))));
}

// A real field's mean has no imaginary part, so a checkpoint keeps its time there, and is one file.

void save_checkpoint(const std::string& path, const Sharded& state, double time) {
  const lz::Function stamp = lz::compile([time](Arrays in) {
    in[0].at(0, 0, 0, 0) = std::complex<float>(0, static_cast<float>(time));
    return in;
  });
  lz::mpi::save_npy(path, lz::mpi::call(stamp, {state})[0]);
}

Array open_checkpoint(const std::string& path, double& time) {
  Array state = lz::open_npy(path);
  const std::int64_t side = state.ndim() == 4 ? state.shape(1) : 0;
  if (state.dtype() != lz::complex64 || side % 2 != 0 ||
      state.shape() != lz::Shape{3, side, side, side / 2 + 1})
    throw std::runtime_error("'" + path +
                             "' is no checkpoint: that is complex64 of shape (3, n, n, n / 2 + 1)");
  time = lz::imag(state(0, 0, 0, 0)).item<double>();
  state.at(0, 0, 0, 0) = 0;
  return state;
}

void taylor_green(sample::CommandLine& options) {
  std::int64_t side = 64;
  double end = 2, reynolds = 200, time = 0;
  std::string resume, checkpoint;
  options.add("--size", side, 16, 4096, "points along a side, an even number");
  options.add("--time", end, 0, 100, "at which to stop");
  options.add("--reynolds", reynolds, 50, 1e5, "give it again when resuming");
  options.add("--resume", resume, "a checkpoint to start from, made by any number of ranks");
  options.add("--checkpoint", checkpoint, "where to save the last state");
  options.parse();
  if (side % 2 != 0)
    throw std::runtime_error("--size must be even, but is " + std::to_string(side));

  const lz::mpi::Group world = lz::mpi::Group::world();
  if (world.rank() != 0) std::cout.setstate(std::ios::failbit);
  std::cout << "device: " << lz::default_device() << ", ranks: " << world.size() << '\n';
  const Array saved = resume.empty() ? Array() : open_checkpoint(resume, time);
  if (!resume.empty()) side = saved.shape(1);
  const Flow flow(side, reynolds);
  Sharded state = lz::mpi::shard(resume.empty() ? flow.start() : saved, cut_axis);

  const lz::Function step =
      lz::compile([&](const Arrays& in) { return Arrays{flow.step(in[0], in[1])}; });
  const lz::Function measure =
      lz::compile([&](const Arrays& in) { return Arrays{flow.mean_square_vorticity(in[0])}; });
  // Stable for both the flow across a cell and the decay of the finest mode.
  const auto n = static_cast<double>(side);
  const double longest_step = std::min({0.02, 0.5 / n, 3 * reynolds / (n * n)});
  constexpr double report_interval = 0.2, last_early_time = 0.41;
  while (time < end - 1e-6) {
    const double span = std::min(report_interval, end - time),
                 steps = std::ceil(span / longest_step);
    const Sharded dt = lz::mpi::shard(lz::full({}, span / steps, lz::float32), {});
    const sample::Stopwatch watch;
    for (int done = 0; done < steps; ++done) state = lz::mpi::call(step, {state, dt})[0];
    time += span;
    const auto vorticity = lz::mpi::call(measure, {state})[0].local().item<double>();
    std::cout << "t = " << time << ": dissipation " << vorticity / reynolds << ", "
              << watch.milliseconds() / steps << " ms a step\n";
    if (time < last_early_time)
      sample::check_near("the mean square vorticity", vorticity, early_vorticity(time, reynolds),
                         1e-4);
    if (!std::isfinite(vorticity)) throw std::runtime_error("the flow has blown up; raise --size");
  }
  if (!checkpoint.empty()) save_checkpoint(checkpoint, state, time);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(
      argc, argv,
      "Follows the Taylor-Green vortex on any number of ranks, and checks its early decay.",
      taylor_green);
}
