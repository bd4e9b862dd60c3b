#include "samples/support/iq_file.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <system_error>

#include "lazuli/lazuli.hpp"

namespace sample {
namespace {

namespace fs = std::filesystem;
namespace lz = lazuli;
using nlohmann::json;

[[noreturn]] void refuse(const fs::path& path, const std::string& cause) {
  throw std::runtime_error("cannot read '" + path.string() + "': " + cause);
}

std::ifstream open_file(const fs::path& path) {
  std::error_code error;
  if (!fs::is_regular_file(path, error))
    refuse(path, error ? error.message() : "it is not a regular file");
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse(path, std::generic_category().message(errno));
  return file;
}

std::string lower_case(std::string word) {
  for (char& letter : word)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return word;
}

/// How I and Q are stored: a number stands for `(number - centre) / full_scale`.
struct Encoding {
  lz::DType dtype;
  double centre, full_scale;
  bool big_endian = false;
};

Encoding encoding_of(const fs::path& path, const std::string& format) {
  // The names with an s, and cfile, are those of rtl_433, SoapySDR and GNU Radio.
  const std::map<std::string, Encoding> known{
      {"cu8", {lz::uint8, 127.5, 127.5}}, {"cu16", {lz::uint16, 32767.5, 32767.5}},
      {"ci8", {lz::int8, 0, 128}},        {"cs8", {lz::int8, 0, 128}},
      {"ci16", {lz::int16, 0, 32768}},    {"cs16", {lz::int16, 0, 32768}},
      {"ci32", {lz::int32, 0, 0x1p31}},   {"cf32", {lz::float32, 0, 1}},
      {"cfile", {lz::float32, 0, 1}},     {"cf64", {lz::float64, 0, 1}}};
  std::string name = lower_case(format);
  const bool big_endian = name.ends_with("_be");
  if (big_endian || name.ends_with("_le")) name.resize(name.size() - 3);
  const auto found = known.find(name);
  if (found == known.end()) {
    refuse(path, "'" + format +
                     "' is no type of I/Q samples; give --format cu8, ci8, cu16, ci16, "
                     "ci32, cf32 or cf64");
  }
  Encoding encoding = found->second;
  encoding.big_endian = big_endian;
  return encoding;
}

/// What is known of the samples before they are read.
struct Layout {
  fs::path data;
  std::string format;
  double rate;
  std::int64_t header_bytes = 0, trailing_bytes = 0;
};

class Metadata {
 public:
  explicit Metadata(fs::path path) : path_(std::move(path)) {
    try {
      root_ = json::parse(open_file(path_), nullptr, true, /*ignore_comments=*/true);
    } catch (const json::exception& error) {
      refuse(path_, std::string("it is not JSON in UTF-8: ") + error.what());
    }
    if (!field(root_, "global").is_object()) refuse(path_, "it lacks the object \"global\"");
  }

  /// Fills in whatever `layout` lacks.
  void complete(Layout& layout) const {
    const json &global = field(root_, "global"), &captures = field(root_, "captures");
    if (layout.format.empty()) layout.format = text(global, "core:datatype");
    if (layout.format.empty()) refuse(path_, "it lacks \"core:datatype\"; give --format");
    if (layout.rate == 0) layout.rate = number(global, "core:sample_rate");
    if (layout.rate == 0) refuse(path_, "it lacks \"core:sample_rate\"; give --rate");
    if (number(global, "core:num_channels") > 1)
      refuse(path_, "\"core:num_channels\" is over 1, and only one channel can be read");
    const std::string dataset = text(global, "core:dataset");
    if (!dataset.empty()) layout.data = path_.parent_path() / dataset;
    layout.trailing_bytes = std::llround(number(global, "core:trailing_bytes"));
    for (const json& capture : captures) {
      const std::int64_t bytes = std::llround(number(capture, "core:header_bytes"));
      if (bytes > 0 && number(capture, "core:sample_start") > 0)
        refuse(path_, "\"core:header_bytes\" can be read only before the first sample");
      layout.header_bytes += bytes;
    }
  }

 private:
  /// Null if there is none.
  static const json& field(const json& object, std::string_view key) {
    static const json none;
    return object.contains(key) ? object[key] : none;
  }

  std::string text(const json& object, const std::string& key) const {
    const json& value = field(object, key);
    if (!value.is_null() && !value.is_string()) refuse(path_, '"' + key + "\" must be text");
    return value.is_null() ? "" : value.get<std::string>();
  }

  /// 0 if there is none. Some recorders put their numbers in quotes.
  double number(const json& object, const std::string& key) const {
    const json& written = field(object, key);
    if (written.is_null()) return 0;
    const json unquoted =
        written.is_string() ? json::parse(written.get<std::string>(), nullptr, false) : json();
    const json& value = written.is_string() ? unquoted : written;
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > 1e15)
      refuse(path_, '"' + key + "\" must be a number from 0 to 1e15");
    return value.get<double>();
  }

  fs::path path_;
  json root_;
};

lz::Array decoded(const std::vector<std::uint8_t>& bytes, const Encoding& encoding) {
  const auto width = static_cast<std::int64_t>(lz::itemsize(encoding.dtype));
  lz::Array raw = lz::array(bytes, {-1, width});
  if (encoding.big_endian) raw = lz::flip(raw, 1);
  const lz::Array numbers = raw.view(encoding.dtype).reshape({-1}).astype(lz::float32);
  return ((numbers - encoding.centre) / encoding.full_scale).view(lz::complex64);
}

}  // namespace

IqSource open_iq(const fs::path& path, std::string format, double rate) {
  const std::string extension = lower_case(path.extension());
  if (extension == ".sigmf") refuse(path, "it is an archive; unpack it with tar first");
  Layout layout{path, std::move(format), rate};
  // Either file of a SigMF recording names it, and so does the part of their names that they share.
  const bool is_sigmf = extension == ".sigmf-meta" || extension == ".sigmf-data";
  const std::string stem = is_sigmf ? fs::path(path).replace_extension() : path;
  const fs::path metadata = extension == ".sigmf-meta" ? path : fs::path(stem + ".sigmf-meta");
  const bool is_described = !layout.format.empty() && layout.rate != 0;
  if (fs::exists(metadata) || (is_sigmf && !is_described)) {
    if (metadata == path || !fs::exists(path)) layout.data = stem + ".sigmf-data";
    Metadata(metadata).complete(layout);
  }

  const auto file = std::make_shared<std::ifstream>(open_file(layout.data));
  if (layout.format.empty() && !extension.empty()) layout.format = extension.substr(1);
  const Encoding encoding = encoding_of(path, layout.format);
  if (layout.rate == 0) refuse(path, "a raw recording does not say its rate; give --rate");
  const auto width = static_cast<std::int64_t>(2 * lz::itemsize(encoding.dtype));
  const std::int64_t bytes = static_cast<std::int64_t>(fs::file_size(layout.data)) -
                             layout.header_bytes - layout.trailing_bytes;
  if (bytes < width) refuse(layout.data, "it holds no samples");
  if (bytes % width != 0) std::cerr << "warning: the last sample is cut short, and is left out\n";

  const auto read = [=](std::int64_t first, std::int64_t count) {
    std::vector<std::uint8_t> block(count * width);
    file->seekg(layout.header_bytes + first * width);
    if (!file->read(reinterpret_cast<char*>(block.data()), std::ssize(block)))
      refuse(layout.data, "reading failed after sample " + std::to_string(first));
    lz::Array samples = decoded(block, encoding);
    if (!lz::all(lz::isfinite(samples))) {
      const auto place = first + lz::argmin(lz::isfinite(samples)).item<std::int64_t>();
      refuse(layout.data, "sample " + std::to_string(place) + " is not finite");
    }
    return samples;
  };
  return {layout.rate, bytes / width, read, {metadata, layout.data}};
}

}  // namespace sample
