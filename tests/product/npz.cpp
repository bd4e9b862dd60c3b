#include "runtime/system/shared_library.hpp"
#include "tests/product/script.hpp"

namespace lazuli::test {
namespace {

bool has_libzip() {
  return runtime::SharedLibrary::try_open("libzip", {"libzip.so.5", "libzip.so.4"}).has_value();
}

}  // namespace

TEST_CASE("archives from NumPy come back to it whole") {
  ON_EACH_BACKEND();
  const TemporaryFolder folder;
  if (!has_libzip()) {
    CHECK_THROWS_SAYING(save_npz(folder / "x.npz", {{"x", arange(3)}}), DeviceError,
                        "install libzip");
    return;
  }
  run_script("npz_files.py", "write", folder);
  for (const std::string name : {"plain", "compressed", "finder", "zip64"}) {
    const auto arrays = load_npz(folder.path() / (name + ".npz"));
    save_npz(folder.path() / (name + ".stored"), arrays);
    save_npz_compressed(folder.path() / (name + ".deflated"), arrays);
  }
  save_npz(folder / "nothing.npz", {});
  CHECK(load_npz(folder / "nothing.npz").empty());
  run_script("npz_files.py", "check", folder);
}

TEST_CASE("a damaged archive is refused by its cause") {
  if (!has_libzip()) SKIP("this needs libzip");
  const TemporaryFolder folder;
  run_script("npz_files.py", "damaged", folder);
  for (const auto& [name, cause] :
       {std::pair("objects.npz", "entry 'settings.npy': its dtype '|O' is Python objects"),
        {"flipped.npz", "it is damaged: CRC error"},
        {"cut.npz", "or it is truncated"},
        {"bomb.npz", "expands past the 8128 bytes that it declares"},
        {"understated.npz", "needs 8000 bytes, and only 72"},
        {"overstated.npz", "entry 'x.npy': it is "},
        {"trailing.npz", "goes on past its array"},
        {"other.npz", "no .npy file"},
        {"lone.npz", "not a zip archive"},
        {"absent.npz", "absent.npz': No such file"},
        {".", "not a regular file"}}) {
    CHECK_THROWS_SAYING(load_npz(folder / name), FileError, cause);
  }
}

TEST_CASE("a name that an archive cannot hold leaves the old file whole") {
  if (!has_libzip()) SKIP("this needs libzip");
  const TemporaryFolder folder;
  save_npz(folder / "x.npz", {{"x", arange(3) * 2}});
  for (const std::string& name :
       {std::string("a\0b", 3), std::string("\xff"), std::string(70000, 'a')}) {
    CHECK_THROWS_SAYING(save_npz(folder / "x.npz", {{name, arange(1)}}), FileError, "name");
  }
  CHECK(equal(load_npz(folder / "x.npz").at("x"), {0, 2, 4}));
}

}  // namespace lazuli::test
