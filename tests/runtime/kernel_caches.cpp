// The caches of kernels, in memory and on disk, and the compiler behind them.
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "runtime/cache/disk_cache.hpp"
#include "runtime/cpu/backend.hpp"
#include "tests/runtime/child.hpp"
#include "tests/runtime/helpers.hpp"
#include "tests/runtime/hooked_backend.hpp"

using namespace lz::test;
using lz::runtime::DiskCache;
namespace fs = std::filesystem;

namespace {

/// With empty caches in memory.
void compute() {
  start_afresh();
  CHECK(equal(lz::array({1, 2}) * 3 + 1, {4, 7}));
}

std::vector<fs::path> files_in(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

void flip_byte(const fs::path& path, std::streamoff position) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  const int byte = file.seekg(position).get();
  file.seekp(position).put(static_cast<char>(byte ^ 1));
}

/// Its kernels are mere tokens, so that thousands can be made.
struct TokenBackend final : ForwardingBackend {
  TokenBackend() : ForwardingBackend(lz::runtime::cpu::make_backend()) {}
  std::string compile(const lz::codegen::Source& source) override { return source.text; }
  lz::runtime::LoadedKernel load(const std::string& binary, const lz::codegen::Source&) override {
    return std::make_shared<std::string>(binary);
  }
};

}  // namespace

TEST_CASE("child computes", "[.child]") {
  ON_EACH_BACKEND();
  compute();
}

TEST_CASE("child computes on the CPU", "[.child]") {
  const lz::DeviceScope scope(lz::Device::cpu());
  compute();
}

TEST_CASE("child ignores SIGCHLD", "[.child]") {
  std::signal(SIGCHLD, SIG_IGN);
  const lz::DeviceScope scope(lz::Device::cpu());
  compute();
}

TEST_CASE("child has no compiler", "[.child]") {
  const lz::DeviceScope scope(lz::Device::cpu());
  const lz::Array x = lz::array({1, 2});
  CHECK_THROWS_SAYING(lz::eval(x + 1), lz::DeviceError, "no-such-compiler");
  CHECK_THROWS_SAYING(lz::eval(x + 1), lz::DeviceError, "install gcc");
  CHECK(x.to_vector<int>() == std::vector{1, 2});
}

TEST_CASE("a kernel is compiled once, and then found in memory or on disk") {
  ON_EACH_BACKEND();
  const ColdDiskCache cold;
  compute();
  const std::int64_t kernels = lz::stats().kernels_compiled;
  CHECK(kernels > 0);
  CHECK(lz::stats().kernels_loaded_from_disk == 0);
  compute();
  CHECK(equal(lz::array({5, 6}) * 2 + 7, {17, 19}));
  CHECK(lz::stats().kernels_compiled == 0);
  CHECK(lz::stats().kernels_loaded_from_disk == kernels);
}

TEST_CASE("sixteen processes share one cold folder") {
  const TemporaryFolder parent;
  const fs::path folder = parent / "not/yet/made";
  std::array<Verdict, 16> verdicts;
  on_threads(16, [&](int i) {
    verdicts[i] = passes_quietly("child computes", {"LAZULI_CACHE_DIR=" + folder.string()});
    return true;
  });
  for (const Verdict& verdict : verdicts) CHECK(verdict);
  CHECK(fs::status(folder).permissions() == fs::perms::owner_all);
  CHECK(!files_in(folder).empty());
  for (const fs::path& file : files_in(folder)) {
    CHECK(file.extension() == ".kernel");
    CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
}

TEST_CASE("a damaged entry is rebuilt") {
  ON_EACH_BACKEND();
  const ColdDiskCache cold;
  compute();
  for (const fs::path& file : files_in(cold.folder.path())) fs::resize_file(file, 900);
  compute();
  CHECK(lz::stats().kernels_loaded_from_disk == 0);
  compute();
  CHECK(lz::stats().kernels_compiled == 0);
}

TEST_CASE("no damage to an entry goes unnoticed") {
  const ColdDiskCache cold;
  const DiskCache cache;
  const auto fresh_entry = [&] {
    cache.store("key", "binary");
    REQUIRE(cache.find("key") == "binary");
    return files_in(cold.folder.path()).front();
  };
  const fs::path entry = fresh_entry();
  const auto size = static_cast<std::streamoff>(fs::file_size(entry));
  for (std::streamoff position = 0; position < size; ++position) {
    flip_byte(fresh_entry(), position);
    CHECK(!cache.find("key"));
    fs::resize_file(fresh_entry(), position);
    CHECK(!cache.find("key"));
  }

  SECTION("one that others could have written") {
    fs::permissions(fresh_entry(), fs::perms::group_write, fs::perm_options::add);
  }
  SECTION("another key's, under this one's name") {
    fs::remove(entry);
    cache.store("yek", "binary");
    fs::rename(files_in(cold.folder.path()).front(), entry);
  }
  SECTION("a link") {
    fs::rename(fresh_entry(), cold.folder / "elsewhere");
    fs::create_symlink("elsewhere", entry);
  }
  SECTION("a pipe, which must not block") {
    fs::remove(entry);
    REQUIRE(mkfifo(entry.c_str(), S_IRWXU) == 0);
  }
  CHECK(!cache.find("key"));
}

TEST_CASE("a folder that others can write to is neither read nor written") {
  const lz::DeviceScope scope(lz::Device::cpu());
  const ColdDiskCache cold;
  compute();
  const std::size_t entries = files_in(cold.folder.path()).size();
  fs::permissions(cold.folder.path(), GENERATE(fs::perms::group_write, fs::perms::others_write),
                  fs::perm_options::add);
  compute();
  CHECK(equal(-lz::array({1.0}), {-1}));
  CHECK(lz::stats().kernels_loaded_from_disk == 0);
  CHECK(files_in(cold.folder.path()).size() == entries);
  CHECK_THAT(DiskCache().problem(), ContainsSubstring("other users can write"));
}

TEST_CASE("the folder is the one chosen, else XDG's, else under the home") {
  const TemporaryFolder home;
  const ScopedVariable home_variable("HOME", home.path());
  const auto folder_given = [](const char* chosen, const char* xdg) {
    const ScopedVariable first("LAZULI_CACHE_DIR", chosen);
    const ScopedVariable second("XDG_CACHE_HOME", xdg);
    return DiskCache::folder().value_or("");
  };
  CHECK(folder_given("/chosen", "/xdg") == "/chosen");
  CHECK(folder_given("", "/xdg") == "/xdg/lazuli");
  CHECK(folder_given("", "relative") == home / ".cache/lazuli");
}

TEST_CASE("results do not depend on having a usable home or temporary folder") {
  const lz::DeviceScope scope(lz::Device::cpu());
  const TemporaryFolder folder;
  std::ofstream(folder / "file") << "not a folder";
  fs::create_directory(folder / "read-only");
  fs::permissions(folder / "read-only", fs::perms::owner_read | fs::perms::owner_exec);
  const std::string name = GENERATE("missing", "file", "read-only");
  const ScopedVariable chosen("LAZULI_CACHE_DIR", "");
  const ScopedVariable xdg("XDG_CACHE_HOME", "");
  const ScopedVariable home("HOME", folder / name);
  const ScopedVariable temporary("TMPDIR", folder / name);
  compute();
  CHECK(!fs::exists(folder / "missing"));
}

TEST_CASE("paths may hold spaces and quotes") {
  const TemporaryFolder parent;
  const fs::path odd = parent / "it's a \"folder\"; $HOME `x`";
  fs::create_directories(odd / "tmp");
  fs::create_symlink("/usr/bin/cc", odd / "cc");
  CHECK(passes_quietly("child computes on the CPU",
                       {"LAZULI_CACHE_DIR=" + (odd / "cache").string(),
                        "TMPDIR=" + (odd / "tmp").string(), "LAZULI_CC=" + (odd / "cc").string()}));
  CHECK(!files_in(odd / "cache").empty());
  CHECK(files_in(odd / "tmp").empty());
}

TEST_CASE("a write that runs out of room leaves nothing behind") {
  const ColdDiskCache cold;
  const DiskCache cache;
  rlimit outer{};
  getrlimit(RLIMIT_FSIZE, &outer);
  const rlimit small{100, outer.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  cache.store("key", std::string(1000, 'x'));
  setrlimit(RLIMIT_FSIZE, &outer);
  std::signal(SIGXFSZ, handler);
  CHECK(!cache.find("key"));
  CHECK(files_in(cold.folder.path()).empty());
}

TEST_CASE("the folder is bounded, and keeps what is in use and what is not ours") {
  const ColdDiskCache cold;
  const ScopedVariable capacity("LAZULI_CACHE_BYTES", "200000");
  const auto long_ago = fs::file_time_type::clock::now() - std::chrono::hours(2);
  const fs::path foreign = cold.folder / "notes.kernel";
  const fs::path abandoned = cold.folder / "0123456789abcdef.kernel.12-34";
  for (const fs::path& path : {foreign, abandoned}) {
    std::ofstream(path).close();
    fs::last_write_time(path, long_ago);
  }
  const DiskCache cache;
  cache.store("favourite", "binary");
  std::uintmax_t most = 0;
  for (int i = 0; i < 500; ++i) {
    // Aged by hand, because file times are coarser than this loop.
    std::uintmax_t total = 0;
    for (const fs::path& file : files_in(cold.folder.path())) {
      total += fs::file_size(file);
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::seconds(1));
    }
    most = std::max(most, total);
    REQUIRE(cache.find("favourite"));
    cache.store(std::to_string(i), std::string(2000, 'x'));
  }
  CHECK(most <= 200000);
  CHECK(cache.find("499"));
  CHECK(fs::exists(foreign));
  CHECK(!fs::exists(abandoned));
}

TEST_CASE("loaded kernels are bounded, and the least recently used go") {
  const ScopedVariable no_disk("LAZULI_CACHE_BYTES", "0");
  TokenBackend backend;
  lz::runtime::KernelCache cache(backend);
  const auto get = [&cache](int number) {
    const lz::codegen::Source source{.text = std::to_string(number), .table = {}};
    return std::weak_ptr(cache.get(std::array{&source, &source}).back());
  };
  const auto favourite = get(0);
  const auto forgotten = get(1);
  for (int i = 2; i < 3000; ++i) {
    get(i);
    get(0);
  }
  CHECK(cache.size() <= cache.capacity);
  CHECK(cache.compiled == 3000);
  CHECK(!favourite.expired());
  CHECK(forgotten.expired());
}

TEST_CASE("a missing compiler is an error that says what to install") {
  CHECK(passes_quietly("child has no compiler", {"LAZULI_CC=no-such-compiler"}));
}

TEST_CASE("a program that ignores SIGCHLD can still compile") {
  CHECK(passes_quietly("child ignores SIGCHLD", {"LAZULI_CACHE_BYTES=0"}));
}

TEST_CASE("LAZULI_LOG shows compiles") {
  const auto result =
      run_child("child computes on the CPU", {"LAZULI_LOG=1", "LAZULI_CACHE_BYTES=0"});
  CHECK(result.succeeded);
  CHECK_THAT(result.output, ContainsSubstring("lazuli: kernel: compiled for cpu in "));
}
