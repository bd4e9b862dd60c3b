// Cached kernels serve only the expressions that they were made for, and numbers reach them whole.
#include <clocale>
#include <cmath>
#include <limits>
#include <locale>

#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Makes the program print 12345.5 as `12.345,5`, and the C library too if it has such a locale.
class CommaLocale {
 public:
  CommaLocale() { std::setlocale(LC_ALL, "de_DE.UTF-8"); }
  ~CommaLocale() {
    std::locale::global(outer_);
    std::setlocale(LC_ALL, "C");
  }

 private:
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::locale outer_ = std::locale::global(std::locale(std::locale::classic(), new Commas));
};

}  // namespace

TEST_CASE("the same operators with other wiring are another kernel") {
  ON_EACH_BACKEND();
  const lz::Array p = lz::array({7});
  const lz::Array q = lz::array({2});
  CHECK(equal(p * q - q, {12}));
  CHECK(equal(p * q - p, {7}));
  CHECK(equal(p + p, {14}));
  CHECK(equal(p + q, {9}));
  CHECK(equal(q - p, {-5}));
  CHECK(equal(p - q, {5}));
}

TEST_CASE("a plan for views of one array does not serve views of two") {
  ON_EACH_BACKEND();
  const lz::Array p = lz::array({1, 2, 3, 4});
  const lz::Array q = lz::array({10, 20, 30, 40});
  const lz::Slice front{0, 2};
  const lz::Slice back{2, 4};
  CHECK(equal(p(front) + p(front), {2, 4}));
  CHECK(equal(p(front) + p(back), {4, 6}));
  CHECK(equal(p(front) + q(back), {31, 42}));
  CHECK(equal(p(back) + q(front), {13, 24}));
}

TEST_CASE("scalars that were equal when a plan was made may differ later") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({1.0F, 2.0F});
  CHECK(equal(x * 3 + 3, {6, 9}));
  CHECK(equal(x * 3 + 5, {8, 11}));
  CHECK(equal(x * 1 + 0, {1, 2}));
  CHECK(equal(x * 0 + 1, {1, 1}));
}

TEST_CASE("scalars keep their last bit") {
  ON_EACH_BACKEND();
  CHECK(equal(lz::array({1.0F}) * std::nextafter(1.0F, 2.0F), {1 + 0x1p-23}));
  CHECK(equal(lz::array({1.0}) * std::nextafter(1.0, 2.0), {1 + 0x1p-52}));
  CHECK((lz::array<std::int64_t>({0}) + INT64_MIN).item<std::int64_t>() == INT64_MIN);
  CHECK((lz::array<std::uint64_t>({0}) + UINT64_MAX).item<std::uint64_t>() == UINT64_MAX);
}

TEST_CASE("NaN and infinity serve as scalars") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({4.0F, -4.0F});
  CHECK(equal(lz::where(x > 0, x, not_a_number), {4, not_a_number}));
  CHECK(equal(lz::where(x > 0, x, -infinity), {4, -infinity}));
}

TEST_CASE("multiplying by zero is not folded away") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({infinity, not_a_number, 2.0});
  CHECK(equal(x * 0, {not_a_number, not_a_number, 0}));
  CHECK(equal(x - x, {not_a_number, not_a_number, 0}));
}

TEST_CASE("a product is rounded before it is added to") {
  ON_EACH_BACKEND();
  // A fused multiply-add would keep the square's last term, 2^-24.
  const lz::Array x = filled(100, 1 + 0x1p-12F);
  CHECK(is_all(x * x - (1 + 0x1p-11F), 0));
}

TEST_CASE("the program's locale does not reach kernels") {
  ON_EACH_BACKEND();
  const ColdDiskCache cold;
  start_afresh();
  const CommaLocale commas;
  CHECK(is_all(filled(12345, 2) * 1.25, 2.5));
  const lz::Array impulse = lz::arange(2048) == 0;
  CHECK(is_all(lz::round(lz::abs2(lz::fft(impulse.astype(lz::float32) * 2.0F))), 4));
  CHECK(lz::stats().kernels_compiled > 0);
}
