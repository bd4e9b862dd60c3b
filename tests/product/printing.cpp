#include <iomanip>
#include <sstream>

#include "tests/product/script.hpp"

namespace lazuli::test {
namespace {

template <class T>
std::string printed(const T& value) {
  std::ostringstream out;
  out << std::hex << std::setprecision(2) << value;
  return out.str();
}

Report two_steps() {
  return {
      .steps = {{StepKind::kernel, "multiply", "feeds a transform", "", 1, 1024, 2048, {}},
                {StepKind::fft, "fft", "asked for", "", 3, 3 << 20, 1 << 20, {}, "cuFFT"}},
      .peak_bytes = 1536,
      .nodes = {
          {"x \"in\"\n(4,)", {}, {}, true}, {"multiply", {0, 0}, 0, false}, {"fft", {1}, 1, true}}};
}

}  // namespace

TEST_CASE("arrays print as NumPy prints them") {
  const DeviceScope scope(backends().front());
  const TemporaryFolder folder;
  run_script("printed_arrays.py", "write", folder);
  int count = 0;
  for (std::filesystem::path path : std::filesystem::directory_iterator(folder.path())) {
    if (path.extension() != ".npy") continue;
    const Array x = load_npy(path);
    INFO(path.filename() << " of " << x.dtype());
    CHECK(printed(x) == contents_of(path.replace_extension(".txt")));
    ++count;
  }
  CHECK(count > 300);
}

TEST_CASE("printing evaluates, and cuts long axes") {
  ON_EACH_BACKEND();
  const Array x = arange(2000) * 2;
  CHECK(printed(x) == "[   0    2    4 ... 3994 3996 3998]");
  CHECK(x.is_evaluated());
  CHECK(printed(array({0.1F, 3.0F}).astype(bfloat16)) == "[0.1 3. ]");
}

TEST_CASE("a report prints as a table") {
  Report report = two_steps();
  CHECK(printed(report) ==
        "step    kind  calls  reads  writes  computes\n"
        "   1  kernel      1  1 KiB   2 KiB  multiply\n"
        "                                    stored: feeds a transform\n"
        "   2     fft      3  3 MiB   1 MiB  fft\n"
        "                                    route: cuFFT\n"
        "                                    stored: asked for\n"
        "2 steps, 4 MiB moved, peak memory 1.5 KiB\n");
  report.steps[0].seconds = 3.072e-6;
  report.steps[1].seconds = 2e-3;
  CHECK_THAT(printed(report), ContainsSubstring("2 KiB   3.1 us   1.0  multiply"));
  CHECK_THAT(printed(report), ContainsSubstring("moved in 2.00 ms"));
  CHECK(printed(Report{}) == "nothing to run\n");
}

TEST_CASE("a report draws each step as a cluster") {
  const std::string dot = two_steps().to_dot();
  CHECK_THAT(dot, ContainsSubstring(R"dot(n0 [label="x \"in\"\n(4,)")dot"));
  CHECK_THAT(
      dot, ContainsSubstring("cluster_2 {\n    label=\"2: fft, 3 calls\";\n    n2 [label=\"fft\""));
  CHECK_THAT(dot, ContainsSubstring("n1 -> n2;"));
}

}  // namespace lazuli::test
