// Lazuli's side of the benchmark: runs rows, and prints each as a line of JSON for run.py.
#include <fnmatch.h>

#include <iostream>
#include <map>
#include <sstream>

#include "bench/measure.hpp"
#include "samples/support/command_line.hpp"

#ifdef LAZULI_HAS_CUDA
#include "samples/support/cuda.hpp"
#endif

namespace bench {
namespace {

std::map<std::string, Rows> suites_for([[maybe_unused]] lz::Device device) {
  std::map<std::string, Rows> suites{{"copy", copy_rows()},       {"jobs", job_rows()},
                                     {"shapes", shape_rows()},    {"fft", fft_rows()},
                                     {"matrices", matrix_rows()}, {"startup", startup_rows()},
                                     {"lengths", length_rows()}};
#ifdef LAZULI_HAS_CUDA
  if (device.is_cuda()) {
    sample::check_cuda(cudaSetDevice(device.index()));
    suites.insert({{"vendor", vendor_rows()},
                   {"small", small_rows()},
                   {"transfers", transfer_rows()},
                   {"files", file_rows()}});
  }
#endif
  return suites;
}

bool matches(const std::string& name, const std::string& patterns) {
  std::istringstream list(patterns);
  for (std::string pattern; std::getline(list, pattern, ',');) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

std::string json_string(std::string_view words) {
  std::string json = "\"";
  for (const char c : words) {
    if (c == '"' || c == '\\') json += '\\';
    json += c >= ' ' && c <= '~' ? c : ' ';
  }
  return json + '"';
}

void print_line(const std::string& name, const std::string& fields) {
  std::cout << R"({"name": )" << json_string(name) << ", " << fields << '}' << std::endl;
}

void run_row(const std::string& name, const Row& row) {
  try {
    const Measurement m = row.run();
    std::ostringstream fields;
    fields << R"("ms": )" << m.ms << R"(, "reference_ms": )" << m.reference_ms << R"(, "bytes": )"
           << m.bytes << R"(, "steps": )" << m.steps;
    print_line(name, fields.str());
  } catch (const std::exception& error) {
    print_line(name, R"("failure": )" + json_string(error.what()));
    // A broken device throws again here. That ends the process, and run.py starts another.
    lz::synchronize();
  }
  lz::clear_caches();
}

void run_rows(sample::CommandLine& options) {
  std::string patterns = "*";
  std::int64_t rounds = settings().rounds;
  bool list = false;
  options.add("--rows", patterns, "patterns such as jobs/welch,shapes/sum/*");
  options.add("--shrink", settings().shrink, 1, 4096, "divide every size by this");
  options.add("--rounds", rounds, 0, 1000, "timed rounds; 0 only checks");
  options.add("--list", list, "name the rows and the device, and run nothing");
  options.parse();
  settings().rounds = static_cast<int>(rounds);

  const lz::Device device = lz::default_device();
  for (const auto& [suite, rows] : suites_for(device)) {
    for (const Row& row : rows) {
      const std::string name = suite + '/' + row.name;
      if (!matches(name, patterns)) continue;
      list ? print_line(name, R"("device": )" + json_string(device.name())) : run_row(name, row);
    }
  }
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return sample::run(
      argc, argv,
      "Checks and times Lazuli, and prints JSON lines. bench/run.py makes tables of them.",
      bench::run_rows);
}
