// How often sorts, selections, scatters and recurrences pass over their data, on an H100.
#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;

namespace {

std::size_t steps_of(const std::vector<Array>& results) {
  const lz::Report report = lz::explain(results);
  UNSCOPED_INFO(report);
  return report.steps.size();
}

}  // namespace

TEST_CASE("rows that fit on chip are sorted in the kernel of the work around them") {
  ON_PLANNED_H100();
  const Array x = stored({65536, GENERATE(9, 1024, 8192)});
  CHECK(steps_of({lz::sort(lz::abs(x)) * 2}) == 1);
  CHECK(steps_of({lz::argsort(x + 1)}) == 1);
  CHECK(steps_of({lz::median(x, 1)}) == 1);
  CHECK(steps_of({x - lz::median(x, 1, {.keepdims = true})}) == 1);
  CHECK(steps_of({lz::sort(x.T(), {.axis = 0})}) == 1);
}

TEST_CASE("a long row is sorted a byte at a time, and selection does not sort it") {
  ON_PLANNED_H100();
  const Array x = stored({1 << 26});
  CHECK(passes_over(x, lz::sort(x)) == 8);  // each byte is counted, and then moved
  CHECK(passes_over(x, lz::median(x)) == 4);
  CHECK(passes_over(x, lz::top_k(x, 16).values) == 1);
  const lz::TopK top = lz::top_k(stored({65536, 1024}), 16);
  CHECK(steps_of({top.values, top.indices}) == 1);
}

TEST_CASE("a scatter computes its own indices and values") {
  ON_PLANNED_H100();
  const Array x = stored({1 << 26});
  const Array bins = (x * 65536).astype(lz::int32);
  CHECK(passes_over(x, lz::histogram(x * 2, 256, {.range = std::pair{0.0, 1.0}}).counts) == 1);
  CHECK(passes_over(x, lz::histogram(x, 256).counts) == 2);
  CHECK(passes_over(x, lz::bincount(bins, 65536)) == 1);
  // One pass finds each sum's scale, and the next adds in fixed point.
  CHECK(passes_over(x, lz::scatter(lz::zeros(65536), bins, x, {.combine = lz::Combine::add})) == 2);
}

TEST_CASE("a scatter takes fewer blocks so that each can have a table") {
  ON_PLANNED_H100();
  const auto route = [](std::int64_t values) {
    return lz::explain({lz::bincount(stored({values}, lz::int32), 4096)}).steps.at(1).route;
  };
  CHECK(mentions(route(600000), "through a table"));
  CHECK(mentions(route(500000), "through a cache"));
}

TEST_CASE("a large base is cut into tables while that beats atomic updates") {
  ON_PLANNED_H100();
  const auto route = [](std::int64_t values, std::int64_t bins) {
    return lz::explain({lz::bincount(stored({values}, lz::int32), bins)}).steps.at(1).route;
  };
  for (const std::int64_t bins : {8193, 65536, 300000})
    CHECK(mentions(route(20000000, bins), "through a table"));
  CHECK(mentions(route(20000000, 1000000), "through a cache"));
  CHECK(mentions(route(500000, 65536), "through a cache"));
}

TEST_CASE("a few values go into a large array with no pass over it") {
  ON_PLANNED_H100();
  Array table = stored({1 << 20, 64});
  const Array rows = stored({1000}, lz::int64), values = stored({1000, 64});
  SECTION("replaced") { table.at(rows) = values; }
  SECTION("added") { table.at(rows) += values; }
  CHECK(passes_over(table, table) == 0);
}

TEST_CASE("a recurrence is one pass over many rows, and two over one long row") {
  ON_PLANNED_H100();
  const Array rows = stored({65536, 1024}), line = stored({1 << 26});
  CHECK(steps_of({lz::abs(lz::linear_recurrence(0.9, rows * rows))}) == 1);
  CHECK(passes_over(line, lz::abs(lz::linear_recurrence(0.9, line * line))) == 2);
}
