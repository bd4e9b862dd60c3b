// Options, --help and error reporting for the samples and the benchmark.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace sample {

/// Binds options to variables, whose values are the defaults. CLI11 does the work, and stays out of
/// this header because it takes seconds to compile.
class CommandLine {
 public:
  CommandLine(int argc, char** argv, const std::string& about);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  void add(const std::string& name, std::int64_t& value, std::int64_t least, std::int64_t most,
           const std::string& help);
  void add(const std::string& name, double& value, double least, double most,
           const std::string& help);
  /// From 1 up, with no default.
  void add(const std::string& name, std::optional<std::int64_t>& count, const std::string& help);
  /// A name with no dashes is the argument that is not an option.
  void add(const std::string& name, std::string& text, const std::string& help);
  void add(const std::string& name, bool& flag, const std::string& help);

  /// Sets the variables, or prints the help and ends the program.
  void parse();

 private:
  int argc_;
  char** argv_;
  std::unique_ptr<CLI::App> app_;
};

/// Thrown where the machine lacks what a program needs. CTest reports it as skipped.
struct Skipped : std::runtime_error {
  using runtime_error::runtime_error;
};

/// The body of `main`: calls `program`, and turns any exception into one line and a status.
int run(int argc, char** argv, const std::string& about,
        const std::function<void(CommandLine&)>& program);
/// `run`, for a program with no options that is a list of parts.
int run_lesson(int argc, char** argv, const std::string& about,
               const std::vector<void (*)()>& parts);

}  // namespace sample
