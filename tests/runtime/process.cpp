// How a process picks its device, and how it ends.
#include <fstream>

#include "runtime/cpu/compiler.hpp"
#include "tests/runtime/child.hpp"
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

lz::Array use_every_library() {
  const lz::Array x = lz::Generator(1).poisson({256, 256}).astype(lz::float32);
  return lz::abs(lz::fft(lz::matmul(x, x), {.batch_size = 64}));
}

/// Made before `main` and dropped after it, in the child that asks for it.
struct Global {
  Global() {
    if (lz::graph::environment("LAZULI_TEST_GLOBAL")) value = lz::copy(filled(4, 1) + 1);
  }
  ~Global() {
    if (was_used && value.size() != 4) std::abort();
  }
  lz::Array value;
  std::vector<lz::Array> kept;
  bool was_used = false;
} global;

}  // namespace

TEST_CASE("child leaves global arrays and work in flight", "[.child]") {
  CHECK(is_all(global.value, 2));
  global.was_used = true;
  global.kept = {use_every_library(), use_every_library() + 1};
  for (int i = 0; i < 20; ++i) lz::eval(global.kept[0], use_every_library());
}

TEST_CASE("child leaves arrays in thread-local variables", "[.child]") {
  static thread_local const lz::Array held = use_every_library();
  CHECK(on_threads(2, [](int) {
    static thread_local const lz::Array mine = lz::copy(use_every_library());
    return mine.is_evaluated();
  }));
  lz::eval(held);
}

TEST_CASE("child finds only the CPU", "[.child]") {
  CHECK(lz::default_device() == lz::Device::cpu());
  CHECK(lz::devices() == std::vector{lz::Device::cpu()});
  CHECK_THROWS_SAYING(lz::Device::cuda(), lz::DeviceError, "there is no cuda:0: ");
  CHECK(equal(lz::array({1, 2}) * 3 + 1, {4, 7}));
}

TEST_CASE("child cannot choose a device", "[.child]") {
  const std::string expected = lz::graph::environment("LAZULI_TEST_MESSAGE").value();
  CHECK_THROWS_SAYING(lz::default_device(), lz::Error, expected);
  CHECK_THROWS_SAYING(lz::ones({2}), lz::Error, expected);
  lz::set_default_device(lz::Device::cpu());
  CHECK(equal(lz::array({1, 2}) * 3 + 1, {4, 7}));
}

TEST_CASE("global arrays and work in flight end cleanly") {
  CHECK(passes_quietly("child leaves global arrays and work in flight",
                       {"LAZULI_TEST_GLOBAL=1", "LAZULI_DEVICE=cpu"}));
  CHECK(passes_quietly("child leaves arrays in thread-local variables", {"LAZULI_DEVICE=cpu"}));
}

TEST_CASE("global arrays and work in flight end cleanly on a GPU", "[gpu]") {
  ON_GPU();
  CHECK(passes_quietly("child leaves global arrays and work in flight",
                       {"LAZULI_TEST_GLOBAL=1", "LAZULI_DEVICE=cuda"}));
  CHECK(passes_quietly("child leaves arrays in thread-local variables", {"LAZULI_DEVICE=cuda:0"}));
}

TEST_CASE("no driver, or a hidden GPU, gives the CPU") {
  CHECK(passes_quietly("child finds only the CPU", {"CUDA_VISIBLE_DEVICES=", "LAZULI_DEVICE="}));
}

TEST_CASE("LAZULI_DEVICE is obeyed or refused") {
  const auto is_refused = [](const std::string& name, const std::string& message) {
    return passes_quietly("child cannot choose a device",
                          {"LAZULI_DEVICE=" + name, "LAZULI_TEST_MESSAGE=" + message});
  };
  CHECK(is_refused("gpu", "'gpu' is not one of cpu, cuda and cuda:N"));
  CHECK(is_refused("cuda:1x", "'cuda:1x' is not one of"));
  CHECK(is_refused("cuda:99", "there is no cuda:99"));
}

#ifdef LAZULI_HAS_CUDA
TEST_CASE("a GPU that cannot be used is an error, and never the CPU") {
  const TemporaryFolder folder;
  const auto with_driver_that_returns = [&folder](int result) {
    std::ofstream(folder / "libcuda.so.1") << lz::runtime::cpu::c_compiler().compile(
        "int cuInit(unsigned flags) { return " + std::to_string(result) + "; }");
    return std::vector<std::string>{
        "LD_LIBRARY_PATH=" + folder.path().string() + ":" +
            lz::graph::environment("LD_LIBRARY_PATH").value_or(folder.path()),
        "LAZULI_DEVICE=", "LAZULI_TEST_MESSAGE=or set LAZULI_DEVICE=cpu"};
  };
  constexpr int stub = 34;
  constexpr int no_device = 100;
  constexpr int version_mismatch = 803;
  CHECK(passes_quietly("child cannot choose a device", with_driver_that_returns(version_mismatch)));
  CHECK(passes_quietly("child finds only the CPU", with_driver_that_returns(no_device)));
  CHECK(passes_quietly("child finds only the CPU", with_driver_that_returns(stub)));
}
#endif

TEST_CASE("device scopes nest, and belong to their thread") {
  const lz::Device outer = lz::default_device();
  const lz::Device other = backends().back();
  {
    const lz::DeviceScope first(other);
    {
      const lz::DeviceScope second(lz::Device::cpu());
      CHECK(lz::zeros({1}).device() == lz::Device::cpu());
    }
    CHECK(lz::default_device() == other);
    CHECK(std::async(std::launch::async, lz::default_device).get() == outer);
  }
  CHECK(lz::default_device() == outer);

  lz::set_default_device(other);
  CHECK(std::async(std::launch::async, lz::default_device).get() == other);
  lz::set_default_device(outer);
}

TEST_CASE("the CPU describes itself") {
  const lz::Device cpu = lz::Device::cpu();
  CHECK(cpu.name() == "cpu");
  CHECK(!cpu.is_cuda());
  CHECK(lz::cuda_stream(cpu) == nullptr);
  CHECK_THROWS_SAYING(lz::Device::cuda(-1), lz::DeviceError, "there is no cuda:-1");
}

TEST_CASE("a GPU describes itself", "[gpu]") {
  ON_GPU();
  const lz::Device gpu = lz::Device::cuda(0);
  CHECK(gpu == lz::default_device());
  CHECK(gpu.is_cuda());
  CHECK(gpu.index() == 0);
  CHECK(gpu.name().starts_with("cuda:0 ("));
  CHECK(lz::cuda_stream() != nullptr);
}
