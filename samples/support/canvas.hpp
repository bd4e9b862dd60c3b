// A white RGB image to draw on, with smooth lines and text. Pixels outside it are ignored.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sample {

using Colour = std::array<std::uint8_t, 3>;
inline constexpr Colour black{30, 30, 30};

/// In pixels, from the top left.
struct Point {
  double x, y;
};

struct TextStyle {
  double anchor = 0.5;  ///< 0 starts the text at its place, and 1 ends it there
  double height = 11;   ///< of a capital
  bool upwards = false;
};

class Canvas {
 public:
  Canvas(int width, int height);

  void blend(int x, int y, Colour colour, double opacity = 1);
  /// With round ends, so that a line of no length is a dot.
  void line(Point from, Point to, Colour colour = black, double thickness = 1.2);
  /// `at` is level with the middle of the capitals.
  void text(Point at, std::string_view words, TextStyle style = {});
  void save_png(const std::string& path) const;

 private:
  int width_, height_;
  std::vector<Colour> pixels_;
};

}  // namespace sample
