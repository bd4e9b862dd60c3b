// Where arrays live. An operation runs on the device of its operands, which must agree.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace lazuli {

namespace detail {
struct Access;
}

class Device {
 public:
  static Device cpu();
  /// Throws `DeviceError`, with the cause, where there is no such GPU.
  static Device cuda(int index = 0);

  bool is_cuda() const;
  /// The GPU's number, as given to `cuda`; 0 for the CPU.
  int index() const;
  /// `cpu`, or `cuda:0` followed by the card's name in brackets.
  std::string name() const;
  bool operator==(const Device&) const = default;

 private:
  friend struct detail::Access;
  explicit Device(int id) : id_(id) {}

  int id_;
};

std::ostream& operator<<(std::ostream& out, const Device& device);

/// Every usable device.
std::vector<Device> devices();
/// `LAZULI_DEVICE` (`cpu`, `cuda` or `cuda:N`), else the first GPU, else the CPU.
Device default_device();
/// Sets the default for every thread that is outside a `DeviceScope`.
void set_default_device(Device device);

/// Sets this thread's default device until the end of the scope.
class DeviceScope {
 public:
  [[nodiscard]] explicit DeviceScope(Device device);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  std::optional<Device> outer_;
};

}  // namespace lazuli
#pragma GCC visibility pop
