// The draws that are made from others: shuffles, choices and correlated normals.
#include <array>
#include <bit>

#include "graph/ops/checks.hpp"
#include "graph/ops/scaling.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/elementwise.hpp"
#include "lazuli/function.hpp"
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

/// From this many items on, a shuffle is a cipher of their positions, and not a sort of random
/// keys. A cipher of fewer bits would favour some orders.
constexpr std::int64_t fewest_enciphered = 1 << 16;

/// A Feistel network, which maps the numbers of `bits` bits to one another. Each key is one round.
Array enciphered(const Array& x, int bits, const Array& keys) {
  const std::array widths{bits / 2, bits - bits / 2};
  std::array halves{cast(x >> widths[1], uint32),
                    cast(x & ((std::int64_t{1} << widths[1]) - 1), uint32)};
  for (std::int64_t round = 0; round < keys.size(); ++round) {
    const std::size_t own = round % 2;
    // The odd constants are those of MurmurHash3's finaliser.
    const Array stirred = (halves[1 - own] + keys(round)) * 0x85ebca6bU;
    const Array mixed = (stirred ^ (stirred >> 15)) * 0xc2b2ae35U;
    rebind(halves[own], halves[own] ^ (mixed >> (32 - widths[own])));
  }
  return (cast(halves[0], int64) << widths[1]) | cast(halves[1], int64);
}

/// The first `wanted` of a shuffle. A number that lands outside it is enciphered until it is back,
/// which each try does with a chance of at least a half.
Array enciphered_order(Generator& random, std::int64_t count, std::int64_t wanted) {
  constexpr std::int64_t rounds = 12, most_tries = 128;
  const Array keys = random.bits({rounds});
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count)));
  const auto is_outside = [count](const Arrays& x) { return x[0] >= count; };
  const auto again = [&](const Arrays& x) { return Arrays{enciphered(x[0], bits, keys)}; };
  return while_loop(is_outside, again({iota(wanted, device_of(keys))}), again, most_tries)[0];
}

}  // namespace

Array Generator::permutation(std::int64_t count) {
  check_shape("permutation", {count});
  if (count >= fewest_enciphered) return enciphered_order(*this, count, count);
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
  if (!options.replace && !options.p && count >= fewest_enciphered)
    return reshaped(enciphered_order(*this, count, wanted), shape);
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
