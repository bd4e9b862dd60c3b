// Options that hold for one scope.
#pragma once

#include "lazuli/options.hpp"

namespace lazuli::test {

/// `const ScopedOptions unfused({.fuse = false});`
class ScopedOptions {
 public:
  [[nodiscard]] explicit ScopedOptions(const Options& inner) { set_options(inner); }
  ScopedOptions(const ScopedOptions&) = delete;
  ScopedOptions& operator=(const ScopedOptions&) = delete;
  ~ScopedOptions() { set_options(outer_); }

 private:
  Options outer_ = options();
};

}  // namespace lazuli::test
