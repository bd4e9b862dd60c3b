// Recursive filters: the poles of an analogue low-pass filter are moved to the band, mapped to the
// unit circle by the bilinear transform, and paired with zeros into sections.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "graph/ops/checks.hpp"
#include "lazuli/creation.hpp"
#include "runtime/dsp/design.hpp"

namespace lazuli::dsp {
namespace {

using Complex = std::complex<double>;
using Roots = std::vector<Complex>;

/// Past this, the gain of a narrow filter leaves the range of float64.
constexpr int highest_order = 64;

struct Filter {
  Roots zeros, poles;
  double gain = 1;
};

Complex product_of(const Roots& roots, double at) {
  Complex product = 1;
  for (const Complex root : roots) product *= at - root;
  return product;
}

/// With its edge at 1 radian a second.
Filter prototype(int order, double ripple) {
  const double epsilon = std::sqrt(std::expm1(ripple * std::numbers::ln10 / 10));
  const double mu = ripple == 0 ? 0 : std::asinh(1 / epsilon) / order;
  Filter filter;
  for (int m = 1 - order; m < order; m += 2) {
    const double angle = std::numbers::pi * m / (2 * order);
    filter.poles.push_back(ripple == 0 ? -std::polar(1.0, angle) : -std::sinh(Complex(mu, angle)));
  }
  filter.gain =
      product_of(filter.poles, 0).real() / (order % 2 == 0 ? std::hypot(1.0, epsilon) : 1);
  return filter;
}

/// For the bilinear transform `s = (z - 1) / (z + 1)`.
Filter moved_to_band(Filter filter, const std::vector<double>& cutoff, Band band) {
  const auto warped = [](double edge) { return std::tan(std::numbers::pi / 2 * edge); };
  const double low = warped(cutoff.front()), high = warped(cutoff.back());
  const double width = cutoff.size() == 1 ? low : high - low;
  const std::size_t order = filter.poles.size();
  const bool inverts = band == Band::highpass || band == Band::bandstop;
  filter.gain *= inverts ? 1 / product_of(filter.poles, 0).real() : std::pow(width, order);
  for (Complex& pole : filter.poles) pole = inverts ? width / pole : width * pole;
  if (band == Band::highpass || band == Band::bandpass) filter.zeros.assign(order, 0);
  if (cutoff.size() == 1) return filter;

  for (const Complex pole : std::exchange(filter.poles, {})) {
    const Complex spread = std::sqrt(pole * pole / 4.0 - low * high);
    filter.poles.insert(filter.poles.end(), {pole / 2.0 + spread, pole / 2.0 - spread});
  }
  const Complex centre(0, std::sqrt(low * high));
  for (std::size_t i = 0; inverts && i < order; ++i)
    filter.zeros.insert(filter.zeros.end(), {centre, -centre});
  return filter;
}

Filter digital(Filter filter) {
  filter.gain *= (product_of(filter.zeros, 1) / product_of(filter.poles, 1)).real();
  for (Roots* roots : {&filter.zeros, &filter.poles}) {
    for (Complex& root : *roots) root = (1.0 + root) / (1.0 - root);
  }
  filter.zeros.resize(filter.poles.size(), -1);
  return filter;
}

/// The real roots, and one of each conjugate pair. An odd number gains one at 0.
Roots without_conjugates(Roots roots) {
  if (roots.size() % 2 != 0) roots.emplace_back(0);
  for (Complex& root : roots) {
    if (std::abs(root.imag()) <= 1e-14 * std::abs(root)) root.imag(0);
  }
  std::erase_if(roots, [](Complex root) { return root.imag() < 0; });
  std::ranges::sort(roots, {}, [](Complex root) { return root.real(); });
  return roots;
}

/// Removes the root that scores least, and its partner: its conjugate, or the next real one.
template <class Score>
std::array<Complex, 2> take_pair(Roots& roots, Score score) {
  const auto take = [&](bool must_be_real) {
    const auto best = std::ranges::min_element(roots, {}, [&](Complex root) {
      return std::pair(must_be_real && root.imag() != 0, score(root));
    });
    const Complex root = *best;
    roots.erase(best);
    return root;
  };
  const Complex first = take(false);
  return {first, first.imag() != 0 ? std::conj(first) : take(true)};
}

/// The poles nearest the unit circle get the zeros nearest to them, and come last, so that no
/// section amplifies much more than the whole does.
std::vector<Section> sections_of(const Filter& filter) {
  Roots poles = without_conjugates(filter.poles), zeros = without_conjugates(filter.zeros);
  std::vector<Section> sections;
  while (!poles.empty()) {
    const auto p = take_pair(poles, [](Complex pole) { return std::abs(1 - std::abs(pole)); });
    const auto z = take_pair(zeros, [&](Complex zero) { return std::abs(zero - p[0]); });
    sections.push_back({1, -(z[0] + z[1]).real(), (z[0] * z[1]).real(), 1, -(p[0] + p[1]).real(),
                        (p[0] * p[1]).real()});
  }
  std::ranges::reverse(sections);
  for (int i = 0; i < 3; ++i) sections[0].at(i) *= filter.gain;
  return sections;
}

Array checked_design(std::string_view name, int order, double ripple,
                     const std::vector<double>& cutoff, Band band) {
  if (order < 1 || order > highest_order)
    graph::refuse(name, "the order must be from 1 to ", highest_order, ", but is ", order);
  check_cutoff(name, cutoff, band);
  const std::vector<Section> sections = design_sections(order, ripple, cutoff, band);
  if (!std::isnormal(sections[0][0]))
    graph::refuse(name, "at order ", order, ", a cutoff of ", cutoff[0],
                  " gives a gain that float64 cannot hold");
  return array_of(sections);
}

}  // namespace

std::vector<Section> design_sections(int order, double ripple, const std::vector<double>& cutoff,
                                     Band band) {
  return sections_of(digital(moved_to_band(prototype(order, ripple), cutoff, band)));
}

Array array_of(const std::vector<Section>& sections) {
  std::vector<double> values;
  for (const Section& section : sections)
    values.insert(values.end(), section.begin(), section.end());
  return array(values, {sections.size(), 6});
}

Array butter(int order, const std::vector<double>& cutoff, Band band) {
  return checked_design("butter", order, 0, cutoff, band);
}

Array cheby1(int order, double ripple, const std::vector<double>& cutoff, Band band) {
  if (!(ripple >= 1e-9 && ripple <= 100))
    graph::refuse("cheby1", "the ripple must be from 1e-9 to 100 dB, but is ", ripple);
  return checked_design("cheby1", order, ripple, cutoff, band);
}

Array iirnotch(double frequency, double quality) {
  check_cutoff("iirnotch", {frequency}, Band::lowpass);
  if (!(quality > frequency && std::isfinite(quality)))
    graph::refuse("iirnotch", "a quality of ", quality, " makes the notch at ", frequency,
                  " wider than the spectrum, or gives it no width");
  const double gain = 1 / (1 + std::tan(std::numbers::pi / 2 * frequency / quality));
  const double middle = -2 * gain * std::cos(std::numbers::pi * frequency);
  return array_of({{gain, middle, gain, 1, middle, 2 * gain - 1}});
}

}  // namespace lazuli::dsp
