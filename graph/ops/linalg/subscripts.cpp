#include "graph/ops/linalg/subscripts.hpp"

#include <algorithm>

#include "graph/base/text.hpp"

namespace lazuli::graph {
namespace {

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// How many axes a term such as "i...j" names.
std::size_t named_axes(const std::string& term) {
  std::string letters = term;
  if (const std::size_t dots = term.find("..."); dots != std::string::npos) letters.erase(dots, 3);
  if (!std::ranges::all_of(letters, is_letter))
    refuse("einsum", "the term '", term, "' may hold only letters and one ellipsis");
  return letters.size();
}

std::string with_digits(std::string term, std::size_t count) {
  const std::size_t dots = term.find("...");
  const std::string digits = "76543210";
  return dots == std::string::npos ? term : term.replace(dots, 3, digits.substr(max_rank - count));
}

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> terms(1);
  for (const char c : list) {
    if (c == ',') {
      terms.emplace_back();
    } else {
      terms.back() += c;
    }
  }
  return terms;
}

/// The ellipsis, and then the letters that occur once, in alphabetical order.
std::string implied_output(std::string all) {
  std::ranges::sort(all);
  std::string output = "...";
  for (const char label : all) {
    if (is_letter(label) && std::ranges::count(all, label) == 1) output += label;
  }
  return output;
}

void note_extents(Subscripts& subscripts, const std::string& labels, const Shape& shape) {
  for (int axis = 0; axis < std::ssize(labels); ++axis) {
    const char label = labels[axis];
    std::int64_t& known = subscripts.extents[static_cast<unsigned char>(label)];
    // Operands broadcast, but the two axes of a diagonal do not.
    const bool is_repeat = labels.find(label) != static_cast<std::size_t>(axis);
    const std::int64_t other = is_repeat ? shape[static_cast<int>(labels.find(label))] : known;
    if (shape[axis] != other && (is_repeat || (shape[axis] != 1 && other != 1))) {
      refuse("einsum", is_letter(label) ? text("the label '", label, "'") : "the ellipsis",
             " has extent ", other, ", but ", shape[axis], " on axis ", axis, " of shape ", shape);
    }
    if (shape[axis] != 1) known = shape[axis];
  }
}

}  // namespace

Subscripts::Subscripts(const std::string& written, const std::vector<Shape>& shapes) {
  std::string packed = written;
  std::erase(packed, ' ');
  const std::size_t arrow = packed.find("->");
  const std::string left = packed.substr(0, arrow);
  inputs = split_at_commas(left);
  if (inputs.size() != shapes.size()) {
    refuse("einsum", "'", written, "' has ", inputs.size(), " terms, for ", shapes.size(),
           " operands");
  }

  extents.fill(1);
  std::size_t unnamed = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::size_t named = named_axes(inputs[i]), rank = shapes[i].size();
    if (named > rank || (named < rank && named == inputs[i].size()))
      refuse("einsum", "the term '", inputs[i], "' does not fit shape ", shapes[i]);
    unnamed = std::max(unnamed, rank - named);
    inputs[i] = with_digits(inputs[i], rank - named);
    note_extents(*this, inputs[i], shapes[i]);
  }

  const std::string right =
      arrow == std::string::npos ? implied_output(left) : packed.substr(arrow + 2);
  if (named_axes(right) == right.size() && unnamed > 0)
    refuse("einsum", "the output of '", written, "' needs an ellipsis");
  output = with_digits(right, unnamed);
  for (const char label : output) {
    if (is_letter(label) && left.find(label) == std::string::npos)
      refuse("einsum", "the output's label '", label, "' is in no operand of '", written, "'");
    if (std::ranges::count(output, label) > 1)
      refuse("einsum", "the output of '", written, "' repeats the label '", label, "'");
  }
  if (output.size() > max_rank)
    refuse("einsum", "'", written, "' would give more than ", max_rank, " axes");
}

}  // namespace lazuli::graph
