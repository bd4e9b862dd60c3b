// A CUDA kernel, built by the host's C++ compiler against host_shim/ and run on the host.
//
// Shared memory starts each block as 0xff bytes, which read as NaN. A misaligned access, or an
// index past the end of an array, ends the program with SIGILL.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "codegen/source.hpp"

namespace lazuli::test {

class HostKernel {
 public:
  static constexpr std::size_t max_shared_bytes = std::size_t{227} << 10;

  static std::string compiler_identity();
  static std::string compile(const std::string& source);

  /// Throws `DeviceError` for a block that a GPU would refuse.
  HostKernel(std::string binary, codegen::Source source);
  ~HostKernel();

  void run(std::int64_t blocks, std::span<const std::uint64_t> arguments);

 private:
  struct Copy;
  std::unique_ptr<Copy> take_copy();

  const std::string binary_;
  const codegen::Source source_;
  std::mutex mutex_;
  /// Each host thread that runs blocks needs a loaded copy of its own.
  std::vector<std::unique_ptr<Copy>> idle_;
};

}  // namespace lazuli::test
