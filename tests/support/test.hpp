// All that an ordinary test needs. It is precompiled.
#pragma once

#include "lazuli/lazuli.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/compare.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/scoped_options.hpp"

namespace lz = lazuli;
