// Options, --help and error reporting for the samples and the benchmark.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace sample {

/// Each query declares an option for --help and returns its value. `finish` follows the last one.
class CommandLine {
 public:
  CommandLine(int argc, char** argv, std::string about);

  std::int64_t integer(const std::string& name, std::int64_t fallback, std::int64_t least,
                       std::int64_t most, const std::string& help);
  /// From 1 up, with no default.
  std::optional<std::int64_t> count(const std::string& name, const std::string& help);
  double number(const std::string& name, double fallback, double least, double most,
                const std::string& help);
  std::string text(const std::string& name, const std::string& fallback, const std::string& help);
  bool flag(const std::string& name, const std::string& help);
  /// The one argument that is not an option. Ask for it last.
  std::optional<std::string> file(const std::string& name, const std::string& help);

  /// Refuses arguments that nothing asked for, or prints the help and ends the program.
  void finish();

 private:
  void describe(const std::string& usage, const std::string& help);
  std::optional<std::string> take(const std::string& name);

  std::string program_, about_, operand_, help_;
  std::vector<std::string> arguments_;
  bool wants_help_ = false;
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
