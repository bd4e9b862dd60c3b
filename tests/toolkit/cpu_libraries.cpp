// OpenBLAS and FFTW, which Lazuli shares with the rest of the program.
#include <thread>

#include "graph/base/text.hpp"
#include "runtime/system/shared_library.hpp"
#include "tests/runtime/child.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/toolkit/mock_library.hpp"

using namespace lz::test;
using lz::runtime::SharedLibrary;

TEST_CASE("child makes many small calls to a mock OpenBLAS", "[.child]") {
  const SharedLibrary mock("the mock", {"mock.so"}, "");
  const auto threads = reinterpret_cast<int (*)()>(mock.require("openblas_get_num_threads"));
  const int before = threads();
  const lz::Array z = noise({16, 48, 48}, lz::complex64);
  const lz::Array products = lz::copy(lz::matmul(z, z));
  CHECK(is_all(lz::real(products(lz::Slice{}, 0, 0)), 1));
  const lz::Array inverses = lz::copy(lz::inv(noise({16, 48, 48}, lz::float32)));
  CHECK(is_all(inverses(lz::Slice{}, 0, 0), 1));
  CHECK(threads() == before);
}

TEST_CASE("OpenBLAS is called by one thread, or uses one itself") {
  // Fedora's names for the builds with threads come first, so these win over the machine's own.
  const auto [threading, name] = GENERATE(table<int, std::string>(
      {{0, "libopenblasp.so.0"}, {1, "libopenblasp.so.0"}, {2, "libopenblaso.so.0"}}));
  CAPTURE(threading);
  const MockLibrary mock("openblas.c", lz::graph::text("#define THREADING ", threading, "\n"),
                         {name});
  if (name != "libopenblasp.so.0") mock.hide("libopenblasp.so.0");
  CHECK(passes_quietly("child makes many small calls to a mock OpenBLAS",
                       {mock.search_path(), "LAZULI_DEVICE=cpu", "LAZULI_CPU_THREADS=4"}));
}

TEST_CASE("child plans with FFTW on another thread", "[.child]") {
  const bool is_linked = SharedLibrary::is_loaded("libfftw3f.so.3");
  const auto transforms_ones = [](int n) {
    return close(lz::fft(lz::array(std::vector<std::complex<float>>(n, 1)))(0), {1.0 * n},
                 {.rtol = 1e-5});
  };
  if (!is_linked) CHECK(transforms_ones(99));

  const SharedLibrary fftw("FFTW", {"libfftw3f.so.3"}, "");
  const auto plan = reinterpret_cast<void* (*)(int, void*, void*, int, unsigned)>(
      fftw.require("fftwf_plan_dft_1d"));
  const auto destroy = reinterpret_cast<void (*)(void*)>(fftw.require("fftwf_destroy_plan"));
  const std::jthread planner([&](const std::stop_token& stop) {
    constexpr unsigned estimate = 1U << 6;
    std::vector<std::complex<float>> data(5000);
    for (int i = 0; !stop.stop_requested(); ++i) {
      destroy(plan(100 + i % 4900, data.data(), data.data(), -1, estimate));
      std::this_thread::yield();
    }
  });
  for (int n = 100; n < 400; ++n) lz::eval(lz::fft(noise({n}, lz::complex64)));
  CHECK(transforms_ones(1000));
}

TEST_CASE("a program may plan with FFTW while Lazuli does") {
  // Preloading stands in for linking. The OpenMP library has a lock that does nothing.
  const std::string linked = GENERATE("", "libfftw3f.so.3", "libfftw3f_omp.so.3");
  CAPTURE(linked);
  if (!linked.empty() && !SharedLibrary::try_open("FFTW", {linked})) SKIP("it is not installed");
  const std::string asan = lz::graph::environment("ASAN_OPTIONS").value_or("");
  CHECK(passes_quietly("child plans with FFTW on another thread",
                       {"LAZULI_DEVICE=cpu", "LD_PRELOAD=" + linked,
                        "ASAN_OPTIONS=verify_asan_link_order=0:" + asan}));
}
