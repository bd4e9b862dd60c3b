// Time loops on grids that are large enough for several steps a pass. No operation is reordered, so
// every result has NumPy's bits.
#include <random>

#include "graph/base/text.hpp"
#include "tests/fusion/reference.hpp"
#include "tests/programs/generator/random_program.hpp"
#include "tests/support/oracle.hpp"

namespace lazuli::test {
namespace {

using graph::text;

const Slice every{}, within{1, -1}, earlier{0, -2}, later{2, {}};

/// The least grid that a GPU of up to 140 multiprocessors takes in wavefronts, or the host's of 4.
Shape large_grid(std::int64_t more_rows, std::int64_t more_columns) {
  const std::int64_t side = plans_for_gpu() && !is_emulated() ? 3072 : 512;
  return {side + more_rows, side + more_columns};
}

bool has_wavefront(const Arrays& results) {
  return std::ranges::any_of(explain(results).steps, [](const Step& step) {
    return step.route.find("updates a pass") != std::string::npos;
  });
}

/// Runs `turn` on fields that Python calls `names`, and `python` on its own copies.
void check_loop(const Shape& shape, DType dtype, const std::vector<std::string>& names, int turns,
                const std::function<void(Arrays&)>& turn, const std::string& python) {
  CAPTURE(shape, python);
  Oracle numpy;
  numpy.run(
      "dice = np.random.default_rng(0)\n"
      "def around(u):\n"
      "    return np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1)\n");
  Arrays fields;
  for (const std::string& name : names) {
    fields.push_back(
        numpy.input(name, text("(2 * dice.random(", shape, ")).astype('", dtype, "')")));
  }
  for (int i = 0; i < turns; ++i) turn(fields);
  CHECK(has_wavefront(fields) == plans_for_gpu());
  eval(fields);
  numpy.run(text("for _ in range(", turns, "): ", python));
  for (std::size_t i = 0; i < names.size(); ++i) numpy.expect(fields[i], names[i]);
  numpy.check();
}

Array sum_around(const Array& u) {
  return roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1);
}

/// One statement of a random time step, with some border rule or boundary condition.
Array random_update(const Arrays& fields, std::mt19937 dice) {
  const auto pick = [&dice](int count) { return static_cast<int>(dice() % count); };
  const Array& u = fields[pick(2)];
  const Array& other = fields[pick(2)];
  const int axis = pick(2), by = pick(2) + 1, sign = 2 * pick(2) - 1;
  const auto along = [axis](const Array& x, const Slice& part) {
    return axis == 0 ? x(part) : x(every, part);
  };
  constexpr std::array modes{PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap,
                             PadMode::symmetric};
  Array next = u;
  switch (pick(4)) {
    case 0:
      next = roll(u, sign * by, axis) * 3 - roll(roll(other, -1, 0), sign, 1);
      break;
    case 1: {
      const Array padded = pad(u, by, {.mode = modes.at(pick(5))});
      next = padded(Slice{2 * by, {}}, Slice{by, -by}) - padded(Slice{by, -by}, Slice{0, -2 * by}) +
             other;
      break;
    }
    case 2:
      next.at(within, within) = u(earlier, later) - other(later, within) * 5 + u(within, earlier);
      break;
    default:
      next = concatenate({along(u, Slice{by, {}}), along(other, Slice{-by, {}})}, axis) + u +
             arange(u.shape(1), u.dtype());
  }
  switch (pick(8)) {
    case 0:
      next.at(0) = next(1);
      break;
    case 1:
      next.at(every, -1) = next(every, 1);
      break;
    case 2:
      next.at(Slice{-3, {}}) = 7;
      break;
    case 3:
      next.at(100, 200) = 9;
      break;
    case 4:
      next.at(every, 0) = next(0, 0);  // no neighbour, so this one takes a pass of its own
      break;
    default:
      break;
  }
  return next;
}

}  // namespace

TEST_CASE("a periodic stencil takes many steps a pass, for every type and alignment") {
  ON_EACH_BACKEND();
  for (const auto& [shape, dtype] : {std::pair{large_grid(9, 0), float32},
                                     {large_grid(0, 11), float32},
                                     {large_grid(1, 6), float64}}) {
    check_loop(
        shape, dtype, {"u"}, 15,
        [](Arrays& own) { own[0] = own[0] + 0.1 * (sum_around(own[0]) - 4 * own[0]); },
        "u = u + 0.1 * (around(u) - 4 * u)");
  }
  check_loop(
      large_grid(0, 4), uint8, {"u"}, 6, [](Arrays& own) { own[0] = sum_around(own[0]) + own[0]; },
      "u = around(u) + u");
}

TEST_CASE("boundary conditions hold at every step of a pass") {
  ON_EACH_BACKEND();
  check_loop(
      large_grid(5, 8), float32, {"u", "f"}, 8,
      [](Arrays& own) {
        Array& u = own[0];
        u.at(within, within) = 0.25 * (u(earlier, within) + u(later, within) + u(within, earlier) +
                                       u(within, later) - own[1](within, within));
        u.at(0) = u(1);
        u.at(every, 0) = u(every, -2);
        u.at(every, -1) = 1;
      },
      "u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - "
      "f[1:-1, 1:-1]); u[0] = u[1]; u[:, 0] = u[:, -2]; u[:, -1] = 1");
}

TEST_CASE("several fields go through a pass together") {
  ON_EACH_BACKEND();
  check_loop(
      large_grid(0, 0), float32, {"u", "old", "c"}, 9,
      [](Arrays& own) {
        const Array next = 2 * own[0] - own[1] + 0.1 * own[2] * (sum_around(own[0]) - 4 * own[0]);
        own[1] = std::exchange(own[0], next);
      },
      "u, old = 2 * u - old + 0.1 * c * (around(u) - 4 * u), u");
  check_loop(
      large_grid(2, 0), float32, {"e", "hx", "hy"}, 6,
      [](Arrays& own) {
        Array &e = own[0], &hx = own[1], &hy = own[2];
        hx = hx - 0.5 * (roll(e, -1, 1) - e);
        hy = hy + 0.5 * (roll(e, -1, 0) - e);
        e = e + 0.5 * (hy - roll(hy, 1, 0) - hx + roll(hx, 1, 1));
      },
      "hx = hx - 0.5 * (np.roll(e, -1, 1) - e); hy = hy + 0.5 * (np.roll(e, -1, 0) - e); "
      "e = e + 0.5 * (hy - np.roll(hy, 1, 0) - hx + np.roll(hx, 1, 1))");
}

TEST_CASE("a fori_loop of a stencil takes several turns a pass, and any that are left") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array u = numpy.input(
      "u", text("np.random.default_rng(0).integers(0, 99, ", large_grid(0, 8), ", 'i4')"));
  numpy.run(
      "def after(turns, u=u, old=u):\n"
      "    for _ in range(turns): u, old = np.roll(u, 1, 0) * 3 + np.roll(u, -1, 1) - old, u\n"
      "    return u, old\n");
  for (const int turns : {1, 4, 12, 17}) {
    const Arrays last = fori_loop(turns, {u, u}, [](const Array&, const Arrays& own) {
      return Arrays{roll(own[0], 1, 0) * 3 + roll(own[0], -1, 1) - own[1], own[0]};
    });
    CHECK(explain(last).steps[0].route.ends_with("several turns a pass") == plans_for_gpu());
    for (const int i : {0, 1}) numpy.expect(last[i], text("after(", turns, ")[", i, "]"));
    numpy.check();
  }
}

TEST_CASE("random time steps give what they give one at a time on the CPU") {
  ON_EACH_BACKEND();
  if (!plans_for_gpu()) return;
  int wavefronts = 0;
  for (const std::uint64_t seed : seeds(6)) {
    CAPTURE(seed);
    const Shape shape = large_grid(static_cast<int>(seed % 3), static_cast<int>(seed % 5));
    Arrays fields{sample(shape, int32, 1), sample(shape, int32, 2)};
    Arrays expected{fields[0].to(Device::cpu()), fields[1].to(Device::cpu())};
    for (unsigned statement = 0; statement < 10; ++statement) {
      const unsigned which = statement % 2;
      fields[which] = random_update(fields, std::mt19937(2 * seed + which));
      const DeviceScope on_cpu(Device::cpu());
      eval(expected[which] = random_update(expected, std::mt19937(2 * seed + which)));
    }
    wavefronts += has_wavefront(fields) ? 1 : 0;
    eval(fields);
    for (const int i : {0, 1}) CHECK(array_equal(fields[i].to(Device::cpu()), expected[i]));
  }
  CHECK(wavefronts >= 2);
}

}  // namespace lazuli::test
