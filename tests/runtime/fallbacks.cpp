// Kernels that a device cannot run, and what `explain` says of work that it did not choose.
#include "tests/plans/planning.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/hooked_backend.hpp"
#include "tests/support/host_backend.hpp"
#include "tests/support/library_routes.hpp"

using namespace lz::test;

namespace {

lz::Array power_of_doubled(const lz::Array& z) { return lz::abs2(lz::fft(z * 2)) + 1; }

/// Has the device refuse kernels until it has been given `plans` more plans.
void refuse_plans(HookedDevice& hooked, int plans) {
  const auto& built = lz::runtime::context_of(hooked.device).counters.plans_built;
  hooked.backend.hook = [&built, last = built + plans](Call call) {
    if (call == Call::load && built <= last) throw lz::runtime::KernelRefused("too large");
  };
}

std::vector<std::string> steps_in_words(const lz::Report& report) {
  std::vector<std::string> steps;
  for (const lz::Step& step : report.steps) steps.push_back(step.summary + step.route);
  return steps;
}

}  // namespace

TEST_CASE("a refused kernel falls back to the library, and then to no fusion") {
  const int refusals = GENERATE(1, 2);
  const lz::Array expected = [] {
    const lz::DeviceScope scope(lz::Device::cpu());
    return power_of_doubled(noise({4, 16}, lz::complex64));
  }();
  HookedDevice hooked(make_host_cuda_backend());
  const lz::Array z = noise({4, 16}, lz::complex64);
  CHECK(lz::explain({power_of_doubled(z)}).steps.size() == 1);

  refuse_plans(hooked, refusals);
  const lz::Array result = power_of_doubled(z);
  const lz::Report ran = lz::profile({result});
  INFO(ran);
  CHECK(relative_error(result, expected) < 1e-5);
  CHECK(lz::stats().fft_calls == 1);
  CHECK((refusals == 1 ? ran.steps.size() == 3 : ran.steps.size() > 3));
  CHECK(mentions(ran.steps[0].route, "did not fit"));

  // The smaller plan is cached, and `explain` follows it.
  const lz::Array again = power_of_doubled(z);
  CHECK(steps_in_words(lz::explain({again})) == steps_in_words(ran));
  lz::eval(again);
  CHECK(lz::stats().plans_built == refusals + 1);
}

TEST_CASE("a device that refuses every kernel throws, and loses nothing") {
  HookedDevice hooked(make_host_cuda_backend());
  const lz::Array result = filled(8, 1) * 2 + 1;
  refuse_plans(hooked, 100);
  CHECK_THROWS_SAYING(lz::eval(result), lz::DeviceError, "too large");
  CHECK(lz::stats().plans_built == 2);
  hooked.backend.hook = nullptr;
  CHECK(is_all(result, 3));
}

TEST_CASE("a kernel that does not fit its target is never loaded") {
  lz::graph::Target target = h100();
  target.shared_bytes = 8 << 10;  // less than a narrow product counts on
  const auto check_fit = [](const lz::codegen::Source& source, const lz::runtime::Launch&) {
    CHECK(source.shared_bytes <= 8 << 10);
  };
  const lz::DeviceScope scope(planning_device(target, {.on_launch = check_fit}));
  const lz::Array nearest = lz::argmin(lz::matmul(stored({1 << 20, 32}), stored({32, 256})), 1);
  const lz::Report planned = lz::explain({nearest});
  CHECK(mentions(planned.steps.at(0).route, "did not fit"));
  CHECK(steps_in_words(lz::profile({nearest})) == steps_in_words(planned));
  CHECK(lz::stats().gemm_calls == 1);
}

TEST_CASE("the report of a long loop says how much has already run") {
  ON_PLANNED_H100();
  const auto first_route = [](const lz::Report& report) { return report.steps.at(0).route; };
  lz::Array x = stored({64});
  x = lz::sin(x);
  CHECK(!mentions(first_route(lz::explain({x})), "already run"));

  constexpr int turns = 1000, cut = lz::graph::tuning::depth_limit;
  for (int turn = 1; turn < turns; ++turn) x = lz::sin(x);
  const std::string words = "at least " + std::to_string(turns / cut * cut) + " earlier operations";
  CHECK_THAT(first_route(lz::explain({x})), ContainsSubstring(words));
  CHECK_THAT(first_route(lz::profile({x})), ContainsSubstring(words));
  // What the program evaluated itself is no news to it.
  CHECK(!mentions(first_route(lz::explain({x + 1})), "already run"));
}
