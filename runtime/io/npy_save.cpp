// save_npy. A reader of the target sees the old file or the new one, and never a part of either.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <span>
#include <system_error>

#include "graph/base/text.hpp"
#include "lazuli/npy.hpp"
#include "runtime/io/npy_header.hpp"
#include "runtime/system/descriptor.hpp"

namespace lazuli {
namespace {

namespace fs = std::filesystem;

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

std::string cannot_write(const fs::path& path, std::string_view cause) {
  return graph::text("save_npy: cannot write '", path.string(), "': ", cause);
}

/// For a call that adds a name to the folder of `target`, which `path` leads to.
void check_folder_call(bool succeeded, const fs::path& path, const fs::path& target) {
  if (succeeded) return;
  const std::string cause = std::generic_category().message(errno);
  throw FileError(
      cannot_write(path, graph::text("it is saved as a new file in the folder '",
                                     fs::absolute(target).parent_path().string(), "': ", cause)));
}

/// The file that `path` leads to, whether or not it exists yet, so that a link stays a link.
fs::path past_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

void replace_file(const fs::path& path, std::string_view contents) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_call(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  // Renaming onto a pipe or /dev/null would remove it.
  if (exists && !S_ISREG(old.st_mode)) {
    const runtime::Descriptor special(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return check_call(special && special.write_all(contents));
  }

  const fs::path target = past_links(path);
  const fs::path draft =
      target.parent_path() / graph::text(".lazuli-", getpid(), "-", std::random_device()());
  const runtime::Descriptor file(
      open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check_folder_call(static_cast<bool>(file), path, target);
  try {
    if (exists) check_call(fchmod(file.number(), old.st_mode & 0777) == 0);
    check_call(file.write_all(contents) && fsync(file.number()) == 0);
    check_folder_call(rename(draft.c_str(), target.c_str()) == 0, path, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

template <Number N>
void copy_as(const Array& x, char* to) {
  x.copy_to(std::span(reinterpret_cast<N*>(to), static_cast<std::size_t>(x.size())));
}

void copy_bytes(const Array& x, char* to) {
  switch (x.dtype()) {
    case boolean:
      return copy_as<bool>(x, to);
    case int8:
      return copy_as<std::int8_t>(x, to);
    case int16:
      return copy_as<std::int16_t>(x, to);
    case int32:
      return copy_as<std::int32_t>(x, to);
    case int64:
      return copy_as<std::int64_t>(x, to);
    case uint8:
      return copy_as<std::uint8_t>(x, to);
    case uint16:
      return copy_as<std::uint16_t>(x, to);
    case uint32:
      return copy_as<std::uint32_t>(x, to);
    case uint64:
      return copy_as<std::uint64_t>(x, to);
    case float16:
      return copy_as<std::uint16_t>(x.view(uint16), to);
    case bfloat16:
    case float32:
      return copy_as<float>(x, to);
    case float64:
      return copy_as<double>(x, to);
    case complex64:
      return copy_as<std::complex<float>>(x, to);
    case complex128:
      return copy_as<std::complex<double>>(x, to);
  }
}

std::string file_contents(const Array& x) {
  // NumPy has no bfloat16, and float32 holds every such value.
  const DType dtype = x.dtype() == bfloat16 ? float32 : x.dtype();
  std::string contents = runtime::npy::format_header(dtype, x.shape());
  const std::size_t header_bytes = contents.size();
  contents.resize(header_bytes + static_cast<std::size_t>(x.size()) * itemsize(dtype));
  copy_bytes(x, contents.data() + header_bytes);
  return contents;
}

}  // namespace

void save_npy(const std::filesystem::path& path, const Array& x) {
  try {
    replace_file(path, file_contents(x));
  } catch (const std::system_error& error) {
    throw FileError(cannot_write(path, error.code().message()));
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(cannot_write(path, "the host has no room for its contents"));
  }
}

}  // namespace lazuli
