#include "runtime/system/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <utility>

#include "graph/base/text.hpp"

namespace lazuli::runtime {
namespace {

/// Null on failure, with the first file's reason: the later ones are only fallbacks.
void* open_first(const std::vector<std::string>& files, std::string& reason) {
  for (const std::string& file : files) {
    if (void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) return handle;
    const char* error = dlerror();
    if (reason.empty() && error != nullptr) reason = error;
  }
  return nullptr;
}

}  // namespace

SharedLibrary::SharedLibrary(std::string title, void* handle, std::string remedy)
    : title_(std::move(title)), handle_(handle), remedy_(std::move(remedy)) {}

SharedLibrary::SharedLibrary(std::string title, const std::vector<std::string>& files,
                             std::string remedy)
    : SharedLibrary(std::move(title), nullptr, std::move(remedy)) {
  std::string reason;
  handle_ = open_first(files, reason);
  if (handle_ == nullptr) {
    throw DeviceError(graph::text("cannot load ", title_, " (", reason, "): ", remedy_));
  }
}

std::optional<SharedLibrary> SharedLibrary::try_open(std::string title,
                                                     const std::vector<std::string>& files,
                                                     std::string remedy) {
  std::string reason;
  void* handle = open_first(files, reason);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(std::move(title), handle, std::move(remedy));
}

bool SharedLibrary::is_loaded(const char* file) noexcept {
  return dlopen(file, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

void* SharedLibrary::require(const char* symbol) const {
  if (void* address = find(symbol)) return address;
  throw DeviceError(graph::text(title_, " at ", path(), " has no ", symbol, ": ", remedy_));
}

std::string SharedLibrary::path() const {
  const link_map* loaded = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) return title_;
  return loaded->l_name;
}

}  // namespace lazuli::runtime
