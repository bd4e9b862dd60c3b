#include "samples/support/command_line.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <filesystem>
#include <iostream>
#include <limits>
#include <sstream>

namespace sample {
namespace {

template <class T>
std::string shown(T value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

/// CLI11's own conversions read 010 as 8, and let NaN through a range.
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

template <class T, class Variable>
CLI::Option* add_number(CLI::App& app, const std::string& name, Variable& value, T least, T most,
                        const std::string& help) {
  const auto set = [=, &value](const std::string& word) {
    value = parsed(name, word, least, most);
  };
  return app.add_option_function<std::string>(name, set, help)
      ->type_name(std::is_integral_v<T> ? "N" : "X");
}

std::string program_name(char** argv) { return std::filesystem::path(argv[0]).filename(); }

}  // namespace

CommandLine::CommandLine(int argc, char** argv, const std::string& about)
    : argc_(argc), argv_(argv), app_(std::make_unique<CLI::App>(about, program_name(argv))) {
  app_->option_defaults()->take_last();
  app_->footer("LAZULI_DEVICE=cpu, cuda or cuda:N chooses the device.");
}

CommandLine::~CommandLine() = default;

void CommandLine::add(const std::string& name, std::int64_t& value, std::int64_t least,
                      std::int64_t most, const std::string& help) {
  add_number(*app_, name, value, least, most, help)->default_str(shown(value));
}

void CommandLine::add(const std::string& name, double& value, double least, double most,
                      const std::string& help) {
  add_number(*app_, name, value, least, most, help)->default_str(shown(value));
}

void CommandLine::add(const std::string& name, std::optional<std::int64_t>& count,
                      const std::string& help) {
  add_number<std::int64_t>(*app_, name, count, 1, std::numeric_limits<std::int64_t>::max(), help);
}

void CommandLine::add(const std::string& name, std::string& text, const std::string& help) {
  app_->add_option(name, text, help)->default_str(text)->check([](const std::string& word) {
    return word.starts_with("--") ? "it needs a value, and '" + word + "' is an option" : "";
  });
}

void CommandLine::add(const std::string& name, bool& flag, const std::string& help) {
  app_->add_flag(name, flag, help);
}

void CommandLine::parse() {
  // CLI11 takes the words from the last, and would give `--save=` the next one as its value.
  std::vector<std::string> words;
  for (int i = argc_ - 1; i > 0; --i) {
    std::string word = argv_[i];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      words.emplace_back();
      word.pop_back();
    }
    words.push_back(word);
  }
  try {
    app_->parse(words);
  } catch (const CLI::CallForHelp&) {
    std::cout << app_->help();
    throw;
  }
}

int run(int argc, char** argv, const std::string& about,
        const std::function<void(CommandLine&)>& program) {
  constexpr int skipped = 77;
  try {
    CommandLine command_line(argc, argv, about);
    program(command_line);
    return 0;
  } catch (const CLI::CallForHelp&) {
    return 0;
  } catch (const std::exception& error) {
    std::cerr << program_name(argv) << ": " << error.what() << '\n';
    return dynamic_cast<const Skipped*>(&error) != nullptr ? skipped : 1;
  }
}

int run_lesson(int argc, char** argv, const std::string& about,
               const std::vector<void (*)()>& parts) {
  return run(argc, argv, about, [&parts](CommandLine& options) {
    options.parse();
    for (const auto part : parts) part();
  });
}

}  // namespace sample
