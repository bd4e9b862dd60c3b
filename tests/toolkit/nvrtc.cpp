// What NVRTC makes of Lazuli's kernels, which takes no GPU.
#ifdef LAZULI_HAS_CUDA

#include <set>

#include "runtime/cuda/assembler_fault.hpp"
#include "runtime/cuda/compiler.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/exec/gpus.hpp"
#include "tests/support/forwarding_backend.hpp"
#include "tests/support/planning_backend.hpp"
#include "tests/toolkit/jobs.hpp"
#include "tests/toolkit/mock_driver.hpp"

using namespace lz::test;
using lz::runtime::cuda::Compiler;

namespace {

/// No NVRTC knows this card, so it gets PTX for the 9.0 that it extends.
constexpr int unknown_card = 91;

/// The sources of the kernels that `job` launches on an H100.
std::set<std::string> sources_of(const std::function<void()>& job) {
  const auto sources = std::make_shared<std::set<std::string>>();
  const auto keep = [sources](const lz::codegen::Source& source, const lz::runtime::Launch&) {
    sources->insert(source.text);
  };
  const lz::DeviceScope scope(planning_device(h100(), {.on_launch = keep}));
  job();
  return *sources;
}

/// The first GPU, as if it were newer than NVRTC.
lz::Device gpu_fed_with_ptx() {
  lz::Device::cuda();  // which starts the driver
  class Backend final : public ForwardingBackend {
   public:
    Backend() : ForwardingBackend(lz::runtime::make_gpu_backend(0)) {}
    std::string compiler_identity() override { return compiler_.identity(); }
    std::string compile(const lz::codegen::Source& source) override {
      return compiler_.compile(source.text);
    }

   private:
    static int capability() {
      int major = 0;
      CALL_DRIVER(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
      return major >= 9 ? unknown_card : 76;
    }

    Compiler compiler_{capability()};
  };
  return lz::runtime::add_device(std::make_unique<Backend>());
}

/// `-x + max(-x, 0)`, where only the compiler knows of the negation.
lz::Array with_hidden_negation(const lz::Array& x) {
  const lz::Array y = lz::copy(x * x);
  const lz::Array negated = y - x - y;
  return negated + lz::max(negated, 0, {.keepdims = true});
}

lz::Array mixed_integers() {
  std::vector<int> values(24 * std::size_t{8});
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<int>(i * i * 37 % 101) - 60;
  return lz::array(values, {24, 8});
}

}  // namespace

TEST_CASE("kernels of each kind compile") {
  const std::set<std::string> sources = sources_of([] {
    const lz::Array x = noise({64, 1024}, lz::float32);
    lz::eval(lz::softmax(x), lz::argmax(x, 0), lz::cumsum(x, 1), lz::var(x));
    lz::eval(lz::irfft(lz::rfft(x) * 2).astype(lz::bfloat16) + x.astype(lz::float16));
    lz::eval(lz::Generator(1).normal({1024, 64}) * lz::lgamma(x.T().astype(lz::float64)));
    lz::eval(lz::matmul(x, x(0)), with_hidden_negation(mixed_integers()));
  });
  CHECK(sources.size() >= 6);
  for (const int capability : {75, 90}) {
    const Compiler compiler(capability);
    INFO(compiler.identity());
    for (const std::string& source : sources)
      CHECK(compiler.compile(source).starts_with("\177ELF"));
  }
}

TEST_CASE("a written negation does not cost its kernel the assembler's optimisations") {
  const lz::DType dtype = GENERATE(lz::int8, lz::int16, lz::int32, lz::int64);
  CAPTURE(dtype);
  const std::set<std::string> sources =
      sources_of([&] { lz::eval(lz::max(-lz::copy(mixed_integers().astype(dtype)), 1)); });
  CHECK(!sources.empty());
  for (const std::string& source : sources)
    CHECK(!lz::runtime::cuda::risks_lost_negation(Compiler(unknown_card).compile(source), 90));
}

TEST_CASE("child loads PTX", "[.child]") {
  const lz::DeviceScope scope(gpu_fed_with_ptx());
  const auto optimisation = driver_function<int()>("mock_optimisation");
  lz::eval(lz::max(mixed_integers(), 0));
  CHECK(optimisation() > 0);
  lz::eval(with_hidden_negation(mixed_integers()));
  CHECK(optimisation() == 0);
}

TEST_CASE("the driver assembles PTX that risks a lost negation without optimising") {
  CHECK(passes_on_mock_driver("child loads PTX"));
}

TEST_CASE("the extremes of negated integers are right on a GPU that is newer than NVRTC", "[gpu]") {
  ON_GPU();
  const auto values = [](lz::Device device) {
    const lz::DeviceScope scope(device);
    return with_hidden_negation(mixed_integers()).to_vector<int>();
  };
  CHECK(values(gpu_fed_with_ptx()) == values(lz::Device::cpu()));
}

#endif
