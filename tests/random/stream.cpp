// Which words a draw takes and what it makes of them, on both routes, against Philox on the host.
#include <cmath>
#include <numbers>

#include "graph/base/dtypes.hpp"
#include "graph/base/philox.hpp"
#include "graph/ir/operation.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

constexpr std::uint64_t wide_seed = 0x0123456789abcdef;

std::uint32_t word_at(std::uint64_t position, std::uint64_t seed = wide_seed) {
  return graph::philox(seed, position / 4)[position % 4];
}

std::uint64_t pair_at(std::uint64_t position) {
  return std::uint64_t{word_at(position + 1)} << 32 | word_at(position);
}

template <class Function>
auto tabulated(std::size_t count, Function function) {
  std::vector<decltype(function(0))> values;
  for (std::size_t i = 0; i < count; ++i) values.push_back(function(i));
  return values;
}

/// The host-run backend's library normals are the CPU's, which match its kernels' only to rounding.
bool borrows_libraries() { return std::ranges::count(devices(), default_device()) == 0; }

/// The draw that `make` writes, with `fuse_random` on and then off.
template <class Make>
std::pair<Array, Array> by_both_routes(std::uint64_t offset, Make make) {
  Generator fused(wide_seed, offset);
  Generator unfused = fused;
  const Array first = make(fused);
  const ScopedOptions off({.fuse_random = false});
  return {first, make(unfused)};
}

}  // namespace

TEST_CASE("the stream is cuRAND's Philox") {
  ON_EACH_BACKEND();
  const std::vector<std::uint32_t> start = {0x9ceaf053, 0x77f5493b, 0x12bf50ad, 0x5742b3d7,
                                            0x02933769};
  CHECK(tabulated(5, [](std::size_t i) { return word_at(i, 42); }) == start);
  CHECK(Generator(42).bits({5}).to_vector<std::uint32_t>() == start);
}

TEST_CASE("both routes give the stream's words at every offset") {
  ON_EACH_BACKEND();
  // Either side of a block, of a turn of cuRAND's subsequences, and of each 32-bit carry.
  const std::uint64_t offset =
      GENERATE(as<std::uint64_t>(), 0, 1, 4, 7, 262144 - 8, (1ULL << 32) - 8, (1ULL << 34) - 8,
               (1ULL << 50) - 8, (1ULL << 63) + 12);
  CAPTURE(offset);
  const std::uint64_t start = (offset + 3) / 4 * 4;
  const auto expected = tabulated(1031, [&](std::size_t i) { return word_at(start + i); });
  CHECK(Generator(wide_seed, offset).bits({1031}).to_vector<std::uint32_t>() == expected);
  const auto [fused, unfused] =
      by_both_routes(offset, [](Generator& g) { return g.bits({1031}) + 0; });
  CHECK(calls_of(StepKind::random, {fused}) == 0);
  CHECK(calls_of(StepKind::random, {unfused}) == 1);
  CHECK(fused.to_vector<std::uint32_t>() == expected);
  CHECK(unfused.to_vector<std::uint32_t>() == expected);
}

TEST_CASE("a fused normal has the bits of the library's") {
  ON_EACH_LIBRARY_BACKEND();
  if (borrows_libraries()) return;
  const std::uint64_t offset = GENERATE(as<std::uint64_t>(), 0, 12, (1ULL << 34) - 8);
  const Shape shape{(1 << 20) + 3};
  const Array bare = Generator(wide_seed, offset).normal(shape);
  const Array fused = Generator(wide_seed, offset).normal(shape) * 1;
  CHECK(calls_of(StepKind::random, {bare}) == 1);
  CHECK(calls_of(StepKind::random, {fused}) == 0);
  eval(bare);
  CHECK(identical(fused, bare));
}

TEST_CASE("draws read through views are the same on both routes") {
  ON_EACH_LIBRARY_BACKEND();
  const DType dtype = GENERATE(float32, float64, complex64);
  using View = Array (*)(const Array&);
  const std::vector<View> views = {
      [](const Array& x) { return x.T() * 2; },
      [](const Array& x) {
        return x(Slice{1, {}}, Slice{3, {}, 2}) * 2;
      },
      [](const Array& x) {
        return flip(flatten(x))(Slice{1, {}}) + roll(flatten(x), 5, 0)(Slice{1, {}});
      },
      [](const Array& x) {
        return take(x, array({5, 0, 5}), 1) * x(0, 0);
      },
      [](const Array& x) { return max(abs2(x), 0); }};
  for (std::size_t i = 0; i < views.size(); ++i) {
    CAPTURE(dtype, i);
    const auto make = [&](Generator& g) { return g.normal({37, 131}, {.dtype = dtype}); };
    const auto [fused, unfused] =
        by_both_routes(20, [&](Generator& g) { return views[i](make(g)); });
    Generator generator(wide_seed, 20);
    const Array expected = views[i](copy(make(generator)));
    CHECK(identical(fused, expected));
    if (!borrows_libraries()) CHECK(identical(unfused, expected));
  }
}

TEST_CASE("uniforms, integers and bits are exact functions of the words") {
  ON_EACH_BACKEND();
  constexpr std::size_t n = 9;
  const auto fresh = [] { return Generator(wide_seed); };
  CHECK(fresh().uniform({n}).to_vector<float>() == tabulated(n, [](std::size_t i) {
          return static_cast<float>(word_at(i)) * 0x1p-32F + 0x1p-33F;
        }));
  CHECK(fresh().uniform({n}, {.dtype = float64}).to_vector<double>() ==
        tabulated(
            n, [](std::size_t i) { return static_cast<double>(pair_at(2 * i) >> 11) * 0x1p-53; }));
  CHECK(fresh().integers({n}, -7, 1000).to_vector<std::int64_t>() ==
        tabulated(n, [](std::size_t i) {
          return static_cast<std::int64_t>(
                     std::ldexp(static_cast<long double>(pair_at(2 * i)), -64) * 1007) -
                 7;
        }));
  CHECK(fresh().bits({n}, int64).to_vector<std::int64_t>() ==
        tabulated(n, [](std::size_t i) { return static_cast<std::int64_t>(pair_at(2 * i)); }));
  CHECK(fresh().bits({n}, uint8).to_vector<std::uint8_t>() ==
        tabulated(n, [](std::size_t i) { return static_cast<std::uint8_t>(word_at(i)); }));
}

TEST_CASE("normals are Box-Muller's, sine first") {
  ON_EACH_BACKEND();
  const auto box_muller = [](std::size_t i, double uniform, double turns) {
    const double angle = 2 * std::numbers::pi * turns;
    return std::sqrt(-2 * std::log(uniform)) * (i % 2 == 0 ? std::sin(angle) : std::cos(angle));
  };
  const auto singles = tabulated(999, [&](std::size_t i) {
    const auto unit = [](std::uint32_t w) { return static_cast<float>(w) * 0x1p-32F + 0x1p-33F; };
    return box_muller(i, unit(word_at(i / 2 * 2)), unit(word_at(i / 2 * 2 + 1)));
  });
  const auto doubles = tabulated(999, [&](std::size_t i) {
    const auto unit = [](std::uint64_t w) { return static_cast<double>(w >> 11) * 0x1p-53; };
    return box_muller(i, unit(pair_at(i / 2 * 4)) + 0x1p-54, unit(pair_at(i / 2 * 4 + 2)));
  });
  CHECK(close(Generator(wide_seed).normal({999}) * 1, singles, {.rtol = 0, .atol = 5e-6}));
  CHECK(close(Generator(wide_seed).normal({999}, {.dtype = float64}), doubles,
              {.rtol = 0, .atol = 1e-14}));
}

TEST_CASE("a draw reserves its words when it is written") {
  Generator g(1, 1);
  const auto offset_after = [&](const Array& /*draw*/) { return g.offset(); };
  CHECK(offset_after(g.uniform({3})) == 4 + 3);
  CHECK(offset_after(g.normal({3}, {.dtype = float64})) == 8 + 6);
  CHECK(offset_after(g.normal({3}, {.dtype = complex64})) == 16 + 6);
  CHECK(offset_after(g.normal({3}, {.dtype = complex128})) == 24 + 12);
  CHECK(offset_after(g.integers({3}, 0, 2, int8)) == 36 + 6);
  CHECK(offset_after(g.bits({3}, int8)) == 44 + 3);
  CHECK(offset_after(g.poisson({1000})) == 48 + 4);
  CHECK(offset_after(g.poisson({1000}, {.lambda = 1e6})) == 52 + 4);
  CHECK_THROWS_AS(g.normal({3}, {.stddev = -1}), ArgumentError);
  CHECK(g.offset() == 56);
}

TEST_CASE("consecutive draws carry on, in whatever order they are evaluated") {
  ON_EACH_LIBRARY_BACKEND();
  const bool backwards = GENERATE(false, true);
  const bool normal = GENERATE(false, true);
  const auto draw = [&](Generator& g, std::int64_t n) {
    return normal ? g.normal({n}) : g.bits({n});
  };
  Generator g(wide_seed);
  Generator again = g;
  const std::vector<Array> parts = {draw(g, 8), draw(g, 8), draw(g, 300000), draw(g, 1000),
                                    draw(g, 7)};
  for (std::size_t i = 0; i < parts.size(); ++i) eval(parts[backwards ? parts.size() - 1 - i : i]);
  CHECK(!equal(parts[0], parts[1]));
  const Array whole = draw(again, 301023);
  eval(whole);
  CHECK(identical(concatenate(parts), whole));
  Generator resumed(g.seed(), g.offset());
  CHECK(identical(draw(resumed, 5), draw(g, 5)));
}

TEST_CASE("one draw read twice is the same") {
  ON_EACH_LIBRARY_BACKEND();
  if (borrows_libraries()) return;
  const Array r = Generator().normal({1000});
  CHECK(equal(r - r, zeros({1000})));
  const std::vector<float> inside_a_kernel = (r * 1).to_vector<float>();
  CHECK(r.to_vector<float>() == inside_a_kernel);
  CHECK(Generator().seed() != Generator().seed());
}

TEST_CASE("the largest words do not reach the top of a range") {
  ON_EACH_LIBRARY_BACKEND();
  // Word 2 of this block rounds to 2^32 as a float, so cuRAND's uniform there is exactly 1.
  constexpr std::uint64_t offset = 4 * 7181892;
  REQUIRE(word_at(offset + 2, 42) == 0xffffffed);
  CHECK(Generator(42, offset).uniform({4}).to_vector<float>()[2] == 0);
  CHECK(Generator(42, offset).normal({4}).to_vector<float>()[2] == 0);
  CHECK((Generator(42, offset).normal({4}) * 1).to_vector<float>()[2] == 0);
  for (const DType dtype : {float16, bfloat16, float32}) {
    // Each type has few values in this range, so rounding often lands on its ends.
    const double high = 1000 + (dtype == float32 ? 0x1p-12 : 8);
    const Array u = Generator(42).uniform({1000}, {.low = 1000, .high = high, .dtype = dtype});
    const std::vector<double> values = u.to_vector<double>();
    CHECK(std::ranges::min(values) == 1000);
    CHECK(std::ranges::max(values) < high);
  }
}

TEST_CASE("2^28 uniforms lie in [0, 1), and as many normals are finite on both routes", "[gpu]") {
  ON_GPU();
  const Shape shape{1 << 28};
  const Array u = Generator(42).uniform(shape);
  CHECK(all((u >= 0) & (u < 1)).item<bool>());
  const Array by_curand = Generator(42).normal(shape);
  eval(by_curand);
  CHECK(all(isfinite(by_curand)).item<bool>());
  const Array fused = Generator(42).normal(shape);
  CHECK(count_nonzero((fused != by_curand) | (1 / fused != 1 / by_curand)).item<std::int64_t>() ==
        0);
}

TEST_CASE("a library draw past 2^32 words is the stream's", "[gpu][huge]") {
  ON_GPU();
  constexpr std::int64_t count = (std::int64_t{1} << 32) + 5;
  try {
    const Array by_curand = Generator(wide_seed).bits({count});
    eval(by_curand);
    CHECK(by_curand(-1).item<std::uint32_t>() == word_at(count - 1));
    CHECK(all(by_curand == Generator(wide_seed).bits({count})).item<bool>());
  } catch (const OutOfMemory&) {
    SKIP("this needs a GPU with about 20 GB");
  }
  clear_caches();
}

TEST_CASE("the mean payoff over 2^32 draws needs under 16 MiB", "[gpu]") {
  ON_GPU();
  // A call at the money, at no interest, is worth erf(sigma / sqrt(8)) of the spot price.
  constexpr double sigma = 0.3;
  const Array z = Generator(7).normal({std::int64_t{1} << 32});
  const Array payoff = mean(maximum(exp(sigma * z - sigma * sigma / 2) - 1, 0));
  reset_stats();
  const std::size_t before = stats().bytes_in_use;
  CHECK(payoff.item<double>() == Approx(std::erf(sigma / std::sqrt(8.0))).epsilon(0).margin(2e-5));
  CHECK(stats().peak_bytes_in_use - before < 16 << 20);
}

}  // namespace lazuli::test
