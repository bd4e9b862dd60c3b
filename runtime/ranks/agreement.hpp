// How ranks keep in step. Each says what it is about to do, or what has gone wrong. A rank that
// fails says so once, and the others hear it at whichever agreement they come to next.
#pragma once

#include "runtime/ranks/ranks.hpp"

namespace lazuli::runtime {

class Agreement {
 public:
  explicit Agreement(detail::Network& its_network) : network(its_network) {}

  detail::Network& network;

  /// Throws on every rank unless all have come to the same `step`. Gives each rank's `note`.
  std::vector<std::string> reach(const std::string& step, const std::string& note = {});

  /// Does `work`, which may reach steps of its own. If it throws on any rank, it does on all.
  void run(const std::string& name, const std::function<void()>& work);

 private:
  std::vector<std::string> exchange(const std::string& own);

  bool has_ended_ = false;  // all ranks know of an error
};

}  // namespace lazuli::runtime
