#include "runtime/io/zip.hpp"

#include <fcntl.h>

#include <ctime>
#include <memory>
#include <tuple>
#include <utility>

#include "graph/base/text.hpp"
#include "lazuli/errors.hpp"
#include "runtime/system/descriptor.hpp"
#include "runtime/system/shared_library.hpp"

namespace lazuli::runtime::zip {
namespace {

// The part of libzip's binary interface that is used here, so that a build needs no header of it.
struct Archive;
struct File;
struct Data;
struct Failure {
  int code, system_code;
  char* message;
};
struct Status {
  std::uint64_t valid;
  const char* name;
  std::uint64_t index, size, compressed_size;
  std::time_t changed;
  std::uint32_t checksum;
  std::uint16_t compression, encryption;
  std::uint32_t flags;
};
constexpr int open_empty = 8, open_read_only = 16, not_an_archive = 19;
constexpr int stored = 0, deflated = 8, deflate_level = 6;
constexpr std::uint32_t utf8_name = 2048;

struct Libzip {
#define LAZULI_ZIP(name, ...) \
  std::add_pointer_t<__VA_ARGS__> name = library.function<__VA_ARGS__>("zip_" #name)

  SharedLibrary library{"libzip",
                        {"libzip.so.5", "libzip.so.4"},
                        "install libzip (libzip-dev on Debian and Ubuntu) for .npz files"};
  LAZULI_ZIP(open, Archive*(const char*, int, int*));
  LAZULI_ZIP(open_from_source, Archive*(Data*, int, Failure*));
  LAZULI_ZIP(close, int(Archive*));
  LAZULI_ZIP(discard, void(Archive*));
  LAZULI_ZIP(strerror, const char*(Archive*));
  LAZULI_ZIP(error_init_with_code, void(Failure*, int));
  LAZULI_ZIP(error_strerror, const char*(Failure*));
  LAZULI_ZIP(error_fini, void(Failure*));
  LAZULI_ZIP(get_num_entries, std::int64_t(Archive*, std::uint32_t));
  LAZULI_ZIP(stat_index, int(Archive*, std::uint64_t, std::uint32_t, Status*));
  LAZULI_ZIP(fopen_index, File*(Archive*, std::uint64_t, std::uint32_t));
  LAZULI_ZIP(fread, std::int64_t(File*, void*, std::uint64_t));
  LAZULI_ZIP(file_strerror, const char*(File*));
  LAZULI_ZIP(fclose, int(File*));
  LAZULI_ZIP(file_add, std::int64_t(Archive*, const char*, Data*, std::uint32_t));
  LAZULI_ZIP(set_file_compression, int(Archive*, std::uint64_t, std::int32_t, std::uint32_t));
  LAZULI_ZIP(source_buffer_create, Data*(const void*, std::uint64_t, int, Failure*));
  LAZULI_ZIP(source_keep, void(Data*));
  LAZULI_ZIP(source_free, void(Data*));
  LAZULI_ZIP(source_stat, int(Data*, Status*));
  LAZULI_ZIP(source_open, int(Data*));
  LAZULI_ZIP(source_read, std::int64_t(Data*, void*, std::uint64_t));
#undef LAZULI_ZIP
};

const Libzip& libzip() {
  static const auto* const loaded = new Libzip;
  return *loaded;
}

using ArchiveOwner = std::unique_ptr<Archive, void (*)(Archive*)>;
using DataOwner = std::unique_ptr<Data, void (*)(Data*)>;

/// `bytes` must outlive the result.
DataOwner data_of(std::string_view bytes) {
  Data* data = libzip().source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
  if (data == nullptr) throw std::bad_alloc();
  return {data, libzip().source_free};
}

ArchiveOwner open_archive(const std::filesystem::path& path) {
  const Libzip& zip = libzip();
  // The system says better than libzip why a file cannot be read.
  if (!Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)))
    throw FileError(last_system_error());
  if (!std::filesystem::is_regular_file(path)) throw FileError("it is not a regular file");
  int code = 0;
  if (Archive* archive = zip.open(path.c_str(), open_read_only, &code))
    return {archive, zip.discard};
  if (code == not_an_archive) throw FileError("it is not a zip archive, or it is truncated");
  Failure failure{};
  zip.error_init_with_code(&failure, code);
  const std::string cause = zip.error_strerror(&failure);
  zip.error_fini(&failure);
  throw FileError(cause);
}

}  // namespace

void for_each_entry(const std::filesystem::path& path,
                    const std::function<void(const Entry&)>& visit) {
  const Libzip& zip = libzip();
  const ArchiveOwner archive = open_archive(path);
  const std::int64_t count = zip.get_num_entries(archive.get(), 0);
  for (std::int64_t index = 0; index < count; ++index) {
    Status status{};
    if (zip.stat_index(archive.get(), index, 0, &status) != 0)
      throw FileError(zip.strerror(archive.get()));
    const std::unique_ptr<File, int (*)(File*)> file(zip.fopen_index(archive.get(), index, 0),
                                                     zip.fclose);
    std::uint64_t left = status.size;
    const auto read = [&](char* to, std::size_t bytes) {
      if (!file) throw FileError(zip.strerror(archive.get()));
      const std::int64_t got = zip.fread(file.get(), to, bytes);
      if (got < 0) throw FileError(graph::text("it is damaged: ", zip.file_strerror(file.get())));
      if (std::cmp_greater(got, left))
        throw FileError(
            graph::text("it expands past the ", status.size, " bytes that it declares"));
      left -= got;
      return static_cast<std::size_t>(got);
    };
    visit({status.name, status.size, read});
  }
}

std::string pack(const std::map<std::string, std::string>& files, bool compress) {
  // libzip writes nothing for an empty archive, which is its end record alone.
  if (files.empty()) return std::string("PK\5\6").append(18, '\0');

  const Libzip& zip = libzip();
  const DataOwner packed = data_of({});
  ArchiveOwner archive(zip.open_from_source(packed.get(), open_empty, nullptr), zip.discard);
  if (!archive) throw std::bad_alloc();
  // An archive frees the data that it is given, so each gets a second owner.
  zip.source_keep(packed.get());
  for (const auto& [name, contents] : files) {
    // libzip would cut it short.
    if (name.size() > UINT16_MAX)
      throw FileError(graph::text("a name has ", name.size(), " bytes, and the most is 65535"));
    const DataOwner data = data_of(contents);
    const std::int64_t index = zip.file_add(archive.get(), name.c_str(), data.get(), utf8_name);
    if (index < 0) throw FileError(graph::text("the name '", name, "' is not UTF-8"));
    zip.source_keep(data.get());
    if (zip.set_file_compression(archive.get(), index, compress ? deflated : stored,
                                 compress ? deflate_level : 0) != 0)
      throw FileError(zip.strerror(archive.get()));
  }
  if (zip.close(archive.get()) != 0) throw FileError(zip.strerror(archive.get()));
  std::ignore = archive.release();  // closing it has freed it

  Status status{};
  if (zip.source_stat(packed.get(), &status) != 0 || zip.source_open(packed.get()) != 0)
    throw FileError("libzip cannot give back the archive");
  std::string bytes(status.size, '\0');
  if (zip.source_read(packed.get(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw FileError("libzip gave back only a part of the archive");
  return bytes;
}

}  // namespace lazuli::runtime::zip
