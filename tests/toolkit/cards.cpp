// Plans for cards that are not here, and compiles for their architectures. Nothing runs.
#include <functional>
#include <set>

#include "tests/plans/planning.hpp"

#ifdef LAZULI_HAS_CUDA
#include "runtime/cuda/compiler.hpp"
#endif

using namespace lz::test;

namespace {

struct Card {
  std::string name;
  lz::graph::Target target;
  std::vector<int> architectures;  ///< that its kernels are compiled for
};

std::vector<Card> other_cards() {
  const auto facts = [](int processors, std::size_t shared_kib, std::size_t cache_mib,
                        std::size_t memory_gib, bool half_gemm) {
    return lz::graph::Target{.gpu = true,
                             .processors = processors,
                             .shared_bytes = shared_kib << 10,
                             .cache_bytes = cache_mib << 20,
                             .memory_bytes = memory_gib << 30,
                             .half_gemm = half_gemm};
  };
  // A B200 (sm_100) has more shared memory than any of these, so their kernels suit it.
  return {{"T4", facts(40, 64, 4, 15, false), {75}},
          {"A100", facts(108, 163, 40, 40, true), {80}},
          {"RTX 4090", facts(128, 99, 72, 24, true), {89}},
          {"RTX 5090", facts(170, 99, 96, 32, true), {100, 120}}};
}

/// Makes a card the default device for a scope, and checks each kernel that is launched on it.
class PlannedCard {
 public:
  explicit PlannedCard(const Card& card)
      : scope_(planning_device(card.target, {.on_launch = checker(card.target)})) {}

  /// Gives the routes of all steps. A fallback would hide a schedule that does not fit.
  static std::string plan(const lz::Array& result) {
    const lz::Report report = lz::profile({result});
    INFO(report);
    CHECK(!mentions(report.steps.at(0).route, "did not fit"));
    std::string routes;
    for (const lz::Step& step : report.steps) routes += step.route + "\n";
    return routes;
  }

  const std::set<std::string>& sources() const { return *sources_; }

 private:
  decltype(Observer::on_launch) checker(const lz::graph::Target& target) const {
    return [target, sources = sources_](const lz::codegen::Source& source,
                                        const lz::runtime::Launch& launch) {
      CHECK(source.shared_bytes <= target.shared_bytes);
      CHECK(source.threads <= 1024);
      CHECK(launch.arguments.size_bytes() <= 4096);
      sources->insert(source.text);
    };
  }

  std::shared_ptr<std::set<std::string>> sources_ = std::make_shared<std::set<std::string>>();
  lz::DeviceScope scope_;
};

/// What is summed is four times as wide as the points that the threads were chosen for.
lz::Array wide_sum_of_transforms(std::int64_t length) {
  const lz::Array rows = lz::irfft(stored({8192, length / 2 + 1}, lz::complex64));
  return lz::sum(rows * stored({length}, lz::complex128), 0);
}

lz::Array nearest_centres(std::int64_t width, std::int64_t centres, lz::DType dtype) {
  return lz::argmin(lz::matmul(stored({1 << 18, width}, dtype), stored({width, centres}, dtype)),
                    1);
}

lz::Array moving_filter(std::int64_t taps, lz::DType dtype) {
  return lz::sum(lz::sliding_window(stored({1 << 22}, dtype), taps) * stored({taps}, dtype), 1);
}

void plan_each_form() {
  const auto takes = [](const lz::Array& result, const std::string& form) {
    CHECK_THAT(PlannedCard::plan(result), ContainsSubstring(form));
  };
  const lz::Array x = stored({2048, 2048});
  takes(lz::exp(x).astype(lz::bfloat16) + x.astype(lz::float16), "elementwise");
  takes(x.T() + x, "tiles of");
  takes(lz::sum(stored({2048, 1 << 16}), 1), "rows streamed");
  takes(lz::softmax(x), "rows on chip");
  takes(wide_sum_of_transforms(1024), "fused with its neighbours");
  takes(lz::abs2(lz::fft(stored({4096, 64}, lz::complex128))), "fused with its neighbours");
  takes(nearest_centres(4, 64, lz::float32), "rows streamed");
  takes(moving_filter(9, lz::float32), "inputs in tiles");
  takes(lz::matmul(stored({100003, 6}).T(), stored({100003, 5})), "cut into parts");
  takes(lz::top_k(stored({4096, 256}), 4).indices, "sorted on chip");
  lz::Array u = stored({4096, 4096}, lz::float64);
  for (int step = 0; step < 10; ++step)
    u = lz::roll(u, 1, 0) + lz::roll(u, -1, 0) + lz::roll(u, 1, 1) + lz::roll(u, -1, 1);
  takes(u, "updates a pass");
}

}  // namespace

TEST_CASE("sorts and scatters fit other cards") {
  const Card card = GENERATE(from_range(other_cards()));
  const PlannedCard planned(card);
  for (const lz::DType dtype : {lz::int8, lz::float64}) {
    for (const std::int64_t length : {4096, 8192, 16384}) {
      CAPTURE(card.name, dtype, length);
      PlannedCard::plan(lz::sort(stored({512, length}, dtype)));
      PlannedCard::plan(lz::argsort(stored({512, length}, dtype)));
      PlannedCard::plan(
          lz::bincount(stored({1 << 26}, lz::int32), length, stored({1 << 26}, dtype)));
    }
  }
}

TEST_CASE("transforms fit other cards") {
  const Card card = GENERATE(from_range(other_cards()));
  const PlannedCard planned(card);
  for (const std::int64_t length : {60, 1024, 2048, 3000, 4096, 6250, 8192, 16384}) {
    CAPTURE(card.name, length);
    PlannedCard::plan(wide_sum_of_transforms(length));
    for (const lz::DType dtype : {lz::complex64, lz::complex128}) {
      CAPTURE(dtype);
      const lz::Array z = stored({4096, length}, dtype);
      PlannedCard::plan(lz::sum(lz::abs2(lz::fft(z)), 0));
      PlannedCard::plan(lz::abs2(lz::fft(stored({length, 4096}, dtype), {.axis = 0})));
      PlannedCard::plan(
          lz::irfft(lz::rfft(lz::abs2(z)) * stored({length / 2 + 1}, lz::complex128)));
    }
  }
}

TEST_CASE("reductions and scans fit other cards") {
  const Card card = GENERATE(from_range(other_cards()));
  const PlannedCard planned(card);
  for (const lz::DType dtype : {lz::int8, lz::float32, lz::complex128}) {
    for (const std::int64_t length : {33, 1000, 4096, 8192, 100000}) {
      for (const bool is_strided : {false, true}) {
        CAPTURE(card.name, dtype, length, is_strided);
        const lz::Array x =
            is_strided ? stored({length, 2048}, dtype).T() : stored({2048, length}, dtype);
        PlannedCard::plan(x / lz::var(x, 1, {.keepdims = true}));
        PlannedCard::plan(lz::cumsum(x, 1));
        PlannedCard::plan(lz::sum(lz::cumsum(x, 1) * stored({length}, lz::complex128), 0));
      }
    }
  }
}

TEST_CASE("products, windows and many inputs fit other cards") {
  const Card card = GENERATE(from_range(other_cards()));
  const PlannedCard planned(card);
  for (const lz::DType dtype : {lz::float32, lz::float64}) {
    CAPTURE(card.name, dtype);
    PlannedCard::plan(nearest_centres(16, 384, dtype));
    PlannedCard::plan(nearest_centres(32, 384, dtype));
    PlannedCard::plan(moving_filter(1025, dtype));
    PlannedCard::plan(lz::matmul(stored({8192, 32, 32}, dtype), stored({8192, 32, 32}, dtype)));

    lz::Array transposes = stored({512, 512}, dtype);
    lz::Array reversed = stored({3, 3, 3, 3, 3, 3, 3, 3}, dtype);
    lz::Array polynomial = stored({512}, lz::complex128);
    for (int i = 0; i < 120; ++i) {
      if (i < 12) transposes = transposes + stored({512, 512}, dtype).T();
      if (i < 60) reversed = reversed + lz::transpose(stored(reversed.shape(), dtype));
      polynomial = polynomial * std::complex(0.5, 1.0 * i) + std::complex(1.0 * i, 2.0);
    }
    for (const lz::Array& result : {transposes, reversed, polynomial}) PlannedCard::plan(result);
  }
}

TEST_CASE("each form fits other cards, and compiles for them") {
  const Card card = GENERATE(from_range(other_cards()));
  CAPTURE(card.name);
  const PlannedCard planned(card);
  plan_each_form();
#ifdef LAZULI_HAS_CUDA
  for (const int architecture : card.architectures) {
    const lz::runtime::cuda::Compiler compiler(architecture);
    INFO(compiler.identity());
    if (!mentions(compiler.identity(), "=sm_")) {
      WARN("skipped: this NVRTC does not know sm_" << architecture);
      continue;
    }
    for (const std::string& source : planned.sources())
      CHECK(compiler.compile(source).starts_with("\177ELF"));
  }
#endif
}

TEST_CASE("kernels with 64-bit indices are planned, and compile") {
  const PlannedCard planned(other_cards().at(1));
  PlannedCard::plan(lz::linspace(0, 1, 1 << 30));
  const lz::Array repeated = lz::repeat(stored({8192, 16}), 4, 1);
  CHECK_THAT(PlannedCard::plan(lz::sum(lz::abs(stored({8192, 1, 64}) - repeated), 2)),
             ContainsSubstring("inputs in tiles"));
#ifdef LAZULI_HAS_CUDA
  const lz::runtime::cuda::Compiler compiler(80);
  for (const std::string& source : planned.sources()) CHECK(!compiler.compile(source).empty());
#endif
}

TEST_CASE("long windows that are far apart still fit") {
  const PlannedCard planned(other_cards().at(1));
  const lz::Array windows =
      lz::sliding_window(stored({3'000'000'000}, lz::uint8), 2'000'000, 1'000'000);
  PlannedCard::plan(lz::sum(lz::expand_dims(windows, 1) > stored({1000, 1}, lz::uint8), 2));
}
