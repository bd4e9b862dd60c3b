// The system's compiler as a function from source to a shared object, and that object's loader.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace lazuli::runtime::cpu {

class Compiler {
 public:
  /// The first of `programs` that starts. Throws a `DeviceError` that ends with `remedy` if none
  /// does. `options` go before the source file, and must name its language. Only GCC is given
  /// `gcc_options` as well.
  Compiler(const std::vector<std::string>& programs, std::vector<std::string> options,
           std::string_view remedy, const std::vector<std::string>& gcc_options = {});

  /// The program, its version and the options.
  const std::string& identity() const { return identity_; }
  /// Started without a shell, in a private folder. Throws `DeviceError` with its messages.
  std::string compile(std::string_view source) const;

 private:
  std::string program_;
  std::vector<std::string> options_;
  std::string identity_;
};

/// The compiler of CPU kernels: LAZULI_CC, else `cc`, `gcc` or `clang`.
const Compiler& c_compiler();

/// A shared object that is loaded from memory, and unloaded when destroyed.
class Module {
 public:
  explicit Module(std::string_view binary);

  /// Throws `DeviceError` where there is no such symbol.
  void* symbol(const char* name) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace lazuli::runtime::cpu
