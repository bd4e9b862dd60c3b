#include "runtime/system/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "runtime/system/descriptor.hpp"

namespace lazuli::runtime {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(std::vector<std::string> settings) {
  const auto chosen = static_cast<std::ptrdiff_t>(settings.size());
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view inherited = *entry;
    const std::string_view name = inherited.substr(0, inherited.find('=') + 1);
    if (std::none_of(settings.begin(), settings.begin() + chosen,
                     [name](const std::string& setting) { return setting.starts_with(name); })) {
      settings.emplace_back(inherited);
    }
  }
  return settings;
}

/// Returns 0, or an error number.
int spawn(pid_t& child, char* const* command, char* const* environment, int output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // A compiler cannot wait for its own children if it inherits an ignored SIGCHLD.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&child, command[0], &files, &attributes, command, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

ProcessResult run_process(std::vector<std::string> command, std::vector<std::string> settings) {
  std::vector<std::string> environment = environment_with(std::move(settings));
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return {.output = last_system_error()};
  const Descriptor reader(ends[0]);
  pid_t child = 0;
  {
    const Descriptor writer(ends[1]);
    errno = spawn(child, pointers_to(command).data(), pointers_to(environment).data(), ends[1]);
    if (errno != 0) return {.output = last_system_error()};
  }
  std::string output = reader.read_all().value_or("");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return {true, WIFEXITED(status) && WEXITSTATUS(status) == 0, std::move(output)};
}

}  // namespace lazuli::runtime
