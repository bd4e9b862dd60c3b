// Libraries that are loaded on first use, so that one binary starts on any machine. They are never
// unloaded.
//
// A table of functions is a struct whose first member is the library:
//
//   struct Fftw {
//     SharedLibrary library{"FFTW", {"libfftw3.so.3"}, "install libfftw3-dev"};
//     LAZULI_IMPORT(fftw_execute);
//   };
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lazuli::runtime {

class SharedLibrary {
 public:
  /// The first of `files` that loads. Throws a `DeviceError` that names `title`, gives the loader's
  /// reason, and ends with `remedy`.
  SharedLibrary(std::string title, const std::vector<std::string>& files, std::string remedy);
  /// Unset where none of `files` loads.
  static std::optional<SharedLibrary> try_open(std::string title,
                                               const std::vector<std::string>& files,
                                               std::string remedy = {});

  /// Whether the process already has a library. This loads nothing.
  static bool is_loaded(const char* file) noexcept;

  /// Null where there is no such symbol.
  void* find(const char* symbol) const;
  /// Throws `DeviceError` where there is no such symbol.
  void* require(const char* symbol) const;
  /// `require`, for a function of that type.
  template <class Function>
  Function* function(const char* symbol) const {
    return reinterpret_cast<Function*>(require(symbol));
  }
  /// The file that was loaded.
  std::string path() const;

 private:
  SharedLibrary(std::string title, void* handle, std::string remedy);

  std::string title_;
  void* handle_;
  std::string remedy_;
};

}  // namespace lazuli::runtime

// The extra step expands `name` first, because vendors' headers rename functions by macro.
#define LAZULI_QUOTE(name) #name
/// Declares a member that points to the function `name` of the member `library`.
#define LAZULI_IMPORT(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(library.require(LAZULI_QUOTE(name)))
