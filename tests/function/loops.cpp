// `fori_loop`, `while_loop` and `scan`, inside one kernel and replayed.
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/scoped_options.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

using graph::text;

bool loops_in_one_kernel(const Array& x) {
  return std::ranges::any_of(explain({x}).steps, [](const Step& step) {
    return step.route == "every turn in one kernel";
  });
}

std::int64_t launches_of(const Arrays& arrays) {
  reset_stats();
  eval(arrays);
  return stats().kernel_launches;
}

}  // namespace

TEST_CASE("an elementwise loop is one kernel, whatever its length") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.arange(20003, dtype='uint32').reshape(83, 241)");
  const Array k = numpy.input("k", "np.arange(241, dtype='uint32') * 7");
  numpy.run(
      "def run(n):\n"
      "  a, b, s = x, x * 0, np.int64(5)\n"
      "  for t in range(n): a, b, s = a * 3 + b + k, a ^ np.uint32(s), s + t\n"
      "  return a, b, s");
  const auto body = [&](const Array& turn, const Arrays& s) -> Arrays {
    return {s[0] * 3 + s[1] + k, s[0] ^ s[2].astype(uint32), s[2] + turn};
  };
  const Arrays first{x, copy(x * 0), array<std::int64_t>({5}).reshape({})};
  for (const int turns : {0, 1, 2, 101}) {
    const Arrays last = fori_loop(turns, first, body);
    CHECK(loops_in_one_kernel(last[0]) == (turns > 0));
    for (int i = 0; i < 3; ++i) numpy.expect(last[i], text("run(", turns, ")[", i, "]"));
    numpy.check();
  }
}

TEST_CASE("a body that reads its neighbours is planned once and replayed") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array u = numpy.input("u", "np.arange(35, dtype='int32').reshape(5, 7) ** 2");
  numpy.run(
      "def run(n, gain):\n"
      "  a, b, s = u, u.T, np.int32(0)\n"
      "  for t in range(n): a, b, s = np.roll(a, 1, 1) * gain - b.T, a.T, a.max() ^ s\n"
      "  return a, b, s");
  const Arrays first{u, copy(u.T()), copy(zeros({}, int32))};
  for (const auto& [turns, gain] : {std::pair(1, 3), {2, 3}, {200, 3}, {201, 3}, {201, 5}}) {
    const Arrays last =
        fori_loop(turns, first, [g = gain](const Array&, const Arrays& s) -> Arrays {
          return {roll(s[0], 1, 1) * g - s[1].T(), s[0].T(), max(s[0]) ^ s[2]};
        });
    CHECK_FALSE(loops_in_one_kernel(last[0]));
    reset_stats();
    eval(last);
    if (turns > 1) CHECK(stats().plans_built == 0);
    for (int i = 0; i < 3; ++i)
      numpy.expect(last[i], text("run(", turns, ", ", gain, ")[", i, "]"));
    numpy.check();
  }
}

TEST_CASE("states may swap, stay or be equal, and library calls may make them") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array z = numpy.input("z", "sample((3, 50), 'complex128')");
  const Array q = numpy.input("q", "np.linalg.qr(sample((50, 50), 'complex128'))[0]");
  numpy.run(
      "a, b, c, d, e = z, z * 2, z * 3, z, z\n"
      "for t in range(91):\n"
      "  y = np.fft.fft(d @ q, norm='ortho'); a, b, c, d, e = b, a, c, y, y");
  const Arrays last =
      fori_loop(91, {z, z * 2, z * 3, z, z}, [&](const Array&, const Arrays& s) -> Arrays {
        const Array y = fft(matmul(s[3], q), {.norm = Norm::ortho, .batch_size = 3});
        return {s[1], s[0].reshape({150}).reshape({3, 50}), s[2], y, y};
      });
  reset_stats();
  eval(last);
  CHECK(stats().fft_calls == 91);
  for (int i = 0; i < 5; ++i)
    numpy.expect(last[i], text("abcde"[i]), {.ulps = 1000, .of_largest = true});
  numpy.check();
}

TEST_CASE("what no turn changes is computed once") {
  ON_EACH_LIBRARY_BACKEND();
  const Array h = noise({16}, complex64);
  const Array x =
      fori_loop(10, {zeros({16}, complex64)}, [&](const Array&, const Arrays& s) -> Arrays {
        return {s[0] + fft(h, {.batch_size = 1})};
      })[0];
  reset_stats();
  eval(x);
  CHECK(stats().fft_calls == 1);
  CHECK(close(x, 10 * fft(h), {.rtol = 1e-5, .atol = 1e-5}));
}

TEST_CASE("loops nest, and each has its own turn") {
  ON_EACH_BACKEND();
  const Array x = fori_loop(5, {arange(3)}, [](const Array& i, const Arrays& outer) {
    return fori_loop(4, outer, [&](const Array& j, const Arrays& s) -> Arrays {
      return {(s[0] + outer[0] + 10 * i + j) % 1009};
    });
  })[0];
  std::vector<std::int64_t> expected{0, 1, 2};
  for (std::int64_t& value : expected) {
    for (int i = 0; i < 5; ++i) {
      const std::int64_t outer = value;
      for (int j = 0; j < 4; ++j) value = (value + outer + 10 * i + j) % 1009;
    }
  }
  CHECK(equal(x, expected));
}

TEST_CASE("each element of a while_loop stops by itself") {
  ON_EACH_BACKEND();
  const bool fuse = GENERATE(true, false);
  if (!fuse && is_emulated()) return;
  const ScopedOptions options({.fuse = fuse});
  const Array start = copy(arange(1, 2501));
  const Array steps =
      while_loop([](const Arrays& s) { return s[0] != 1; }, {start, copy(zeros({2500}, int32))},
                 [](const Arrays& s) -> Arrays {
                   return {where(s[0] % 2 == 0, s[0] >> 1, 3 * s[0] + 1), s[1] + 1};
                 },
                 150)[1];
  CHECK(loops_in_one_kernel(steps) == fuse);
  std::vector<int> expected(2500);
  for (int i = 0; i < 2500; ++i) {
    for (std::int64_t n = i + 1; n != 1 && expected[i] < 150; ++expected[i])
      n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  }
  CHECK(equal(steps, expected));
}

TEST_CASE("a while_loop on a reduction ends soon after its condition fails") {
  ON_EACH_BACKEND();
  const Array x = array({1, 2, 3});
  for (const int goal : {0, 7, 10, 500, 503}) {
    const Array y =
        while_loop([&](const Arrays& s) { return sum(s[0]) < goal; }, {x},
                   [](const Arrays& s) -> Arrays { return {s[0] + 1}; }, 1'000'000'000)[0];
    CHECK(launches_of({y}) < 3 * (goal / 3 + 50));
    const int turns = std::max(0, (goal - 6 + 2) / 3);
    CHECK(equal(y, std::vector{1 + turns, 2 + turns, 3 + turns}));
  }
}

TEST_CASE("on a GPU, work along rows takes every turn in one kernel") {
  ON_EACH_BACKEND();
  const auto [shape, axis, work] = GENERATE(table<Shape, int, int>({{{37, 50}, 1, 0},
                                                                    {{3, 1001}, 1, 0},
                                                                    {{40, 70}, 0, 0},
                                                                    {{300}, 0, 0},
                                                                    {{9, 300}, 1, 1},
                                                                    {{5, 96}, 1, 2},
                                                                    {{5, 512}, 1, 2},
                                                                    {{64, 24}, 0, 2},
                                                                    {{6, 20}, 1, 3}}));
  CAPTURE(shape, axis, work);
  Oracle numpy;
  const Array x = numpy.input("x", text("sample(", shape, ", 'float64')"));
  const Array w = numpy.input("w", text("1 + x.mean(", axis, ", keepdims=True) ** 2"));
  const std::array python{
      "(y - y.mean(a, keepdims=True)) / abs(y).max(a, keepdims=True)", "np.cumsum(y, a) / 300",
      "np.fft.ifft(np.fft.fft(y, axis=a) * np.cos(x), axis=a).real", "np.sort(y, a)"};
  numpy.run(
      text("a, y = ", axis, ", x\nfor t in range(5): y = (", python.at(work), ") * w + t * x"));
  const auto step = [&, a = axis, which = work](const Array& turn, const Arrays& s) -> Arrays {
    const Array& y = s[0];
    const Array moved =
        which == 0   ? (y - mean(y, a, {.keepdims = true})) / max(abs(y), a, {.keepdims = true})
        : which == 1 ? cumsum(y, a) / 300
        : which == 2 ? real(ifft(fft(y, {.axis = a}) * cos(x), {.axis = a}))
                     : sort(y, {.axis = a});
    return {moved * w + turn * x, s[1] + turn};
  };
  const Arrays end = fori_loop(5, {x, zeros({}, int64)}, step);
  CHECK(loops_in_one_kernel(end[0]) == (default_device() != Device::cpu()));
  numpy.expect(end[0], "y", {.ulps = 64, .of_largest = true});
  numpy.expect(end[1], "np.int64(10)");
  numpy.check();
}

TEST_CASE("scan stacks each state, along any axis and in either direction") {
  ON_EACH_BACKEND();
  const auto [axis, reverse, rolls] = GENERATE(table<int, bool, bool>(
      {{0, false, false}, {-1, true, false}, {0, true, true}, {-1, false, true}}));
  CAPTURE(axis, reverse, rolls);
  Oracle numpy;
  const Array x = numpy.input("x", "np.arange(12 * 7, dtype='int32').reshape(12, 7) ** 3");
  const Array w = numpy.input("w", "x[::-1] % 5");
  numpy.run(text("axis, order, shift = ", axis, ", ", reverse ? -1 : 1, ", ", rolls ? 1 : 0, "\n",
                 "ys, ns, y, n = [], [], np.int32(1) + 0 * x.take(0, axis), np.int32(0)\n"
                 "for i in range(x.shape[axis])[::order]:\n"
                 "  y = np.roll(y, shift) * w.take(i, axis) + x.take(i, axis) + n; n = n + 1\n"
                 "  ys.append(y); ns.append(n)"));
  const Arrays all = scan(
      [does_roll = rolls](const Arrays& s, const Arrays& in) -> Arrays {
        return {(does_roll ? roll(s[0], 1, 0) : s[0]) * in[1] + in[0] + s[1], s[1] + 1};
      },
      {ones({axis == 0 ? 7 : 12}, int32), zeros({}, int32)}, {x, w},
      {.axis = axis, .reverse = reverse});
  CHECK(loops_in_one_kernel(all[0]) == !rolls);
  numpy.expect(all[0], "np.stack(ys[::order], axis)");
  numpy.expect(all[1], "np.stack(ns[::order])");
  numpy.check();
}

TEST_CASE("each turn draws what a C++ loop would") {
  ON_EACH_BACKEND();
  const int variety = GENERATE(0, 1, 2);
  if (variety == 2 && is_emulated()) return;
  const auto step = [variety](const Array& x, Generator& random) {
    const Array moved = (variety == 1 ? roll(x, 1, 0) : x) + random.uniform({1001});
    return moved * 0.5 +
           (variety == 2 ? random.poisson({1001}).astype(float32) : random.normal({1001}));
  };
  Generator plain(3, 5), looped(3, 5);
  Array expected = copy(zeros({1001}));
  const Array x = fori_loop(4, {expected}, [&](const Array&, const Arrays& s) -> Arrays {
    return {step(s[0], looped)};
  })[0];
  for (int turn = 0; turn < 4; ++turn) eval(expected = step(expected, plain));
  CHECK(loops_in_one_kernel(x) == (variety == 0));
  CHECK(identical(x, expected));
  CHECK(looped.offset() == plain.offset());
}

TEST_CASE("a loop's mistakes are named") {
  const Array x = zeros({3});
  const auto giving = [&](const Arrays& next) {
    return fori_loop(2, {x}, [&](const Array&, const Arrays&) { return next; });
  };
  CHECK_THROWS_WITH(giving({x, x}),
                    ContainsSubstring("the state has 1 arrays, but the body gives 2"));
  CHECK_THROWS_WITH(giving({zeros({3}, int8)}),
                    ContainsSubstring("float32 (3,), but the body gives int8"));
  const auto same = [](const Arrays& s) { return s; };
  const auto until = [&](const std::function<Array(const Arrays&)>& goes_on, int turns = 5) {
    return while_loop(goes_on, {x}, same, turns);
  };
  CHECK_THROWS_WITH(until([](const Arrays& s) { return s[0]; }),
                    ContainsSubstring("must be a boolean"));
  CHECK_THROWS_WITH(until([](const Arrays& s) {
                      return s[0](Slice{0, 2}) > 0;
                    }),
                    ContainsSubstring("no axes"));
  CHECK_THROWS_WITH(until([](const Arrays& s) { return s[0] > 0; }, -1),
                    ContainsSubstring("at least 0"));
  Generator random(1);
  CHECK_THROWS_WITH(until([&](const Arrays&) { return random.uniform({}) < 0.5; }),
                    ContainsSubstring("may not draw"));

  Array escaped;
  fori_loop(1, {x}, [&](const Array&, const Arrays& s) {
    CHECK_THROWS_AS(sum(s[0]).item<float>(), ArgumentError);
    escaped = s[0] + 1;
    return s;
  });
  CHECK_THROWS_WITH(eval(escaped), ContainsSubstring("has no value"));
  CHECK_THROWS_WITH(explain({escaped}), ContainsSubstring("has no value"));
}

TEST_CASE("a state that the body never reads is stored, where a thread has several elements") {
  ON_EACH_BACKEND();
  const std::int64_t size = is_emulated() ? 1 << 14 : 1 << 20;
  Oracle numpy;
  const Array x = numpy.input("x", text("np.arange(", size, ", dtype='float32') % 9 - 4"));
  const auto keeps_last = [](const Array&, const Arrays& s) { return Arrays{s[0] * 2, s[0]}; };
  numpy.expect(fori_loop(3, {x, x}, keeps_last)[1], "x * 4");
  const auto gives = [](const Arrays& s, const Arrays& row) {
    return Arrays{s[0] + row[0], s[0] * 3};
  };
  numpy.expect(scan(gives, {x, x}, {broadcast_to(x, {2, size})})[1], "np.stack([x * 3, x * 6])");
  const auto along_rows = [](const Array&, const Arrays& s) {
    return Arrays{s[0] + max(s[0], 1, {.keepdims = true}), s[0]};
  };
  const Array rows = x(Slice{0, 512}).reshape({8, 64});
  numpy.expect(fori_loop(2, {rows, rows}, along_rows)[1], "x[:512].reshape(8, 64) + 4");
  // The gradient keeps a history, and the filter its outputs.
  const auto fourth_power = [](const Arrays& in) {
    return sum(
        fori_loop(2, in, [](const Array&, const Arrays& s) { return Arrays{s[0] * s[0]}; })[0]);
  };
  numpy.expect(grad(fourth_power, {x})[0], "4 * x ** 3", {.any_zero = true});
  const Array running = array({{1.0, 0.0, 0.0, 1.0, -1.0, 0.0}});
  numpy.expect(dsp::sosfilt(running, broadcast_to(x, {5, size}), {.axis = 0}).output,
               "np.broadcast_to(x, (5, x.size)).cumsum(0)", {.any_zero = true});
  numpy.check();
}

}  // namespace lazuli::test
