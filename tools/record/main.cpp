// Records what the benchmark and the seeded random programs would run on an H100 and on a CPU, with
// neither at hand. scripts/compare-plans runs it at two commits.
//
//   lazuli-record FOLDER PROGRAMS
//
// FOLDER/launches/CASE has a line for each launch and library call. FOLDER/kernels/CASE/N.cu is the
// Nth distinct launch: its source, then its arguments.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>

#include "bench/measure.hpp"
#include "tests/programs/generator/random_program.hpp"
#include "tests/support/planning_backend.hpp"

namespace lazuli::test {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& path, const std::string& contents) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << contents;
}

class Recorder {
 public:
  Recorder(fs::path folder, std::string device_name, const graph::Target& target)
      : folder_(std::move(folder)),
        device_name_(std::move(device_name)),
        extension_(target.gpu ? ".cu" : ".c"),
        device_(planning_device(
            target, {[this](const auto& source, const auto& launch) { add(source, launch); },
                     [this](const auto& call) { add(call); }})) {}

  void record(const std::string& name, const std::function<void()>& work) {
    const DeviceScope scope(device_);
    case_ = fs::path(device_name_) / name;
    kernels_.clear();
    launches_.str("");
    clear_caches();
    reset_stats();
    work();
    launches_ << "peak bytes " << stats().peak_bytes_in_use << '\n';
    write_file(folder_ / "launches" / case_, launches_.str());
  }

 private:
  void add(const codegen::Source& source, const runtime::Launch& launch) {
    std::string listing = source.text + "// Arguments:";
    // The pool's addresses depend on all that ran before.
    for (const std::uint64_t word : launch.arguments)
      listing += is_planned_address(word) ? " address" : " " + std::to_string(word);
    const auto [kernel, is_new] = kernels_.try_emplace(listing, kernels_.size());
    if (is_new) {
      write_file(folder_ / "kernels" / case_ / (std::to_string(kernel->second) + extension_),
                 listing + "\n");
    }
    launches_ << "kernel " << kernel->second << ": " << launch.blocks << " blocks of "
              << source.threads << ", " << source.shared_bytes << " shared bytes\n";
  }

  void add(const graph::LibraryCall& call) {
    if (const auto* fft = std::get_if<graph::FftCall>(&call)) {
      launches_ << "fft " << static_cast<int>(fft->op) << ": " << fft->batch << " of "
                << fft->lengths[0] << ' ' << fft->lengths[1] << ' ' << fft->lengths[2]
                << (fft->interleaved ? ", interleaved" : "") << (fft->in_place ? ", in place" : "");
    } else if (const auto* gemm = std::get_if<graph::GemmCall>(&call)) {
      launches_ << "gemm: " << gemm->batch << " of " << gemm->m << ' ' << gemm->n << ' ' << gemm->k
                << ", pitches " << gemm->a.pitch << ' ' << gemm->b.pitch;
    } else {
      launches_ << (std::holds_alternative<graph::RandomCall>(call) ? "random" : "solver");
    }
    launches_ << '\n';
  }

  fs::path folder_;
  std::string device_name_, extension_;
  Device device_;
  fs::path case_;
  std::map<std::string, std::size_t> kernels_;
  std::ostringstream launches_;
};

/// Evaluates a random program's results, and looks at none.
class BlindJudge final : public Judge {
 public:
  void execute(const std::string& /*python*/) override {}

  Array input(const std::string& /*name*/, const Shape& shape, DType dtype) override {
    // The device never reads what is uploaded to it.
    return detail::upload(nullptr, graph::element_count(shape), shape, dtype);
  }

  void evaluate(const std::vector<Term>& results) override {
    std::vector<Array> arrays;
    for (const Term& x : results) arrays.push_back(x.value);
    eval(arrays);
  }
};

void record_all(Recorder&& recorder, std::uint64_t programs) {
  bench::settings() = {.rounds = 0, .checks = false};
  for (const auto& [suite, rows] : {std::pair{"jobs/", bench::job_rows()},
                                    {"fft/", bench::fft_rows()},
                                    {"shapes/", bench::shape_rows()}}) {
    for (const bench::Row& row : rows) recorder.record(suite + row.name, row.run);
  }
  for (std::uint64_t seed = 0; seed < programs; ++seed) {
    BlindJudge judge;
    recorder.record("programs/" + std::to_string(seed), [&] { run_random_program(seed, judge); });
  }
}

}  // namespace
}  // namespace lazuli::test

int main(int argc, char** argv) {
  using namespace lazuli::test;
  if (argc != 3) {
    std::cerr << "Usage: lazuli-record FOLDER PROGRAMS\n";
    return 2;
  }
  const std::uint64_t programs = std::stoull(argv[2]);
  record_all({argv[1], "h100", h100()}, programs);
  record_all({argv[1],
              "cpu",
              {.processors = 16, .cache_bytes = 32 << 20, .memory_bytes = std::size_t{64} << 30}},
             programs);
}
