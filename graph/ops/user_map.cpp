// `map`: the checks on a user's C function, and its node.
#include <algorithm>

#include "graph/ops/apply.hpp"
#include "graph/ops/checks.hpp"
#include "graph/ops/views.hpp"
#include "lazuli/function.hpp"

namespace lazuli {
namespace {

void check_identifier(std::string_view role, const std::string& word) {
  const auto is_letter = [](char c) {
    return c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const auto may_follow = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9'); };
  if (word.empty() || !is_letter(word[0]) || !std::ranges::all_of(word, may_follow))
    graph::refuse("map", role, " \"", word, "\" is not an identifier of C");
}

void check_source(const MapSource& source, std::size_t inputs) {
  check_identifier("the name", source.name);
  for (const std::string& parameter : source.parameters) {
    check_identifier("the parameter", parameter);
    if (std::ranges::count(source.parameters, parameter) > 1)
      graph::refuse("map", source.name, " has two parameters named ", parameter);
  }
  if (inputs == 0) graph::refuse("map", source.name, " needs an input, to give the result's shape");
  if (source.parameters.size() != inputs) {
    graph::refuse("map", source.name, " has ", source.parameters.size(), " parameters, but got ",
                  inputs, " inputs");
  }
  if (source.body.find('\0') != std::string::npos)
    graph::refuse("map", "the body of ", source.name, " holds a null character");
}

}  // namespace

Array map(const MapSource& source, const Arrays& inputs, DType result) {
  check_source(source, inputs.size());
  graph::check_dtype("map", result);
  graph::Frame frame{inputs[0].shape(), inputs[0].device()};
  Arrays operands;
  for (const Array& x : inputs) {
    frame.include("map", x);
    // C has no half types.
    operands.push_back(graph::cast(x, graph::widened(x.dtype())));
  }
  const graph::kind::UserMap call{graph::number_of({source.name, source.parameters, source.body})};
  return graph::cast(
      graph::make_node_of_all(call, graph::widened(result), frame.shape, frame.device, operands),
      result);
}

}  // namespace lazuli
