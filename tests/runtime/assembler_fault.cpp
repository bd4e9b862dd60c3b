// Negated integers keep their signs on the way into a minimum or a maximum.
#include <algorithm>

#include "tests/runtime/helpers.hpp"

#ifdef LAZULI_HAS_CUDA
#include "runtime/cuda/assembler_fault.hpp"

TEST_CASE("a negation that reaches an integer maximum is found in PTX") {
  const auto risks_lost_negation = [](std::string_view ptx, int capability = 90) {
    return lz::runtime::cuda::risks_lost_negation(ptx, capability);
  };
  CHECK(risks_lost_negation("\tneg.s32 \t%r3, %r2;\n\tmax.s32 \t%r6, %r1, %r3;\n"));
  CHECK(risks_lost_negation(
      "sub.s32 %r3, 0, %r2;\ncvt.u16.u32 %rs1, %r3;\n@%p1 min.s16 %rs3, %rs1, %rs2;"));
  CHECK_FALSE(risks_lost_negation("neg.s32 %r3, %r2;\nmax.s32 %r6, %r2, %r33;\n"));
  CHECK_FALSE(risks_lost_negation(
      "neg.s32 %r3, %r2;\ncvt.rn.f32.s32 %f1, %r3;\nmax.NaN.f32 %f3, %f1, %f2;\n"));
  CHECK_FALSE(risks_lost_negation("neg.s64 %rd3, %rd2;\nmax.s64 %rd6, %rd1, %rd3;\n"));
  CHECK(risks_lost_negation("neg.s64 %rd3, %rd2;\ncvt.u32.u64 %r3, %rd3;\nmax.u32 %r6, %r1, %r3;"));

  constexpr std::string_view risky = "neg.s32 %r3, %r2;\nmax.s32 %r6, %r1, %r3;\n";
  for (const int capability : {90, 100, 103, 110, 130})
    CHECK(risks_lost_negation(risky, capability));
  for (const int capability : {75, 89, 120, 121})
    CHECK_FALSE(risks_lost_negation(risky, capability));
}
#endif

TEST_CASE("the extremes of negated integers are right") {
  ON_EACH_BACKEND();
  constexpr int rows = 24, columns = 8;
  std::vector<int> values(std::size_t{rows} * columns);
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<int>(i * i * 37 % 101) - 60;
  std::vector<int> highest(columns, -100);
  for (std::size_t i = 0; i < values.size(); ++i)
    highest[i % columns] = std::max(highest[i % columns], -values[i]);
  std::vector<int> expected;
  for (std::size_t i = 0; i < values.size(); ++i)
    expected.push_back(highest[i % columns] - values[i]);

  const lz::Array x =
      lz::copy(lz::array(values, {rows, columns}).astype(GENERATE(lz::int16, lz::int32)));
  const lz::Array y = lz::copy(x * x);
  // In the second, only the compiler knows of the negation.
  const lz::Array negated = GENERATE(true, false) ? -x : y - x - y;
  CHECK(lz::test::equal(negated + lz::max(negated, 0, {.keepdims = true}), expected));
}
