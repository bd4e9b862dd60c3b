#include "runtime/system/descriptor.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace lazuli::runtime {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

std::optional<std::string> Descriptor::read_all() const {
  std::string bytes;
  std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t count = read(number_, buffer.data(), buffer.size());
    if (count == 0) return bytes;
    if (count > 0) {
      bytes.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return std::nullopt;
    }
  }
}

bool Descriptor::write_all(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(number_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace lazuli::runtime
