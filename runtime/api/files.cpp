// Loading and saving .npy and .npz files.
#include <sys/stat.h>

#include <cstdio>
#include <memory>
#include <new>
#include <system_error>

#include "graph/base/text.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/npy.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/on_file.hpp"
#include "runtime/io/zip.hpp"
#include "runtime/system/descriptor.hpp"
#include "runtime/system/replace_file.hpp"

namespace lazuli {
namespace {

constexpr std::string_view npy_suffix = ".npy";

using runtime::on_file;

Array read_file(const std::filesystem::path& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             std::fclose);
  struct stat status {};
  if (!file || fstat(fileno(file.get()), &status) != 0)
    throw FileError(runtime::last_system_error());
  runtime::npy::Source source{[&file](char* to, std::size_t bytes) {
    const std::size_t got = std::fread(to, 1, bytes, file.get());
    if (std::ferror(file.get()) != 0) throw FileError(runtime::last_system_error());
    return got;
  }};
  if (S_ISREG(status.st_mode)) source.size = status.st_size;
  return runtime::npy::read_array(std::move(source));
}

Array read_entry(const runtime::zip::Entry& entry) {
  try {
    Array x = runtime::npy::read_array({entry.read, entry.size, true});
    // This read also has the checksum tested.
    if (char more = 0; entry.read(&more, 1) != 0) throw FileError("it goes on past its array");
    return x;
  } catch (const FileError& error) {
    throw FileError(graph::text("entry '", entry.name, "': ", error.what()));
  }
}

std::map<std::string, Array> read_archive(const std::filesystem::path& path) {
  std::map<std::string, Array> arrays;
  bool has_other_files = false;
  runtime::zip::for_each_entry(path, [&](const runtime::zip::Entry& entry) {
    // The Finder adds a twin of each file, with its attributes, when it zips them.
    if (entry.name.ends_with(npy_suffix) && !entry.name.starts_with("__MACOSX/")) {
      arrays.insert_or_assign(entry.name.substr(0, entry.name.size() - npy_suffix.size()),
                              read_entry(entry));
    } else {
      has_other_files = true;
    }
  });
  if (arrays.empty() && has_other_files) throw FileError("it is a zip archive with no .npy file");
  return arrays;
}

void write_archive(const std::filesystem::path& path, const std::map<std::string, Array>& arrays,
                   bool compress) {
  std::vector<Array> all;
  for (const auto& [name, x] : arrays) {
    if (name.find('\0') != std::string::npos) throw FileError("a name holds a zero byte");
    all.push_back(x);
  }
  eval(all);
  std::map<std::string, std::string> files;
  for (const auto& [name, x] : arrays)
    files.emplace(graph::text(name, npy_suffix), runtime::npy::file_contents(x));
  runtime::replace_file(path, runtime::zip::pack(files, compress));
}

}  // namespace

Array load_npy(const std::filesystem::path& path) {
  return on_file("load_npy: cannot load", path, [&] { return read_file(path); });
}

void save_npy(const std::filesystem::path& path, const Array& x) {
  on_file("save_npy: cannot write", path, [&] {
    runtime::replace_file(path, [&](const runtime::Descriptor& file, const auto& /*draft*/) {
      runtime::npy::write_box(file, x, {x.shape(), {}, x.shape()}, true);
    });
  });
}

std::map<std::string, Array> load_npz(const std::filesystem::path& path) {
  return on_file("load_npz: cannot load", path, [&] { return read_archive(path); });
}

void save_npz(const std::filesystem::path& path, const std::map<std::string, Array>& arrays) {
  on_file("save_npz: cannot write", path, [&] { write_archive(path, arrays, false); });
}

void save_npz_compressed(const std::filesystem::path& path,
                         const std::map<std::string, Array>& arrays) {
  on_file("save_npz_compressed: cannot write", path, [&] { write_archive(path, arrays, true); });
}

}  // namespace lazuli
