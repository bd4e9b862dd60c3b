#include "runtime/io/npy_header.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <limits>

#include "graph/base/text.hpp"

namespace lazuli::runtime::npy {
namespace {

using graph::text;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_dictionary = 1 << 20;
/// Keeps the size in bytes of the widest element, a complex long double, within int64.
constexpr std::int64_t most_elements = std::numeric_limits<std::int64_t>::max() / 32;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct TypeCode {
  std::string_view code;
  DType dtype;
};
constexpr std::array<TypeCode, 14> type_codes{{
    {"b1", boolean},
    {"i1", int8},
    {"i2", int16},
    {"i4", int32},
    {"i8", int64},
    {"u1", uint8},
    {"u2", uint16},
    {"u4", uint32},
    {"u8", uint64},
    {"f2", float16},
    {"f4", float32},
    {"f8", float64},
    {"c8", complex64},
    {"c16", complex128},
}};

template <class... Parts>
[[noreturn]] void reject(const Parts&... cause) {
  throw FileError(text(cause...));
}

/// A short piece of the file that is safe to show on a terminal.
std::string excerpt(std::string_view bytes) {
  std::string shown(bytes.substr(0, 24));
  std::ranges::replace_if(
      shown, [](char c) { return c < ' ' || c > '~'; }, '?');
  return text("'", shown, "'");
}

/// The tokens of a Python literal, as Python 2 or 3 prints it.
class Scanner {
 public:
  explicit Scanner(std::string_view source) : rest_(source) {}

  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool accept(std::string_view token) {
    if (at_end() || !rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(text("'", token, "'"));
  }

  /// After an item: steps over its comma, and says whether `closer` ends the list here.
  bool ends_list(std::string_view closer) {
    if (accept(",")) return accept(closer);
    expect(closer);
    return true;
  }

  std::string_view string() {
    accept("u");
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'' && !accept("'")) fail("a string");
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail("a closing quote");
    const std::string_view content = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return content;
  }

  bool truth() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  std::int64_t extent() {
    if (at_end()) fail("an extent");
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc() || value < 0) fail("an extent from 0 to 2^63 - 1");
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");
    return value;
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    reject("its header is malformed: expected ", wanted, " at ",
           rest_.empty() ? "the end" : excerpt(rest_));
  }

 private:
  std::string_view rest_;
};

std::string_view contents_of_kind(char kind) {
  switch (kind) {
    case 'O':
      return "Python objects";
    case 'S':
    case 'U':
      return "text";
    case 'M':
    case 'm':
      return "dates or durations";
    case 'V':
      return "raw bytes (save bfloat16 as float32)";
    default:
      return "an unknown type";
  }
}

void parse_type(Scanner& scanner, Header& header) {
  if (scanner.accept("[")) reject("it holds a structured array; save each field on its own");
  const std::string_view descr = scanner.string();
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  header.swapped = descr.find_first_of("<>") == 0 && descr.front() != native_order;

  const auto* known = std::ranges::find(type_codes, code, &TypeCode::code);
  header.long_double = known == type_codes.end();
  if (known != type_codes.end()) {
    header.dtype = known->dtype;
  } else if (code == text("f", sizeof(long double))) {
    header.dtype = float64;
  } else if (code == text("c", 2 * sizeof(long double))) {
    header.dtype = complex128;
  } else {
    reject("its dtype ", excerpt(descr), " is ", contents_of_kind(code.empty() ? '?' : code[0]),
           ", not numbers");
  }
}

Shape parse_shape(Scanner& scanner) {
  Shape shape;
  scanner.expect("(");
  std::int64_t count = 1;
  for (bool done = scanner.accept(")"); !done; done = scanner.ends_list(")")) {
    if (shape.size() == max_rank) reject("it has more than ", max_rank, " axes");
    shape.push_back(scanner.extent());
    const std::int64_t factor = std::max<std::int64_t>(shape[-1], 1);
    if (factor > most_elements / count) reject("its shape is too large, from ", shape, " on");
    count *= factor;
  }
  return shape;
}

}  // namespace

std::int64_t Header::count() const {
  std::int64_t elements = 1;
  for (const std::int64_t extent : shape) elements *= extent;
  return elements;
}

std::size_t Header::number_bytes() const {
  return long_double ? sizeof(long double) : itemsize(dtype) / (is_complex(dtype) ? 2 : 1);
}

std::uint64_t Header::data_bytes() const {
  return static_cast<std::uint64_t>(count()) * number_bytes() * (is_complex(dtype) ? 2 : 1);
}

std::size_t length_field_bytes(std::string_view signature) {
  if (signature.empty()) reject("it is empty");
  if (signature.starts_with("PK")) reject("it is a zip archive (.npz), which load_npz reads");
  if (signature.starts_with("\x1f\x8b")) reject("it is compressed with gzip; unzip it first");
  if (!magic.starts_with(signature.substr(0, magic.size()))) {
    reject("it is not a .npy file: it starts with ", excerpt(signature));
  }
  if (signature.size() < signature_bytes) reject("it is truncated, inside its signature");
  const int major = static_cast<unsigned char>(signature[6]);
  const int minor = static_cast<unsigned char>(signature[7]);
  if (major < 1 || major > 3 || minor != 0) {
    reject("its format version is ", major, ".", minor, ", and only 1.0, 2.0 and 3.0 are known");
  }
  return major == 1 ? 2 : 4;
}

std::size_t dictionary_bytes(std::string_view length_field) {
  std::size_t length = 0;
  for (std::size_t i = length_field.size(); i-- > 0;) {
    length = length << 8 | static_cast<unsigned char>(length_field[i]);
  }
  if (length > longest_dictionary) {
    reject("its header claims ", length, " bytes, far more than that of a numeric array takes");
  }
  return length;
}

Header parse_dictionary(std::string_view dictionary) {
  Header header;
  bool has_type = false, has_order = false, has_shape = false;
  Scanner scanner(dictionary);
  scanner.expect("{");
  for (bool done = scanner.accept("}"); !done; done = scanner.ends_list("}")) {
    const std::string_view key = scanner.string();
    scanner.expect(":");
    if (key == "descr") {
      parse_type(scanner, header);
      has_type = true;
    } else if (key == "fortran_order") {
      header.fortran_order = scanner.truth();
      has_order = true;
    } else if (key == "shape") {
      header.shape = parse_shape(scanner);
      has_shape = true;
    } else {
      reject("its header has the unknown key ", excerpt(key));
    }
  }
  if (!scanner.at_end()) scanner.fail("only padding");
  if (!has_type) reject("its header lacks 'descr'");
  if (!has_order) reject("its header lacks 'fortran_order'");
  if (!has_shape) reject("its header lacks 'shape'");
  return header;
}

std::string format_header(DType dtype, const Shape& shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_bytes = signature_bytes + 2;
  std::string dictionary = text("{'descr': '", itemsize(dtype) == 1 ? '|' : native_order,
                                std::ranges::find(type_codes, dtype, &TypeCode::dtype)->code,
                                "', 'fortran_order': False, 'shape': ", shape, ", }");
  dictionary.append(alignment - 1 - (prefix_bytes + dictionary.size()) % alignment, ' ');
  dictionary += '\n';
  return text(magic, '\1', '\0', static_cast<char>(dictionary.size() & 0xff),
              static_cast<char>(dictionary.size() >> 8), dictionary);
}

}  // namespace lazuli::runtime::npy
