#include "graph/kinds/user_map.hpp"

#include <map>
#include <mutex>

namespace lazuli::graph {
namespace {

struct KnownCode {
  std::mutex mutex;
  std::map<UserCode, std::int64_t> numbers;
  std::vector<const UserCode*> by_number;
};

/// Never destroyed, since a global's destructor may evaluate.
KnownCode& known_code() {
  static auto* const known = new KnownCode;
  return *known;
}

}  // namespace

std::int64_t number_of(const UserCode& code) {
  KnownCode& known = known_code();
  const std::scoped_lock lock(known.mutex);
  const auto [entry, is_new] = known.numbers.try_emplace(code, std::ssize(known.by_number));
  if (is_new) known.by_number.push_back(&entry->first);
  return entry->second;
}

const UserCode& user_code(std::int64_t number) {
  KnownCode& known = known_code();
  const std::scoped_lock lock(known.mutex);
  return *known.by_number.at(static_cast<std::size_t>(number));
}

}  // namespace lazuli::graph
