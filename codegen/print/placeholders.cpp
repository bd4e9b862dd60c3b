#include "codegen/print/placeholders.hpp"

#include "codegen/print/expression.hpp"
#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"

namespace lazuli::codegen {
namespace {

void fill_floating(std::string& text, DType dtype) {
  const DType real = graph::real_type(dtype);
  replace_all(text, "$real", type_name(real));
  replace_all(text, "$complex", type_name(graph::complex_type(dtype)));
  replace_all(text, "$f", real == float64 ? "" : "f");
}

void fill_integer(std::string& text, DType dtype) {
  const std::size_t bits = 8 * itemsize(dtype);
  const bool is_signed = graph::is_signed(dtype);
  const std::string max = graph::text(UINT64_MAX >> (64 - bits + (is_signed ? 1 : 0)),
                                      is_signed ? "" : "U", bits == 64 ? "LL" : "");
  replace_all(text, "$int", type_name(dtype));
  replace_all(text, "$wrap", type_name(bits == 64 ? uint64 : uint32));
  replace_all(text, "$bits", graph::text(bits));
  replace_all(text, "$min", is_signed ? graph::text("(-", max, " - 1)") : "0");
  replace_all(text, "$max", max);
  const std::string suffix = graph::text(is_signed ? 'i' : 'u', bits);
  for (const std::string_view placeholder : {"$i", "$s", "$u"}) {
    replace_all(text, placeholder, suffix);
  }
}

}  // namespace

void replace_all(std::string& text, std::string_view placeholder, std::string_view value) {
  for (std::size_t at = text.find(placeholder); at != std::string::npos;
       at = text.find(placeholder, at + value.size())) {
    text.replace(at, placeholder.size(), value);
  }
}

std::string specialised(std::string_view text, DType dtype) {
  std::string result(text);
  if (graph::is_inexact(dtype)) fill_floating(result, dtype);
  if (graph::is_integer(dtype)) fill_integer(result, dtype);
  return result;
}

}  // namespace lazuli::codegen
