#include "runtime/system/replace_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

#include "graph/base/text.hpp"
#include "lazuli/errors.hpp"
#include "runtime/system/descriptor.hpp"

namespace lazuli::runtime {
namespace {

namespace fs = std::filesystem;

void check_call(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

/// For a call that adds a name to the folder of `target`.
void check_folder_call(bool succeeded, const fs::path& target) {
  if (succeeded) return;
  const std::string cause = last_system_error();
  throw FileError(graph::text("it is saved as a new file in the folder '",
                              fs::absolute(target).parent_path().string(), "': ", cause));
}

/// The file that `path` leads to, whether or not it exists yet, so that a link stays a link.
fs::path past_links(fs::path path) {
  while (fs::is_symlink(path)) path = path.parent_path() / fs::read_symlink(path);
  return path;
}

}  // namespace

void check_file_size(std::size_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur)
    throw std::system_error(EFBIG, std::generic_category());
}

void replace_file(const fs::path& path, std::string_view contents) {
  check_file_size(contents.size());
  replace_file(
      path, [&](const Descriptor& file, const fs::path&) { check_call(file.write_all(contents)); });
}

void replace_file(const fs::path& path,
                  const std::function<void(const Descriptor&, const fs::path&)>& write) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  check_call(exists ? access(path.c_str(), W_OK) == 0 : errno == ENOENT);
  // Renaming onto a pipe or /dev/null would remove it.
  if (exists && !S_ISREG(old.st_mode)) {
    const Descriptor special(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    check_call(static_cast<bool>(special));
    return write(special, path);
  }

  const fs::path target = past_links(path);
  const fs::path draft =
      target.parent_path() / graph::text(".lazuli-", getpid(), "-", std::random_device()());
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  check_folder_call(static_cast<bool>(file), target);
  try {
    if (exists) check_call(fchmod(file.number(), old.st_mode & 0777) == 0);
    write(file, draft);
    check_call(fsync(file.number()) == 0);
    check_folder_call(rename(draft.c_str(), target.c_str()) == 0, target);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

}  // namespace lazuli::runtime
