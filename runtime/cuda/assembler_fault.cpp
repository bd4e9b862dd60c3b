#include "runtime/cuda/assembler_fault.hpp"

#include <algorithm>
#include <set>
#include <vector>

namespace lazuli::runtime::cuda {
namespace {

/// An instruction's name, its destination, then its operands.
std::vector<std::string_view> words_of(std::string_view line) {
  constexpr std::string_view separators = " \t,;";
  std::vector<std::string_view> words;
  for (std::size_t at = line.find_first_not_of(separators); at != std::string_view::npos;) {
    const std::size_t end = line.find_first_of(separators, at);
    if (line[at] != '@') words.push_back(line.substr(at, end - at));
    at = line.find_first_not_of(separators, end);
  }
  return words;
}

}  // namespace

bool risks_lost_negation(std::string_view ptx, int capability) {
  // The instruction came with Hopper, and RTX Blackwell lacks it. Later cards may have it.
  if (capability < 90 || capability / 10 == 12) return false;
  std::set<std::string_view> negated;
  while (!ptx.empty()) {
    const std::size_t length = std::min(ptx.find('\n'), ptx.size());
    const std::vector<std::string_view> words = words_of(ptx.substr(0, length));
    ptx.remove_prefix(std::min(length + 1, ptx.size()));
    if (words.size() < 3) continue;

    const std::string_view name = words[0];
    const bool reads_negated =
        std::any_of(words.begin() + 2, words.end(),
                    [&](std::string_view word) { return negated.contains(word); });
    const bool is_extreme = name.starts_with("min.") || name.starts_with("max.");
    // Not floating types, such as `f32` and `bf16`, nor 64-bit ones.
    const bool is_mergeable = name.find('f') == std::string_view::npos && !name.ends_with("64");
    if (reads_negated && is_extreme && is_mergeable) return true;
    const bool negates =
        name.starts_with("neg.s") || (name.starts_with("sub.s") && words[2] == "0");
    const bool passes_on = reads_negated && (name.starts_with("mov.") || name.starts_with("cvt."));
    if (negates || passes_on) negated.insert(words[1]);
  }
  return false;
}

}  // namespace lazuli::runtime::cuda
