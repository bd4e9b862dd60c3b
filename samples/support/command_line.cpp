#include "samples/support/command_line.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <limits>
#include <sstream>
#include <utility>

namespace sample {
namespace {

struct HelpShown : std::exception {};

template <class T>
std::string shown(T value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

template <class T>
T parsed(const std::string& name, const std::string& word, T least, T most) {
  T value{};
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc() && end == word.data() + word.size() && value >= least && value <= most) {
    return value;
  }
  const bool open = most == std::numeric_limits<T>::max();
  throw std::invalid_argument(name + " must be a " + (std::is_integral_v<T> ? "whole " : "") +
                              "number from " + shown(least) +
                              (open ? " up" : " to " + shown(most)) + ", not '" + word + "'");
}

std::string program_name(char** argv) { return std::filesystem::path(argv[0]).filename(); }

}  // namespace

CommandLine::CommandLine(int argc, char** argv, std::string about)
    : program_(program_name(argv)), about_(std::move(about)) {
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    wants_help_ = wants_help_ || word == "--help" || word == "-h";
    arguments_.push_back(word.substr(0, equals));
    if (equals != std::string::npos) arguments_.push_back(word.substr(equals + 1));
  }
  if (wants_help_) arguments_.clear();
}

void CommandLine::describe(const std::string& usage, const std::string& help) {
  constexpr std::size_t column = 20;
  help_ +=
      "  " + usage + std::string(column - std::min(usage.size(), column - 1), ' ') + help + '\n';
}

std::optional<std::string> CommandLine::take(const std::string& name) {
  std::optional<std::string> value;
  auto at = std::ranges::find(arguments_, name);
  for (; at != arguments_.end(); at = std::find(at, arguments_.end(), name)) {
    if (at + 1 == arguments_.end() || at[1].starts_with("--"))
      throw std::invalid_argument(name + " needs a value");
    value = at[1];
    at = arguments_.erase(at, at + 2);
  }
  return value;
}

std::int64_t CommandLine::integer(const std::string& name, std::int64_t fallback,
                                  std::int64_t least, std::int64_t most, const std::string& help) {
  describe(name + " N", help + " (default " + shown(fallback) + ")");
  const auto word = take(name);
  return word ? parsed(name, *word, least, most) : fallback;
}

std::optional<std::int64_t> CommandLine::count(const std::string& name, const std::string& help) {
  describe(name + " N", help);
  const auto word = take(name);
  if (!word) return std::nullopt;
  return parsed<std::int64_t>(name, *word, 1, std::numeric_limits<std::int64_t>::max());
}

double CommandLine::number(const std::string& name, double fallback, double least, double most,
                           const std::string& help) {
  describe(name + " X", help + " (default " + shown(fallback) + ")");
  const auto word = take(name);
  return word ? parsed(name, *word, least, most) : fallback;
}

std::string CommandLine::text(const std::string& name, const std::string& fallback,
                              const std::string& help) {
  describe(name + " TEXT", fallback.empty() ? help : help + " (default " + fallback + ")");
  return take(name).value_or(fallback);
}

bool CommandLine::flag(const std::string& name, const std::string& help) {
  describe(name, help);
  return std::erase(arguments_, name) > 0;
}

std::optional<std::string> CommandLine::file(const std::string& name, const std::string& help) {
  describe(name, help);
  operand_ = " [" + name + "]";
  if (arguments_.empty() || arguments_.front().starts_with('-')) return std::nullopt;
  std::string word = arguments_.front();
  arguments_.erase(arguments_.begin());
  return word;
}

void CommandLine::finish() {
  if (wants_help_) {
    describe("--help", "print this text");
    std::cout << "Usage: " << program_ << " [OPTION]..." << operand_ << '\n'
              << about_ << "\n\n"
              << help_ << "\nLAZULI_DEVICE=cpu, cuda or cuda:N chooses the device.\n";
    throw HelpShown();
  }
  if (!arguments_.empty()) {
    throw std::invalid_argument("unexpected argument '" + arguments_.front() + "'; see --help");
  }
}

int run(int argc, char** argv, const std::string& about,
        const std::function<void(CommandLine&)>& program) {
  constexpr int skipped = 77;
  try {
    CommandLine command_line(argc, argv, about);
    program(command_line);
    return 0;
  } catch (const HelpShown&) {
    return 0;
  } catch (const std::exception& error) {
    std::cerr << program_name(argv) << ": " << error.what() << '\n';
    return dynamic_cast<const Skipped*>(&error) != nullptr ? skipped : 1;
  }
}

int run_lesson(int argc, char** argv, const std::string& about,
               const std::vector<void (*)()>& parts) {
  return run(argc, argv, about, [&parts](CommandLine& options) {
    options.finish();
    for (const auto part : parts) part();
  });
}

}  // namespace sample
