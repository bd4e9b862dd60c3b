#include "codegen/print/prelude.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <vector>

#include "codegen/print/placeholders.hpp"

namespace lazuli::codegen {
namespace {

/// The paragraphs that define each name; overloads are joined.
using Definitions = std::map<std::string, std::string, std::less<>>;

constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$';
}

/// Takes the next word or punctuation mark outside comments from `text`; empty at the end.
std::string_view next_token(std::string_view& text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \r\n"), text.size()));
    if (!text.starts_with("//")) break;
    text.remove_prefix(std::min(text.find('\n'), text.size()));
  }
  std::size_t length = 0;
  while (length < text.size() && is_name_character(text[length])) ++length;
  const std::string_view token = text.substr(0, std::max<std::size_t>(length, 1));
  text.remove_prefix(token.size());
  return token;
}

int depth_change(std::string_view token) {
  return static_cast<int>(token == "{") - static_cast<int>(token == "}");
}

bool is_ours(std::string_view name) { return name.starts_with("lz_") || name.starts_with("LZ_"); }

std::string_view defined_name(std::string_view paragraph) {
  std::string_view foreign;
  std::string_view previous;
  bool in_typedef = false;
  int depth = 0;
  while (!paragraph.empty()) {
    const std::string_view token = next_token(paragraph);
    depth += depth_change(token);
    in_typedef |= token == "typedef";
    std::string_view name;
    if (previous == "struct" || previous == "define") name = token;
    if (depth == 0 && (token == "(" || (in_typedef && token == ";"))) name = previous;
    if (is_ours(name)) return name;
    if (foreign.empty()) foreign = name;
    previous = token;
  }
  return foreign;
}

/// The types that the first suffix in `name` stands for.
std::vector<DType> variants(std::string_view name) {
  switch (const std::size_t at = name.find('$'); at < name.size() - 1 ? name[at + 1] : ' ') {
    case 'f':
      return {float32, float64};
    case 'i':
      return {int8, int16, int32, int64, uint8, uint16, uint32, uint64};
    case 's':
      return {int8, int16, int32, int64};
    case 'u':
      return {uint8, uint16, uint32, uint64};
    default:
      return {};
  }
}

void define(Definitions& definitions, std::string_view name, std::string_view paragraph) {
  const std::vector<DType> types = variants(name);
  if (types.empty()) definitions[std::string(name)].append(paragraph).append("\n");
  for (const DType dtype : types) {
    define(definitions, specialised(name, dtype), specialised(paragraph, dtype));
  }
}

/// Takes the next paragraph from `file`, with its last line break.
std::string_view next_paragraph(std::string_view& file) {
  file.remove_prefix(std::min(file.find_first_not_of('\n'), file.size()));
  std::size_t length = 0;
  int depth = 0;
  while (length < file.size() && (depth > 0 || file[length] != '\n')) {
    std::string_view line = file.substr(length, file.find('\n', length) - length);
    length += line.size() + 1;
    while (!line.empty()) depth += depth_change(next_token(line));
  }
  const std::string_view paragraph = file.substr(0, length);
  file.remove_prefix(paragraph.size());
  return paragraph;
}

Definitions read_definitions(Dialect dialect) {
  Definitions definitions;
  for (std::string_view file : prelude_files(dialect)) {
    while (!file.empty()) {
      const std::string_view paragraph = next_paragraph(file);
      const std::string_view name = defined_name(paragraph);
      if (!name.empty()) define(definitions, name, paragraph);
    }
  }
  return definitions;
}

/// Never destroyed, since a global's destructor may evaluate.
template <Dialect dialect>
const Definitions& definitions_of() {
  static const auto* const definitions = new Definitions(read_definitions(dialect));
  return *definitions;
}

void append_needs(std::string& out, std::string_view text, const Definitions& definitions,
                  std::set<std::string_view>& seen) {
  while (!text.empty()) {
    const std::string_view token = next_token(text);
    if (token.size() < 2) continue;
    const auto found = definitions.find(token);
    if (found == definitions.end() || !seen.insert(found->first).second) continue;
    append_needs(out, found->second, definitions, seen);
    out += found->second;
  }
}

}  // namespace

std::string prelude_for(std::string_view body, Dialect dialect) {
  const Definitions& definitions =
      dialect == Dialect::c ? definitions_of<Dialect::c>() : definitions_of<Dialect::cuda>();
  std::string prelude;
  std::set<std::string_view> seen;
  append_needs(prelude, body, definitions, seen);
  return prelude;
}

}  // namespace lazuli::codegen
