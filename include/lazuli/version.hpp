// The version of these headers. The build reads it from here.
#pragma once

#define LAZULI_VERSION_MAJOR 0
#define LAZULI_VERSION_MINOR 1
#define LAZULI_VERSION_PATCH 0
/// For comparisons in `#if`: 1.2.3 is 10203.
#define LAZULI_VERSION \
  (LAZULI_VERSION_MAJOR * 10000 + LAZULI_VERSION_MINOR * 100 + LAZULI_VERSION_PATCH)
