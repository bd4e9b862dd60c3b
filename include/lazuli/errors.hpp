// The exceptions that Lazuli throws. Data never throws: a bad value gives NaN.
#pragma once

#include <stdexcept>

#pragma GCC visibility push(default)
namespace lazuli {

/// The base of every Lazuli exception.
struct Error : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A bad shape, type, axis or option, thrown where the operation is written.
struct ArgumentError : Error {
  using Error::Error;
};

/// The device or `Options::memory_limit` has no room. Every array keeps its value.
struct OutOfMemory : Error {
  using Error::Error;
};

/// The driver, a compiler or a vendor library is missing or has failed.
struct DeviceError : Error {
  using Error::Error;
};

/// A file cannot be read or written, or is not what it claims to be.
struct FileError : Error {
  using Error::Error;
};

}  // namespace lazuli
#pragma GCC visibility pop
