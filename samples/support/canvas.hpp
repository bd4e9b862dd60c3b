// A white image to draw on, with Cairo. A build without Cairo draws nothing.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

namespace sample {

using Colour = std::array<std::uint8_t, 3>;
inline constexpr Colour black{30, 30, 30};

/// In pixels, from the top left.
struct Point {
  double x, y;
};

struct TextStyle {
  double anchor = 0.5;  ///< 0 starts the text at its place, and 1 ends it there
  double size = 14;     ///< of the font
  bool upwards = false;
};

class Canvas {
 public:
  Canvas(int width, int height);

  void pixel(int x, int y, Colour colour);
  /// With round ends, so that a line of no length is a dot.
  void line(Point from, Point to, Colour colour = black, double thickness = 1);
  void circle(Point centre, double radius, Colour colour);
  /// `at` is level with the middle of the capitals.
  void text(Point at, std::string words, TextStyle style = {});
  /// Says what it did.
  void save_png(const std::string& path) const;

 private:
  struct Surface;
  std::shared_ptr<Surface> surface_;
};

}  // namespace sample
