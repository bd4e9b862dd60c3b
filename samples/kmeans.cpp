// k-means clustering by Lloyd's algorithm. The points never leave the device.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

constexpr double spread = 0.3;

/// `k` points on a sunflower spiral, at least 3 apart.
Array true_centres(std::int64_t k) {
  const Array i = lz::arange(k, lz::float32);
  const Array z = lz::polar(2 * lz::sqrt(i + 0.5), 2.39996 * i);
  return lz::stack({lz::real(z), lz::imag(z)}, 1);
}

/// Squared, as rows of `a` by rows of `b`. With four or more of each, a reduction that reads it
/// stores none of it.
Array distances(const Array& a, const Array& b) {
  return lz::sum(lz::square(a(lz::Slice{}, lz::newaxis) - b), -1);
}

/// Starts from one point, and keeps adding the point that is farthest from those chosen.
Array first_centres(const Array& points, std::int64_t k) {
  Array centres = lz::tile(points(lz::Slice{0, 1}), {k, 1});
  for (std::int64_t next = 1; next < k; ++next) {
    centres.at(next) = lz::take(points, lz::argmax(lz::min(distances(points, centres), 1)));
    lz::eval(centres);
  }
  return centres;
}

Array improved(const Array& points, const Array& centres) {
  const Array labels = lz::argmin(distances(points, centres), 1);
  const Array members = lz::arange(centres.shape(0))(lz::ellipsis, lz::newaxis) == labels;
  const Array counts = lz::sum(members, 1, {.keepdims = true}).astype(lz::float32);
  const Array sums = lz::matmul(members.astype(lz::float32), points);
  return lz::where(counts > 0, sums / counts, centres);
}

void draw(const Array& points, const Array& centres, const std::string& path) {
  const Array shown = points(lz::Slice{0, 20000}),
              labels = lz::argmin(distances(shown, centres), 1);
  const double edge = lz::max(lz::abs(centres)).item<double>() + 5 * spread;
  sample::Figure figure({.panel_width = 520, .panel_height = 520});
  figure.panel("Points by cluster, with the centres found", {"x", -edge, edge}, {"y", -edge, edge});
  for (std::int64_t cluster = 0; cluster < centres.shape(0); ++cluster) {
    const Array members = lz::take(shown, lz::flatnonzero(labels == cluster));
    figure.dots(members(lz::ellipsis, 0), members(lz::ellipsis, 1), sample::palette(cluster), 1.2);
  }
  figure.dots(centres(lz::ellipsis, 0), centres(lz::ellipsis, 1), sample::black, 9);
  figure.save(path);
}

void kmeans(sample::CommandLine& options) {
  std::int64_t count = 1000000, k = 8;
  std::string picture = "kmeans.png";
  options.add("--points", count, 2000, 1 << 26, "how many points");
  options.add("--clusters", k, 1, 64, "how many clusters");
  options.add("--out", picture, "the picture");
  options.parse();

  std::cout << "device: " << lz::default_device() << '\n';
  lz::Generator generator(5);
  const Array truth = true_centres(k), origins = generator.integers({count}, 0, k);
  const Array points =
      lz::copy(lz::take(truth, origins) + generator.normal({count, 2}, {.stddev = spread}));

  Array centres = first_centres(points, k);
  double moved = 1;
  for (int turn = 1; moved > 1e-5 && turn <= 100; ++turn) {
    const Array next = lz::copy(improved(points, centres));
    moved = lz::max(lz::abs(next - centres)).item<double>();
    centres = next;
    std::cout << "turn " << turn << ": the centres moved by up to " << moved << std::endl;
  }

  const Array worst = lz::sqrt(lz::max(lz::min(distances(truth, centres), 1)));
  const double standard_error =
      spread * std::sqrt(static_cast<double>(k) / static_cast<double>(count));
  sample::check_below("the distance from any true centre to one found", worst.item<double>(),
                      5 * standard_error);
  draw(points, centres, picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(argc, argv, "Finds the centres of Gaussian clusters by k-means.", kmeans);
}
