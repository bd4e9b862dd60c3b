// The entry point of every test program. Status 77 tells CTest that nothing could be run.
#define CATCH_CONFIG_RUNNER
#include <iostream>

#include "tests/support/backends.hpp"
#include "tests/support/catch.hpp"

namespace {

constexpr int skipped = 77;

#ifdef LAZULI_CATCH_3
using Catch::Clara::Opt;
#else
using Catch::clara::Opt;
#endif

bool selects_nothing(const Catch::Config& config) {
  return Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config)
      .empty();
}

}  // namespace

int main(int argc, char** argv) {
  Catch::Session session;
  bool needs_gpu = false;
  session.cli(session.cli() | Opt(needs_gpu)["--needs-gpu"]("skip everything if there is no GPU"));
  if (const int status = session.applyCommandLine(argc, argv); status != 0) return status;
  if (needs_gpu && (selects_nothing(session.config()) || !lazuli::test::has_gpu())) {
    std::cout << "Skipped: no GPU, or no test that needs one.\n";
    return skipped;
  }
#ifdef LAZULI_CATCH_3
  // A file may hold only GPU tests, or only tests that skip themselves.
  session.configData().allowZeroTests = true;
  session.useConfigData(Catch::ConfigData(session.configData()));
#endif
  return session.run() == 0 ? 0 : 1;
}
