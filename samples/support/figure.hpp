// Labelled pictures for the samples: a row of panels, each a heat map or a plot.
#pragma once

#include <cstddef>
#include <string>

#include "lazuli/array.hpp"
#include "samples/support/canvas.hpp"

namespace sample {

struct Axis {
  std::string label;
  double from = 0, to = 1;
};

struct FigureSize {
  int panels = 1, panel_width = 720, panel_height = 400;
};

/// One of a few colours that are easy to tell apart.
Colour palette(std::size_t number);

class Figure {
 public:
  explicit Figure(FigureSize size = {});

  /// Starts the next panel. What follows is drawn in it, in the units of its axes.
  void panel(const std::string& title, const Axis& x, const Axis& y);
  /// Row 0 is at the bottom. Where several values share a pixel, the largest shows.
  void heat_map(const lazuli::Array& values, const Axis& colour);
  void curve(const lazuli::Array& x, const lazuli::Array& y, Colour colour);
  void dots(const lazuli::Array& x, const lazuli::Array& y, Colour colour, double size);
  void ring(double x, double y, Colour colour);
  void legend(const std::string& label, Colour colour);

  /// Writes a PNG file, and says so.
  void save(const std::string& path) const;

 private:
  Point place(double x, double y) const;
  void vertical_scale(const Axis& axis, double edge, double outwards);

  FigureSize size_;
  Canvas canvas_;
  int panels_ = 0, left_ = 0, legend_lines_ = 0;
  Axis x_, y_;
};

}  // namespace sample
