#include "runtime/cache/disk_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <memory>
#include <tuple>
#include <vector>

#include "graph/base/environment.hpp"
#include "graph/base/log.hpp"
#include "graph/base/text.hpp"

namespace lazuli::runtime {
namespace {

constexpr std::int64_t default_capacity = std::int64_t{256} << 20;
constexpr std::size_t hash_digits = 16;
constexpr std::string_view entry_suffix = ".kernel";
constexpr std::time_t abandoned_after_seconds = 3600;

/// FNV-1a. It need only notice damage and spread names, because whole keys are compared.
std::uint64_t hash(std::string_view bytes) {
  std::uint64_t state = 0xcbf29ce484222325;
  for (const char byte : bytes) state = (state ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return state;
}

std::string hexadecimal(std::uint64_t value) {
  std::string digits(hash_digits, '0');
  for (std::size_t i = hash_digits; i-- > 0; value >>= 4)
    digits[i] = "0123456789abcdef"[value % 16];
  return digits;
}

std::string entry_name(std::string_view key) {
  return graph::text(hexadecimal(hash(key)), entry_suffix);
}

/// An entry is this, the checksum of the binary, and the binary.
std::string entry_header(std::string_view key) {
  return graph::text("lazuli kernel 1\n", key.size(), "\n", key);
}

/// An entry, or one that is being written. The folder may hold other things of the user's.
bool is_ours(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == hash_digits &&
         name.substr(hash_digits).starts_with(entry_suffix);
}

bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Failures show when the folder is opened.
void make_folders(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

struct Listed {
  std::string name;
  timespec used_at;
  std::uint64_t bytes;
};

std::vector<Listed> list_entries(int folder) {
  std::vector<Listed> entries;
  const int reader = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(fdopendir(reader), close_listing);
  if (listing == nullptr) return entries;
  while (const dirent* item = readdir(listing.get())) {
    struct stat status {};
    if (is_ours(item->d_name) && fstatat(folder, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({item->d_name, status.st_mtim, static_cast<std::uint64_t>(status.st_size)});
    }
  }
  return entries;
}

}  // namespace

std::optional<std::string> DiskCache::folder() {
  if (auto chosen = graph::environment("LAZULI_CACHE_DIR")) return chosen;
  const auto xdg = graph::environment("XDG_CACHE_HOME");
  if (xdg && xdg->starts_with('/')) return *xdg + "/lazuli";
  // A home that does not exist is not ours to make.
  const auto home = graph::environment("HOME");
  if (home && access(home->c_str(), F_OK) == 0) return *home + "/.cache/lazuli";
  return std::nullopt;
}

DiskCache::DiskCache()
    : capacity_(graph::environment_number("LAZULI_CACHE_BYTES", 0, INT64_MAX)
                    .value_or(default_capacity)) {
  problem_ = open_folder();
  if (!problem_.empty()) graph::log("cache", graph::text("not used: ", problem_));
}

std::string DiskCache::open_folder() {
  if (capacity_ == 0) return "LAZULI_CACHE_BYTES is 0";
  const auto path = folder();
  if (!path) return "there is no home folder, and LAZULI_CACHE_DIR is not set";
  if (access(path->c_str(), F_OK) != 0) make_folders(*path);
  // All later access goes through this descriptor, so the folder cannot be swapped once checked.
  Descriptor opened(open(path->c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!opened || fstat(opened.number(), &status) != 0) {
    return graph::text("cannot open ", *path, ": ", last_system_error());
  }
  if (!is_private(status)) return graph::text("other users can write to ", *path);
  folder_ = std::move(opened);
  return {};
}

std::optional<std::string> DiskCache::find(std::string_view key) const {
  if (!folder_) return std::nullopt;
  const std::string name = entry_name(key);
  const Descriptor file(
      openat(folder_.number(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status {};
  if (!file || fstat(file.number(), &status) != 0) return std::nullopt;

  const bool is_plausible = S_ISREG(status.st_mode) && is_private(status) &&
                            static_cast<std::uint64_t>(status.st_size) <= capacity_;
  const std::string entry = is_plausible ? file.read_all().value_or("") : "";
  const std::string header = entry_header(key);
  if (entry.starts_with(header) && entry.size() > header.size() + hash_digits) {
    std::string binary = entry.substr(header.size() + hash_digits);
    if (entry.compare(header.size(), hash_digits, hexadecimal(hash(binary))) == 0) {
      futimens(file.number(), nullptr);  // `trim` goes by the time of last use
      return binary;
    }
  }
  graph::log("cache", graph::text("ignoring ", name, ", which is damaged or not private"));
  return std::nullopt;
}

void DiskCache::store(std::string_view key, std::string_view binary) const {
  if (!folder_) return;
  const std::string entry = graph::text(entry_header(key), hexadecimal(hash(binary)), binary);
  if (entry.size() > capacity_) return;
  const std::string name = entry_name(key);
  const std::string draft = graph::text(
      name, ".", gettid(), "-", std::chrono::steady_clock::now().time_since_epoch().count());
  const int folder = folder_.number();
  const Descriptor file(
      openat(folder, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file || !file.write_all(entry) ||
      renameat(folder, draft.c_str(), folder, name.c_str()) != 0) {
    graph::log("cache", graph::text("cannot write ", name, ": ", last_system_error()));
    if (file) unlinkat(folder, draft.c_str(), 0);
    return;
  }
  // Listing a full folder costs as much as a compile, and processes share no count of what they
  // have written. So the hash picks about one store in each 64th of the capacity.
  if (hash(entry) % (capacity_ / 64 + 1) < entry.size()) trim();
}

void DiskCache::trim() const {
  std::vector<Listed> entries = list_entries(folder_.number());
  std::sort(entries.begin(), entries.end(), [](const Listed& a, const Listed& b) {
    return std::tie(a.used_at.tv_sec, a.used_at.tv_nsec) >
           std::tie(b.used_at.tv_sec, b.used_at.tv_nsec);
  });
  // The spare quarter takes what is written before the next trim.
  const std::uint64_t bytes_to_keep = capacity_ - capacity_ / 4;
  const std::time_t now = std::time(nullptr);
  std::uint64_t total = 0;
  for (const Listed& entry : entries) {
    const bool is_excess = entry.name.ends_with(entry_suffix)
                               ? (total += entry.bytes) > bytes_to_keep
                               : now - entry.used_at.tv_sec > abandoned_after_seconds;
    if (is_excess) unlinkat(folder_.number(), entry.name.c_str(), 0);
  }
}

}  // namespace lazuli::runtime
