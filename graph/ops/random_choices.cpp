// The draws that are made from others: shuffles, choices and correlated normals.
#include "graph/ops/checks.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/linalg.hpp"
#include "lazuli/random.hpp"
#include "lazuli/rearrange.hpp"
#include "lazuli/reduce.hpp"
#include "lazuli/sort.hpp"

namespace lazuli {

using namespace graph;

namespace {

void check_choice(std::int64_t count, const Shape& shape, const ChoiceOptions& options) {
  check_shape("choice", shape);
  check_shape("choice", {count});
  const std::int64_t wanted = element_count(shape);
  if (wanted > count && (count == 0 || !options.replace))
    refuse("choice", "cannot choose ", wanted, count == 0 ? "" : " distinct", " items from ",
           count);
  if (!options.p) return;
  check_real("choice", type_of(*options.p));
  if (shape_of(*options.p) != Shape{count})
    refuse("choice", "p has shape ", shape_of(*options.p), ", but there are ", count, " items");
}

}  // namespace

Array Generator::permutation(std::int64_t count) {
  check_shape("permutation", {count});
  return argsort(bits({count}, uint64));
}

Array Generator::permutation(const Array& x) {
  check_min_rank("permutation", shape_of(x), 1);
  const DeviceScope scope(device_of(x));
  return take(x, permutation(x.shape(0)));
}

Array Generator::choice(std::int64_t count, const Shape& shape, ChoiceOptions options) {
  check_choice(count, shape, options);
  const DeviceScope scope(options.p ? device_of(*options.p) : default_device());
  const std::int64_t wanted = element_count(shape);
  if (wanted == 0) return blank(shape, int64, default_device());
  if (!options.replace) {
    // Items arrive at random times, each at the rate of its weight, and the first are taken.
    const Array times =
        options.p ? exponential({count}, {.dtype = float64}) / *options.p : bits({count}, uint64);
    return reshaped(top_k(times, wanted, {.largest = false}).indices, shape);
  }
  if (!options.p) return integers(shape, 0, count);
  const Array running = cumsum(cast(*options.p, float64), 0);
  const Array cuts = (running / running(-1))(Slice{0, -1});
  return searchsorted(cuts, uniform(shape, {.dtype = float64}), Side::right);
}

Array Generator::choice(const Array& x, const Shape& shape, ChoiceOptions options) {
  check_min_rank("choice", shape_of(x), 1);
  if (options.p) check_same_device("choice", x, *options.p);
  if (std::ssize(shape) + rank_of(x) - 1 > max_rank)
    refuse("choice", "shape ", shape, " of items from ", shape_of(x), " has more than ", max_rank,
           " axes");
  const DeviceScope scope(device_of(x));
  return take(x, choice(x.shape(0), shape, std::move(options)));
}

Array Generator::multivariate_normal(const Array& mean, const Array& cov, const Shape& shape) {
  constexpr std::string_view name = "multivariate_normal";
  check_same_device(name, mean, cov);
  check_vector(name, "the mean", shape_of(mean));
  const std::int64_t n = mean.size();
  if (shape_of(cov) != Shape{n, n})
    refuse(name, "a mean of shape ", shape_of(mean), " does not match a covariance of ",
           shape_of(cov));
  const DType dtype = library_type(promote(type_of(mean), type_of(cov)));
  check_real(name, dtype);
  Shape all = shape;
  all.push_back(n);
  check_shape(name, all);

  // The symmetric root exists for a singular covariance too, and is the same on every device
  // whatever the signs of the vectors.
  const Eigh axes = eigh(cast(cov, dtype));
  const Array root = matmul(axes.vectors * sqrt(maximum(axes.values, 0)), axes.vectors.T());
  const DeviceScope scope(device_of(mean));
  return matmul(normal(all, {.dtype = dtype}), root) + mean;
}

}  // namespace lazuli
