#include "tests/support/oracle.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <system_error>

#include "graph/base/text.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

/// oracle.py, as a child process. A message in either direction ends with a zero byte.
class Interpreter {
 public:
  Interpreter() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category(), "socketpair");
    }
    channel_ = ends[0];
    std::string program = python();
    std::string no_bytecode = "-B";
    std::string script = source_dir() / "tests/support/oracle.py";
    std::string file = array_file();
    const std::array<char*, 5> arguments{program.data(), no_bytecode.data(), script.data(),
                                         file.data(), nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    const int error =
        posix_spawnp(&child_, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);
    if (error != 0) {
      ::close(channel_);
      throw std::system_error(error, std::generic_category(), program);
    }
  }
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter() {
    ::close(channel_);
    waitpid(child_, nullptr, 0);
  }

  std::filesystem::path array_file() const { return folder_ / "value.npy"; }

  std::string exchange(const std::string& request) const {
    send(channel_, request.c_str(), request.size() + 1, MSG_NOSIGNAL);
    std::string reply;
    std::array<char, 4096> chunk{};
    while (!reply.ends_with('\0')) {
      const ssize_t count = read(channel_, chunk.data(), chunk.size());
      if (count <= 0) {
        throw std::runtime_error("oracle.py has stopped: it needs NumPy 2, SciPy and ml_dtypes");
      }
      reply.append(chunk.data(), static_cast<std::size_t>(count));
    }
    reply.pop_back();
    return reply;
  }

 private:
  TemporaryFolder folder_;
  int channel_ = -1;
  pid_t child_ = 0;
};

const Interpreter& interpreter() {
  static const Interpreter instance;
  return instance;
}

int next_scope() {
  static int count = 0;
  return count++;
}

}  // namespace

Oracle::Oracle() : scope_(next_scope()) {}

Oracle::~Oracle() {
  if (!pending_.empty() && std::uncaught_exceptions() == 0) FAIL_CHECK("check() was not called");
}

std::string Oracle::ask(std::string_view verb, std::string_view code) const {
  const std::string reply = interpreter().exchange(graph::text(scope_, " ", verb, " ", code));
  if (!reply.starts_with('=')) throw std::runtime_error(graph::text(code, ": ", reply));
  return reply.substr(1);
}

void Oracle::run(std::string_view statements) { ask("run", statements); }

std::string Oracle::text(std::string_view expression) { return ask("text", expression); }

Array Oracle::value(std::string_view expression) {
  const bool is_bfloat16 = ask("save", expression) == "bfloat16";
  const Array loaded = load_npy(interpreter().array_file());
  return is_bfloat16 ? loaded.view(bfloat16) : loaded;
}

Array Oracle::input(std::string_view name, std::string_view expression) {
  run(graph::text(name, " = ", expression));
  return value(name);
}

void Oracle::expect(const Array& actual, std::string_view expression, const Match& match) {
  const DeviceScope on_host(Device::cpu());
  pending_.push_back({actual, value(expression), match, std::string(expression)});
}

void Oracle::check() {
  const std::vector<Expectation> expectations = std::exchange(pending_, {});
  std::vector<Array> results;
  results.reserve(expectations.size());
  for (const Expectation& expectation : expectations) results.push_back(expectation.actual);
  eval(results);
  for (const Expectation& expectation : expectations) {
    INFO("against " << expectation.description << ", of type " << expectation.expected.dtype());
    CHECK(matches(expectation.actual, expectation.expected, expectation.match));
  }
}

}  // namespace lazuli::test
