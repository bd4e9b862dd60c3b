#include "runtime/ranks/agreement.hpp"

#include "graph/base/text.hpp"
#include "lazuli/errors.hpp"

namespace lazuli::runtime {
namespace {

// A message's first character says what follows.
enum Tag : char { fine = '=', argument = 'A', memory = 'M', device = 'D', file = 'F', other = 'E' };

std::string describe(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    Tag tag = other;
    if (dynamic_cast<const ArgumentError*>(&error) != nullptr) tag = argument;
    if (dynamic_cast<const OutOfMemory*>(&error) != nullptr) tag = memory;
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) tag = device;
    if (dynamic_cast<const FileError*>(&error) != nullptr) tag = file;
    return static_cast<char>(tag) + std::string(error.what());
  } catch (...) {
    return static_cast<char>(other) + std::string("an exception of unknown type");
  }
}

[[noreturn]] void throw_as(char tag, const std::string& message) {
  if (tag == argument) throw ArgumentError(message);
  if (tag == memory) throw OutOfMemory(message);
  if (tag == device) throw DeviceError(message);
  if (tag == file) throw FileError(message);
  throw Error(message);
}

}  // namespace

std::vector<std::string> Agreement::exchange(const std::string& own) {
  has_ended_ = true;
  return network.all_gather(own);
}

std::vector<std::string> Agreement::reach(const std::string& step, const std::string& note) {
  std::vector<std::string> all = exchange(static_cast<char>(fine) + step + '\0' + note);
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    if (all[rank][0] != fine)
      throw_as(all[rank][0], graph::text("on rank ", rank, ": ", all[rank].substr(1)));
  }
  const auto step_of = [](const std::string& message) {
    return message.substr(1, message.find('\0') - 1);
  };
  for (std::size_t rank = 1; rank < all.size(); ++rank) {
    if (step_of(all[rank]) == step_of(all[0])) continue;
    throw ArgumentError(graph::text("the ranks disagree: rank 0 is at ", step_of(all[0]),
                                    ", but rank ", rank, " is at ", step_of(all[rank])));
  }
  has_ended_ = false;
  for (std::string& message : all) message.erase(0, step.size() + 2);
  return all;
}

void Agreement::run(const std::string& name, const std::function<void()>& work) {
  try {
    work();
  } catch (...) {
    if (!has_ended_) exchange(describe(std::current_exception()));
    throw;
  }
  reach("the end of " + name);
}

}  // namespace lazuli::runtime
