#include "samples/support/canvas.hpp"

#include <cairo.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iostream>
#include <numbers>
#include <system_error>

namespace sample {

struct Canvas::Surface {
  std::unique_ptr<cairo_surface_t, decltype(&cairo_surface_destroy)> image{nullptr,
                                                                           cairo_surface_destroy};

  /// A pen for one drawing, whose whole coordinates are the centres of pixels.
  auto pen(Colour colour) const {
    std::unique_ptr<cairo_t, decltype(&cairo_destroy)> made(cairo_create(image.get()),
                                                            cairo_destroy);
    cairo_set_source_rgb(made.get(), colour[0] / 255.0, colour[1] / 255.0, colour[2] / 255.0);
    cairo_translate(made.get(), 0.5, 0.5);
    return made;
  }
};

Canvas::Canvas(int width, int height) : surface_(std::make_shared<Surface>()) {
  surface_->image.reset(cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height));
  cairo_paint(surface_->pen({255, 255, 255}).get());
}

void Canvas::pixel(int x, int y, Colour colour) {
  const auto pen = surface_->pen(colour);
  cairo_rectangle(pen.get(), x - 0.5, y - 0.5, 1, 1);
  cairo_fill(pen.get());
}

void Canvas::line(Point from, Point to, Colour colour, double thickness) {
  if (!std::isfinite(from.x + from.y + to.x + to.y)) return;
  const auto pen = surface_->pen(colour);
  cairo_set_line_width(pen.get(), thickness);
  cairo_set_line_cap(pen.get(), CAIRO_LINE_CAP_ROUND);
  cairo_move_to(pen.get(), from.x, from.y);
  cairo_line_to(pen.get(), to.x, to.y);
  cairo_stroke(pen.get());
}

void Canvas::circle(Point centre, double radius, Colour colour) {
  const auto pen = surface_->pen(colour);
  cairo_arc(pen.get(), centre.x, centre.y, radius, 0, 2 * std::numbers::pi);
  cairo_stroke(pen.get());
}

void Canvas::text(Point at, std::string words, TextStyle style) {
  const auto pen = surface_->pen(black);
  cairo_select_font_face(pen.get(), "sans-serif", CAIRO_FONT_SLANT_NORMAL,
                         CAIRO_FONT_WEIGHT_NORMAL);
  cairo_set_font_size(pen.get(), style.size);
  cairo_text_extents_t extents{};
  cairo_text_extents(pen.get(), words.c_str(), &extents);
  // A file's name need not be UTF-8, and Cairo draws nothing else.
  if (cairo_status(pen.get()) == CAIRO_STATUS_INVALID_STRING) {
    std::ranges::replace_if(
        words, [](unsigned char byte) { return byte > 127; }, '?');
    return text(at, words, style);
  }
  cairo_translate(pen.get(), at.x, at.y);
  if (style.upwards) cairo_rotate(pen.get(), -std::numbers::pi / 2);
  cairo_move_to(pen.get(), -style.anchor * extents.x_advance, 0.36 * style.size);
  cairo_text_path(pen.get(), words.c_str());
  cairo_fill(pen.get());
}

void Canvas::save_png(const std::string& path) const {
  std::ofstream file(path, std::ios::binary);
  const auto write = [](void* to, const unsigned char* bytes, unsigned count) {
    return static_cast<std::ofstream*>(to)->write(reinterpret_cast<const char*>(bytes), count)
               ? CAIRO_STATUS_SUCCESS
               : CAIRO_STATUS_WRITE_ERROR;
  };
  if (!file ||
      cairo_surface_write_to_png_stream(surface_->image.get(), write, &file) !=
          CAIRO_STATUS_SUCCESS ||
      !file.flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write '" + path + "'");
  }
  std::cout << "wrote " << path << '\n';
}

}  // namespace sample
