// The canvas of a build without Cairo, in which the samples still run and check themselves.
#include <iostream>

#include "samples/support/canvas.hpp"

namespace sample {

Canvas::Canvas(int /*width*/, int /*height*/) {}
void Canvas::pixel(int /*x*/, int /*y*/, Colour /*colour*/) {}
void Canvas::line(Point /*from*/, Point /*to*/, Colour /*colour*/, double /*thickness*/) {}
void Canvas::circle(Point /*centre*/, double /*radius*/, Colour /*colour*/) {}
void Canvas::text(Point /*at*/, std::string /*words*/, TextStyle /*style*/) {}

void Canvas::save_png(const std::string& path) const {
  std::cout << "no picture: for " << path << ", install libcairo2-dev and build again\n";
}

}  // namespace sample
