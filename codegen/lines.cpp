#include "codegen/lines.hpp"

namespace lazuli::codegen {

std::string Lines::indented() const {
  std::string out;
  std::size_t depth = 0;
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    if (line.starts_with('}')) --depth;
    if (!line.empty() && !line.starts_with('#')) out.append(2 * depth, ' ');
    out.append(line).append("\n");
    if (line.ends_with('{')) ++depth;
  }
  return out;
}

}  // namespace lazuli::codegen
