// An open file descriptor that closes itself.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace lazuli::runtime {

class Descriptor {
 public:
  /// A negative number, as from a failed `open`, is no file.
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int number() const { return number_; }

  /// Up to the end of the file; unset on failure, with the cause in `errno`.
  std::optional<std::string> read_all() const;
  /// False on failure, with the cause in `errno`.
  bool write_all(std::string_view bytes) const;

 private:
  int number_;
};

/// The text for the current value of `errno`.
std::string last_system_error();

}  // namespace lazuli::runtime
