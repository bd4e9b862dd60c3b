// The comparisons that every other test trusts must be able to fail.
#include <cmath>

#include "tests/support/test.hpp"

namespace lazuli::test {

TEST_CASE("equal sees a difference in value, shape or type") {
  ON_EACH_BACKEND();
  const Array x = array({1.0F, 2.0F, NAN});
  CHECK(equal(x, {1, 2, NAN}));
  CHECK(equal(x, {1, 5, NAN}).difference.starts_with("1 of 3 elements differ; element 1"));
  CHECK_FALSE(equal(x, {1, 2}));
  CHECK_FALSE(equal(x, x.reshape({3, 1})));
  CHECK_FALSE(equal(x, x.astype(float64)));
  CHECK_FALSE(equal(array({INT64_MAX}), array({INT64_MAX - 1})));
  CHECK(equal(array({0.0}), array({-0.0})));
  CHECK_FALSE(identical(array({0.0}), array({-0.0})));
}

TEST_CASE("close keeps to its tolerance") {
  const Array x = array({100.0, 0.0});
  CHECK(close(x, {101, 0}, {.rtol = 0.01, .atol = 0}));
  CHECK_FALSE(close(x, {102, 0}, {.rtol = 0.01, .atol = 0}));
  CHECK_FALSE(close(x, {INFINITY, 0}, {.rtol = 0.01}));
  CHECK_FALSE(close(x, {100, NAN}, {.rtol = 0.01}));
  CHECK(relative_error(x, array({80.0, 0.0})) == 0.25);
}

TEST_CASE("scoped options are put back") {
  {
    const ScopedOptions unfused({.fuse = false});
    CHECK_FALSE(options().fuse);
  }
  CHECK(options().fuse);
  CHECK_THROWS_SAYING(set_options({.fft_batch_size = 0}), ArgumentError, "at least 1");
}

}  // namespace lazuli::test
