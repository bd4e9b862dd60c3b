// Sizes past 32 bits, and past the limits of a grid.
#include "runtime/exec/context.hpp"
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

constexpr std::int64_t two_to_31 = std::int64_t{1} << 31;
constexpr std::int64_t two_to_32 = std::int64_t{1} << 32;

bool has_gibibytes(std::size_t count) {
  lz::clear_caches();
  return lz::runtime::context_of(lz::default_device()).target.memory_bytes >= count << 30;
}

}  // namespace

TEST_CASE("a shape that overflows is refused at once") {
  CHECK_THROWS_AS(lz::zeros({two_to_32, two_to_32}), lz::ArgumentError);
  CHECK_THROWS_AS(lz::zeros({two_to_32, 1}) + lz::zeros({two_to_32}), lz::ArgumentError);
  CHECK_THROWS_AS(lz::zeros({1, 1, 1, 1, 1, 1, 1, 1, 1}), lz::ArgumentError);
  CHECK_THROWS_AS(lz::array({1, 2}, {two_to_32, two_to_32, -1}), lz::ArgumentError);
}

TEST_CASE("an array that no device could hold is lazy until it is stored") {
  ON_EACH_BACKEND();
  const lz::Array huge = lz::arange(two_to_32 << 16) * 2;
  CHECK(huge(-1).item<std::int64_t>() == (two_to_32 << 17) - 2);
  CHECK_THROWS_AS(lz::eval(huge), lz::OutOfMemory);
  CHECK(equal(huge(lz::Slice{two_to_32, two_to_32 + 2}), {0x1p33, 0x1p33 + 2}));
}

TEST_CASE("more results than a grid has rows") {
  ON_EACH_BACKEND();
  const lz::Array x = filled(6'000'000, 1).reshape({2, -1});
  CHECK(is_all(lz::sum(x, 0), 2));
  CHECK(is_all(lz::sum(x.T(), 1), 2));
}

TEST_CASE("positions and counts past 32 bits", "[gpu]") {
  ON_GPU();
  if (!has_gibibytes(16)) SKIP("this needs a GPU with 16 GiB");
  const std::int64_t count = GENERATE(two_to_31 + 3, two_to_32 + 3);
  lz::Array x = lz::zeros({count}, lz::uint8);
  x.at(-1) = 1;
  lz::eval(x);
  CHECK(lz::argmax(x).item<std::int64_t>() == count - 1);
  CHECK(lz::argmax(lz::flip(x)).item<std::int64_t>() == 0);
  CHECK(lz::argmax(lz::roll(x, -5, 0)).item<std::int64_t>() == count - 6);
  CHECK(equal(lz::take(x, lz::array({count - 1, count - 2})), {1, 0}));

  x = x | 1;
  lz::eval(x);
  CHECK(lz::sum(x).item<std::int64_t>() == count);
  CHECK(lz::sum(x(lz::Slice{{}, {}, 2})).item<std::int64_t>() == count / 2 + 1);
}

TEST_CASE("rows, columns and scans past 32 bits", "[gpu]") {
  ON_GPU();
  if (!has_gibibytes(40)) SKIP("this needs a GPU with 40 GiB");
  constexpr std::int64_t side = 65540;
  const lz::Array table =
      lz::broadcast_to((lz::arange(side) % 2).astype(lz::uint8), {side, side}) + 1;
  lz::eval(table);
  CHECK(is_all(lz::sum(table, 1), side / 2 * 3));
  CHECK(equal(lz::sum(table, 0)(lz::Slice{-2, {}}), {side, 2 * side}));
  const lz::Array turned = lz::copy(table.T());
  CHECK(is_all(turned(-1), 2));
  CHECK(is_all(turned(-2), 1));

  const lz::Array running = lz::cumsum(lz::flatten(table)(lz::Slice{0, two_to_31 + 2}), 0);
  lz::eval(running);
  CHECK(running(-1).item<std::int64_t>() == (two_to_31 + 2) / 2 * 3);
}

TEST_CASE("an inverse transform past 2^31 elements is scaled", "[gpu]") {
  ON_GPU();
  if (!has_gibibytes(60)) SKIP("this needs a GPU with 60 GiB");
  const ScopedOptions route({.fuse_fft = GENERATE(true, false)});
  constexpr std::int64_t rows = (1 << 21) + 1;
  const lz::Array ones = lz::ones({rows, 1024}, lz::complex64);
  lz::eval(ones);
  const lz::Array impulses = lz::ifft(ones);
  lz::eval(impulses);
  CHECK(lz::count_nonzero(impulses(lz::Slice{}, 0) == 1).item<std::int64_t>() == rows);
  CHECK(lz::max(lz::abs2(impulses(lz::Slice{}, lz::Slice{1, {}}))).item<float>() < 1e-12F);
}
