// A few whole plans, held against the text files in recorded/. When a change is meant to alter
// them, run scripts/refresh-plans and read the diff.
#include <fstream>
#include <functional>
#include <sstream>

#include "graph/base/dump.hpp"
#include "graph/base/environment.hpp"
#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;

namespace {

/// `write` has returned before the plan is made, so nothing holds its inputs or its temporaries.
void check_recorded(const std::string& name, const std::function<Array()>& write) {
  ON_PLANNED_H100();
  const Array result = write();
  lz::graph::DumpCapture capture("buffers,schedule");
  lz::explain({result});

  const auto path = source_dir() / "tests/plans/recorded" / (name + ".txt");
  if (lz::graph::environment("LAZULI_REFRESH_PLANS")) std::ofstream(path) << capture.listing;
  std::ostringstream recorded;
  recorded << std::ifstream(path).rdbuf();
  INFO(path << " differs. If that is meant, run scripts/refresh-plans.");
  CHECK(capture.listing == recorded.str());
}

}  // namespace

TEST_CASE("recorded plans of elementwise work and views") {
  check_recorded("triad", [] { return 2 * stored({1 << 24}) + stored({1 << 24}); });
  check_recorded("transpose", [] { return stored({4096, 2048}).T() * stored({4096}); });
  check_recorded("stencil", [] {
    const Array u = stored({2048, 2048});
    return lz::roll(u, 1, 0) + lz::roll(u, 1, 1) - u;
  });
  check_recorded("patch", [] {
    Array x = stored({2048, 2048});
    x.at(Slice{8, 72, 2}) = stored({2048});
    return x;
  });
}

TEST_CASE("recorded plans of reductions and scans") {
  check_recorded("softmax", [] {
    const Array x = stored({16384, 1000});
    const Array e = lz::exp(x - lz::max(x, 1, {.keepdims = true}));
    return e / lz::sum(e, 1, {.keepdims = true});
  });
  check_recorded("long_cumsum", [] { return lz::cumsum(lz::abs(stored({1 << 26})), 0); });
  check_recorded("monte_carlo",
                 [] { return lz::sum(lz::exp(lz::Generator(1).normal({1 << 30}))); });
}

TEST_CASE("recorded plans of transforms") {
  const auto filter = [](std::int64_t rows, std::int64_t length) {
    const Array x = stored({rows, length}, lz::complex64);
    return lz::abs2(lz::ifft(lz::fft(x * stored({length})) * stored({length}, lz::complex64)));
  };
  check_recorded("filter_fused", [&] { return filter(16384, 4096); });
  check_recorded("filter_by_sub_batch", [&] {
    const ScopedOptions unfused({.fuse_fft = false});
    return filter(65536, 1009);
  });
  check_recorded("filter_long", [&] { return filter(64, 1 << 20); });
  check_recorded("welch", [] {
    return lz::sum(lz::abs2(lz::rfft(lz::sliding_window(stored({1 << 24}), 1024, 512))), 0);
  });
}

TEST_CASE("recorded plans of linear algebra") {
  check_recorded("narrow_product", [] {
    return lz::argmin(lz::matmul(stored({1 << 20, 32}), stored({64, 32}).T()), 1);
  });
  check_recorded("solve", [] { return lz::solve(stored({512, 512}), stored({512, 8})); });
}
