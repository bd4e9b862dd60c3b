#include "samples/support/figure.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>
#include <utility>
#include <vector>

namespace sample {
namespace {

constexpr int left_margin = 85, right_margin = 115, top = 45, bottom_margin = 60;

double fraction(const Axis& axis, double value) {
  return (value - axis.from) / (axis.to - axis.from);
}

/// Round values along an axis, with their labels.
std::vector<std::pair<double, std::string>> ticks(const Axis& axis) {
  const double rough = (axis.to - axis.from) / 7;
  if (!std::isnormal(rough) || rough < 0) return {};
  const double decade = std::pow(10, std::floor(std::log10(rough)));
  const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : 2);
  std::vector<std::pair<double, std::string>> found;
  for (auto n = std::llround(std::ceil(axis.from / step));
       static_cast<double>(n) <= axis.to / step + 1e-9; ++n) {
    const double value = static_cast<double>(n) * step;
    std::ostringstream label;
    label << value;
    found.emplace_back(value, label.str());
  }
  return found;
}

/// From night blue through red to pale yellow, growing lighter all the way.
Colour shade(double level) {
  constexpr std::array<Colour, 6> stops{
      {{6, 8, 32}, {34, 46, 124}, {128, 52, 140}, {216, 80, 88}, {248, 162, 66}, {255, 250, 196}}};
  const double at = (level > 0 ? std::min(level, 1.0) : 0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(at), stops.size() - 2);
  Colour colour{};
  for (std::size_t c = 0; c < colour.size(); ++c) {
    colour[c] = static_cast<std::uint8_t>(
        std::lerp(stops[below][c], stops[below + 1][c], at - static_cast<double>(below)));
  }
  return colour;
}

/// The cells, of `cells`, that one pixel of `pixels` covers.
std::pair<std::int64_t, std::int64_t> covered(int pixel, int pixels, std::int64_t cells) {
  const std::int64_t first = pixel * cells / pixels;
  return {first, std::max(first + 1, (pixel + 1) * cells / pixels)};
}

}  // namespace

Colour palette(std::size_t number) {
  constexpr std::array<Colour, 8> colours{{{38, 97, 156},
                                           {222, 122, 30},
                                           {52, 150, 90},
                                           {200, 60, 70},
                                           {135, 90, 180},
                                           {30, 170, 190},
                                           {190, 160, 30},
                                           {220, 120, 180}}};
  return colours[number % colours.size()];
}

Figure::Figure(FigureSize size)
    : size_(size),
      canvas_(size.panels * (left_margin + size.panel_width + right_margin),
              top + size.panel_height + bottom_margin) {}

Point Figure::place(double x, double y) const {
  return {left_ + fraction(x_, x) * size_.panel_width,
          top + (1 - fraction(y_, y)) * size_.panel_height};
}

void Figure::vertical_scale(const Axis& axis, double edge, double outwards) {
  const double height = size_.panel_height;
  canvas_.line({edge, top}, {edge, top + height});
  for (const auto& [value, label] : ticks(axis)) {
    const double y = std::round(top + (1 - fraction(axis, value)) * height);
    canvas_.line({edge, y}, {edge + 4 * outwards, y});
    canvas_.text({edge + 12 * outwards, y}, label, {.anchor = outwards < 0 ? 1.0 : 0.0});
  }
  canvas_.text({edge + 69 * outwards, top + height / 2}, axis.label, {.size = 15, .upwards = true});
}

void Figure::panel(const std::string& title, const Axis& x, const Axis& y) {
  left_ = left_margin + panels_++ * (left_margin + size_.panel_width + right_margin);
  legend_lines_ = 0;
  x_ = x;
  y_ = y;
  const double left = left_ - 1, width = size_.panel_width, bottom = top + size_.panel_height;
  canvas_.text({left + width / 2, top / 2.0}, title, {.size = 17});
  vertical_scale(y, left, -1);
  canvas_.line({left, bottom}, {left + width, bottom});
  for (const auto& [value, label] : ticks(x)) {
    const double at = std::round(left + fraction(x, value) * width);
    canvas_.line({at, bottom}, {at, bottom + 5});
    canvas_.text({at, bottom + 17}, label);
  }
  canvas_.text({left + width / 2, bottom + 41}, x.label, {.size = 15});
}

void Figure::heat_map(const lazuli::Array& values, const Axis& colour) {
  const std::vector<float> cells = values.to_vector<float>();
  const std::int64_t rows = values.shape(0), columns = values.shape(1);
  const int width = size_.panel_width, height = size_.panel_height, bar = left_ + width + 14;
  for (int y = 0; y < height; ++y) {
    const auto [first_row, end_row] = covered(y, height, rows);
    for (int x = 0; x < width; ++x) {
      const auto [first, end] = covered(x, width, columns);
      float largest = -std::numeric_limits<float>::infinity();
      for (std::int64_t row = first_row; row < end_row; ++row) {
        const float* line = cells.data() + row * columns;
        largest = std::max(largest, *std::max_element(line + first, line + end));
      }
      canvas_.pixel(left_ + x, top + height - 1 - y, shade(fraction(colour, largest)));
    }
    for (int x = bar; x < bar + 14; ++x)
      canvas_.pixel(x, top + height - 1 - y, shade((y + 0.5) / height));
  }
  vertical_scale(colour, bar + 14, 1);
}

void Figure::curve(const lazuli::Array& x, const lazuli::Array& y, Colour colour) {
  const std::vector<double> xs = x.to_vector<double>(), ys = y.to_vector<double>();
  for (std::size_t i = 1; i < xs.size(); ++i)
    canvas_.line(place(xs[i - 1], ys[i - 1]), place(xs[i], ys[i]), colour, 2);
}

void Figure::dots(const lazuli::Array& x, const lazuli::Array& y, Colour colour, double size) {
  const std::vector<double> xs = x.to_vector<double>(), ys = y.to_vector<double>();
  for (std::size_t i = 0; i < xs.size(); ++i)
    canvas_.line(place(xs[i], ys[i]), place(xs[i], ys[i]), colour, size);
}

void Figure::ring(double x, double y, Colour colour) { canvas_.circle(place(x, y), 11, colour); }

void Figure::legend(const std::string& label, Colour colour) {
  const double right = left_ + size_.panel_width, y = top + 14 + 22 * legend_lines_++;
  canvas_.line({right - 24, y}, {right, y}, colour, 3);
  canvas_.text({right - 30, y}, label, {.anchor = 1});
}

void Figure::save(const std::string& path) const { canvas_.save_png(path); }

}  // namespace sample
