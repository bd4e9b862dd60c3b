// NVRTC, loaded on first use. It needs no GPU and no driver.
#pragma once

#include <string>
#include <vector>

namespace lazuli::runtime::cuda {

class Compiler {
 public:
  /// For GPUs of a compute capability such as 90. Throws `DeviceError` where NVRTC is missing, or
  /// has dropped that GPU.
  explicit Compiler(int capability);

  /// NVRTC's version and the options, which name the target.
  const std::string& identity() const { return identity_; }
  /// Machine code, or PTX for a GPU that is newer than NVRTC. Any thread may call this.
  std::string compile(const std::string& source) const;
  /// Throws what `compile` would for an error in the C++. From NVRTC 12.8 it stops there, which
  /// takes a quarter of the time.
  void check_syntax(const std::string& source) const;

 private:
  int capability_;
  std::vector<std::string> options_;
  bool makes_ptx_ = false;
  std::string identity_;
};

}  // namespace lazuli::runtime::cuda
