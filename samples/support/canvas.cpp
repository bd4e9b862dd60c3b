#include "samples/support/canvas.hpp"

#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <map>
#include <stdexcept>
#include <system_error>

namespace sample {
namespace {

/// A character as pen strokes, so that the samples need no font. Each pair of digits is a point:
/// across, then up, with the baseline at 2 and capitals reaching 8. A space lifts the pen.
std::string_view strokes_of(char character) {
  // clang-format off
  static const std::map<char, std::string_view> glyphs{
      {'0', "123243473818070312"}, {'1', "071812"}, {'2', "07183847460242"},
      {'3', "07183847463525 354443321203"}, {'4', "32380444"}, {'5', "480805354443321203"},
      {'6', "38180703123243443505"}, {'7', "084812"}, {'8', "15060718384746351504031232434435"},
      {'9', "12324347381807061545"}, {'A', "022842 1434"}, {'B', "02083847463505 3544433202"},
      {'C', "4738180703123243"}, {'D', "02083847433202"}, {'E', "48080242 0535"},
      {'F', "480802 0535"}, {'G', "47381807031232434525"}, {'H', "0208 4248 0545"}, {'I', "0208"},
      {'J', "4843321203"}, {'K', "0208 4804 1542"}, {'L', "080242"}, {'M', "0208346862"},
      {'N', "02084248"}, {'O', "123243473818070312"}, {'P', "02083847463505"},
      {'Q', "123243473818070312 2441"}, {'R', "02083847463505 2542"},
      {'S', "473818070615354443321203"}, {'T', "0848 2822"}, {'U', "080312324348"},
      {'V', "082248"}, {'W', "0812365268"}, {'X', "0248 0842"}, {'Y', "082548 2522"},
      {'Z', "08480242"}, {'a', "16263532 341403122233"}, {'b', "0802 0516263533221203"},
      {'c', "361605031232"}, {'d', "3832 3526160503122233"}, {'e', "043435261605031232"},
      {'f', "12172838 0626"}, {'g', "36312010 3526160503122233"}, {'h', "0802 0516263532"},
      {'i', "0206 0808"}, {'j', "161100 1818"}, {'k', "0802 3603 1432"}, {'l', "080312"},
      {'m', "0206 0516263532 3546566562"}, {'n', "0602 0516263532"}, {'o', "120305162635332212"},
      {'p', "0600 0516263533221203"}, {'q', "3630 3526160503122233"}, {'r', "0602 051626"},
      {'s', "3616051424332202"}, {'t', "171322 0626"}, {'u', "0603122233 3632"}, {'v', "062246"},
      {'w', "0612253246"}, {'x', "0236 0632"}, {'y', "0622 462210"}, {'z', "06360232"},
      {'.', "0202"}, {',', "1301"}, {':', "0303 0606"}, {'-', "0535"}, {'+', "0545 2327"},
      {'(', "19070311"}, {')', "09171301"}, {'/', "0138"}, {'=', "0444 0646"}, {'_', "0141"}};
  // clang-format on
  const auto found = glyphs.find(character);
  return found == glyphs.end() ? "" : found->second;
}

template <class Visit>
void for_each_segment(char character, Visit visit) {
  const std::string_view strokes = strokes_of(character);
  const auto point = [strokes](std::size_t at) {
    return Point{strokes[at] - double{'0'}, strokes[at + 1] - double{'0'}};
  };
  for (std::size_t at = 0; at + 2 < strokes.size(); at += 2) {
    if (strokes[at + 2] == ' ') {
      ++at;
    } else {
      visit(point(at), point(at + 2));
    }
  }
}

double advance_of(char character) {
  double right = character == ' ' ? 1.5 : 0;
  for_each_segment(character, [&right](Point a, Point b) { right = std::max({right, a.x, b.x}); });
  return right + 1.8;
}

}  // namespace

Canvas::Canvas(int width, int height)
    : width_(width),
      height_(height),
      pixels_(static_cast<std::size_t>(width) * height, {255, 255, 255}) {}

void Canvas::blend(int x, int y, Colour colour, double opacity) {
  if (x < 0 || x >= width_ || y < 0 || y >= height_) return;
  Colour& pixel = pixels_[static_cast<std::size_t>(y) * width_ + x];
  for (std::size_t c = 0; c < pixel.size(); ++c) {
    pixel[c] = static_cast<std::uint8_t>(std::lround(std::lerp(pixel[c], colour[c], opacity)));
  }
}

void Canvas::line(Point from, Point to, Colour colour, double thickness) {
  if (!std::isfinite(from.x + from.y + to.x + to.y)) return;
  const double reach = thickness / 2 + 0.5, dx = to.x - from.x, dy = to.y - from.y;
  const auto pixel = [](double at, int extent) {
    return static_cast<int>(std::clamp<double>(at, 0, extent));
  };
  const int left = pixel(std::min(from.x, to.x) - reach, width_),
            right = pixel(std::max(from.x, to.x) + reach, width_);
  const int top = pixel(std::min(from.y, to.y) - reach, height_),
            bottom = pixel(std::max(from.y, to.y) + reach, height_);
  for (int y = top; y <= bottom; ++y) {
    for (int x = left; x <= right; ++x) {
      const double along = ((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy + 1e-12);
      const double t = std::clamp(along, 0.0, 1.0);
      const double cover = reach - std::hypot(x - from.x - t * dx, y - from.y - t * dy);
      if (cover > 0) blend(x, y, colour, std::min(cover, 1.0));
    }
  }
}

void Canvas::text(Point at, std::string_view words, TextStyle style) {
  const double unit = style.height / 6;
  double pen = 0;
  for (const char character : words) pen -= style.anchor * advance_of(character);
  const auto place = [&](Point p) {
    const double along = (pen + p.x) * unit, up = (p.y - 5) * unit;
    return style.upwards ? Point{at.x - up, at.y - along} : Point{at.x + along, at.y - up};
  };
  for (const char character : words) {
    for_each_segment(character,
                     [&](Point a, Point b) { line(place(a), place(b), black, unit * 0.65); });
    pen += advance_of(character);
  }
}

void Canvas::save_png(const std::string& path) const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB;
  // Not png_image_write_to_file, which removes its target after a failure, whatever that is.
  std::vector<char> bytes(PNG_IMAGE_PNG_SIZE_MAX(image));
  png_alloc_size_t size = bytes.size();
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("libpng: ") + image.message);
  }
  std::ofstream file(path, std::ios::binary);
  if (!file.write(bytes.data(), static_cast<std::streamsize>(size)).flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write '" + path + "'");
  }
}

}  // namespace sample
