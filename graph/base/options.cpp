#include "graph/base/options.hpp"

#include <atomic>
#include <mutex>

#include "graph/base/text.hpp"
#include "graph/ir/basics.hpp"
#include "lazuli/options.hpp"

namespace lazuli {
namespace {

constexpr std::uint8_t flags_of(const Options& options) {
  return static_cast<std::uint8_t>((options.fuse ? graph::may_fuse : 0) |
                                   (options.fuse_fft ? graph::may_fuse_fft : 0) |
                                   (options.fuse_random ? graph::may_fuse_random : 0) |
                                   (options.allow_tf32 ? graph::may_use_tf32 : 0));
}

// Constant-initialised, so that global arrays may be made before main.
constinit std::mutex options_mutex;
constinit Options current_options;

}  // namespace

constinit std::atomic<std::uint8_t> graph::option_flags = flags_of({});
constinit std::atomic<std::size_t> graph::limit_in_bytes = SIZE_MAX;

Options options() {
  const std::scoped_lock lock(options_mutex);
  return current_options;
}

void set_options(const Options& options) {
  if (options.fft_batch_size.value_or(1) < 1) {
    graph::refuse("set_options", "fft_batch_size must be at least 1, not ",
                  *options.fft_batch_size);
  }
  const std::scoped_lock lock(options_mutex);
  current_options = options;
  graph::option_flags = flags_of(options);
  graph::limit_in_bytes = options.memory_limit.value_or(SIZE_MAX);
}

}  // namespace lazuli
