#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/product/script.hpp"

namespace lazuli::test {
namespace {

namespace fs = std::filesystem;

std::string npy_bytes(const std::string& dictionary, const std::string& data = "") {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' +
         dictionary + data;
}

std::string with_shape(const std::string& shape, const std::string& data = "") {
  return npy_bytes("{'descr': '|u1', 'fortran_order': False, 'shape': " + shape + ", }\n", data);
}

Array load_bytes(const std::string& bytes) {
  const TemporaryFolder folder;
  std::ofstream(folder / "x.npy", std::ios::binary) << bytes;
  return load_npy(folder / "x.npy");
}

std::ptrdiff_t files_in(const TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

}  // namespace

TEST_CASE("every numeric file from NumPy comes back to it with the same bits") {
  ON_EACH_BACKEND();
  const TemporaryFolder folder;
  run_script("npy_files.py", "write", folder);
  for (fs::path path : std::vector<fs::path>(fs::directory_iterator(folder.path()), {})) {
    const Array x = load_npy(path);
    save_npy(path.replace_extension(".copy"), x);
  }
  run_script("npy_files.py", "check", folder);
}

TEST_CASE("headers from Python 2 and from other writers load") {
  CHECK(load_bytes(with_shape("(1L, 2L)", "\3\4")).shape() == Shape{1, 2});
  const std::string terse = R"({"shape":(2,2),u'fortran_order':True,"descr":">i2"})";
  CHECK(equal(load_bytes(npy_bytes(terse, {0, 1, 0, 2, 0, 3, 1, 0})), {1, 3, 2, 256}));
  const std::string truths = "{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}";
  CHECK(equal(load_bytes(npy_bytes(truths, {0, 1, 7})).astype(int32), {0, 1, 1}));
}

TEST_CASE("files that hold no numeric array are refused by their cause") {
  const TemporaryFolder folder;
  run_script("npy_files.py", "unloadable", folder);
  CHECK_THROWS_SAYING(load_npy(folder / "object.npy"), FileError, "Python objects");
  CHECK_THROWS_SAYING(load_npy(folder / "structured.npy"), FileError, "structured array");
  CHECK_THROWS_SAYING(load_npy(folder / "text.npy"), FileError, "is text");
  CHECK_THROWS_SAYING(load_npy(folder / "dates.npy"), FileError, "dates");
  CHECK_THROWS_SAYING(load_npy(folder / "nine-axes.npy"), FileError, "more than 8 axes");
  CHECK_THROWS_SAYING(load_npy(folder / "archive.npz"), FileError, "zip archive");
  CHECK_THROWS_SAYING(load_npy(folder / "absent.npy"), FileError, "absent.npy': No such file");
  CHECK_THROWS_SAYING(load_npy(folder.path()), FileError, "Is a directory");
  CHECK_THROWS_SAYING(load_bytes("1,2,3\n4,5,6\n"), FileError, "not a .npy file");
  CHECK_THROWS_SAYING(load_bytes(""), FileError, "empty");
}

TEST_CASE("a file that is cut anywhere is called truncated") {
  const std::string whole = with_shape("(4,)", "abcd");
  CHECK(equal(load_bytes(whole), {97, 98, 99, 100}));
  for (std::size_t kept = 1; kept < whole.size(); ++kept) {
    CHECK_THROWS_SAYING(load_bytes(whole.substr(0, kept)), FileError, "truncated");
  }
}

TEST_CASE("a header that lies is refused before memory is taken") {
  CHECK_THROWS_SAYING(load_bytes(with_shape("(1000000, 1000000000)", "ab")), FileError,
                      "needs 1000000000000000 bytes, and only 2 are there");
  CHECK_THROWS_SAYING(load_bytes(with_shape("(4294967296, 4294967296)")), FileError, "too large");
  CHECK_THROWS_SAYING(load_bytes(with_shape("(0, 9223372036854775807)")), FileError, "too large");
  for (const char* shape : {"(-1,)", "(99999999999999999999,)", "(1.5,)", "((((", "3", "(1 2)"}) {
    CHECK_THROWS_SAYING(load_bytes(with_shape(shape, "abc")), FileError, "malformed");
  }
  CHECK_THROWS_SAYING(load_bytes(npy_bytes("{'descr': '<f4', 'shape': ()}")), FileError,
                      "lacks 'fortran_order'");
  CHECK_THROWS_SAYING(load_bytes({"\x93NUMPY\2\0\xff\xff\xff\xff", 12}), FileError,
                      "claims 4294967295 bytes");
  CHECK_THROWS_SAYING(load_bytes({"\x93NUMPY\4\0\0\0", 10}), FileError, "version is 4.0");
}

TEST_CASE("a pipe can be written and read") {
  const TemporaryFolder folder;
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const Array x = array(std::vector<double>(50000, 1.5));
  {
    const std::jthread writer([&] { save_npy(folder / "pipe", x); });
    CHECK(equal(load_npy(folder / "pipe"), x));
  }
  CHECK(fs::is_fifo(folder / "pipe"));
  const std::jthread liar(
      [&] { std::ofstream(folder / "pipe") << with_shape("(1000000000000000,)", "ab"); });
  CHECK_THROWS_SAYING(load_npy(folder / "pipe"), FileError, "only 2 are there");
}

TEST_CASE("saving replaces the file whole, and keeps its mode and links to it") {
  const TemporaryFolder folder;
  const fs::path path = folder / "a \"b\".npy";
  save_npy(path, array({1, 2}));
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_hard_link(path, folder / "old");
  fs::create_symlink(path.filename(), folder / "link");

  save_npy(folder / "link", array({3, 4, 5}));
  CHECK(equal(load_npy(path), {3, 4, 5}));
  CHECK(equal(load_npy(folder / "old"), {1, 2}));
  CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(files_in(folder) == 3);
}

TEST_CASE("a save that fails leaves the old file and nothing else") {
  const TemporaryFolder folder;
  const Array large = array(std::vector<float>(10000));
  save_npy(folder / "x.npy", array({1, 2}));
  CHECK_THROWS_SAYING(save_npy(folder / "absent/x.npy", large), FileError, "No such file");
  CHECK_THROWS_SAYING(save_npy(folder.path(), large), FileError, "Is a directory");

  rlimit outer{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &outer) == 0);
  const rlimit full_disk{1000, outer.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &full_disk) == 0);
  CHECK_THROWS_SAYING(save_npy(folder / "x.npy", large), FileError, "File too large");
  setrlimit(RLIMIT_FSIZE, &outer);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  CHECK(equal(load_npy(folder / "x.npy"), {1, 2}));
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a save into a read-only folder names the folder") {
  const TemporaryFolder folder;
  const Array x = array({1, 2});
  save_npy(folder / "x.npy", x);
  fs::permissions(folder / "x.npy", fs::perms{0666});
  fs::permissions(folder.path(), fs::perms{0555});
  // Permissions do not bind root.
  const bool is_root = geteuid() == 0;
  constexpr uid_t nobody = 65534;
  if (is_root && seteuid(nobody) != 0) SKIP("this process cannot stop being root");
  CHECK_THROWS_SAYING(save_npy(folder / "x.npy", x), FileError,
                      "folder '" + folder.path().string() + "': Permission denied");
  if (is_root) REQUIRE(seteuid(0) == 0);
  fs::permissions(folder.path(), fs::perms::owner_all);
}

TEST_CASE("bfloat16, which NumPy lacks, is saved as float32") {
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", array({1.5F, -0x1p100F}).astype(bfloat16));
  CHECK(equal(load_npy(folder / "x.npy"), array({1.5F, -0x1p100F})));
}

}  // namespace lazuli::test
