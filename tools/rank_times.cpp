// Times one rank's share of a job among many, on one device, with a network that moves nothing.
// With the bytes that it would send, these are the inputs of the model in docs/scale.md.
#include <algorithm>
#include <chrono>
#include <cstdio>

#include "lazuli/lazuli.hpp"
#include "lazuli/mpi.hpp"
#include "runtime/ranks/ranks.hpp"

namespace lz = lazuli;
using lz::Array;
using lz::Arrays;

namespace {

class IdleNetwork final : public lz::detail::Network {
 public:
  explicit IdleNetwork(int ranks) : ranks_(ranks) {}
  int rank() const override { return 0; }
  int size() const override { return ranks_; }
  std::vector<std::string> all_gather(const std::string& own) override {
    std::vector<std::string> all(static_cast<std::size_t>(ranks_), own);
    return all;
  }
  void exchange(const Messages& /*sends*/, const Messages& /*receives*/) override {}
  bool exchange_on_gpu(const Messages& /*sends*/, const Messages& /*receives*/,
                       CUstream_st* /*stream*/) override {
    return true;
  }

 private:
  int ranks_;
};

/// The median of seven rounds of ten calls, after one that compiles.
double milliseconds(const std::function<void()>& call) {
  std::vector<double> rounds;
  for (int round = 0; round < 8; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < 10; ++i) call();
    lz::synchronize();
    rounds.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count() /
        10);
  }
  std::sort(rounds.begin() + 1, rounds.end());
  return rounds[4];
}

void time_job(const char* name, const lz::Body& body, const Array& x) {
  const lz::Function f = lz::compile(body);
  const lz::mpi::Sharded alone = lz::mpi::shard(x, 0);
  std::printf("%s: %.3f ms with no MPI, and %.3f on one rank\n", name,
              milliseconds([&] { f({x}); }), milliseconds([&] { lz::mpi::call(f, {alone}); }));
  for (const int ranks : {2, 4, 8, 16}) {
    IdleNetwork network(ranks);
    const lz::detail::Shard own = lz::detail::shard_of(network, x, 0);
    lz::eval(own.local);
    lz::Report report{{}, 0};
    lz::detail::call_on_shards(network, body, {own}, &report);
    std::size_t sent = 0, kernels = 0;
    for (const lz::Step& step : report.steps)
      step.kind == lz::StepKind::copy ? sent += step.bytes_written : ++kernels;
    const std::size_t before = lz::stats().bytes_in_use;
    lz::reset_stats();
    const double ms =
        milliseconds([&] { lz::detail::call_on_shards(network, body, {own}, nullptr); });
    std::printf("  %2d ranks: %.3f ms in %zu kernels, %zu bytes sent, %zu MiB beyond its inputs\n",
                ranks, ms, kernels, sent, (lz::stats().peak_bytes_in_use - before) >> 20);
  }
}

}  // namespace

int main() try {
  const std::int64_t n = lz::default_device().is_cuda() ? 512 : 64;
  const Array x = lz::copy(lz::Generator(1).uniform({n, n, n})),
              gain = lz::copy(lz::Generator(2).uniform({n, n, n / 2 + 1}));
  std::printf("%s, float32 of side %d\n", lz::default_device().name().c_str(), static_cast<int>(n));
  time_job(
      "filter", [&](const Arrays& in) { return Arrays{lz::irfftn(lz::rfftn(in[0]) * gain)}; }, x);
  const auto smoothed = [](const Arrays& in) {
    Array total = in[0];
    for (const int axis : {0, 1, 2})
      total = total + lz::roll(in[0], 1, axis) + lz::roll(in[0], -1, axis);
    return Arrays{total / 7};
  };
  time_job("stencil", smoothed, x);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
