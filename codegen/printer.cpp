#include "codegen/printer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "codegen/expression.hpp"
#include "codegen/placeholders.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen {
namespace {

using From = Argument::From;

std::string_view stem_of(const Value& value) {
  constexpr std::array<std::string_view, 6> reductions = {"sum", "prod",   "min",
                                                          "max", "argmin", "argmax"};
  switch (value.code) {
    case Code::scalar:
      return "scalar";
    case Code::load:
      return "load";
    case Code::draw:
      return "draw";
    case Code::map:
      return graph::info(value.as<graph::Op>()).name;
    case Code::reduce:
      return reductions.at(value.op);
    case Code::vector:
      return "vector";
    case Code::dot:
      return "dot";
    case Code::scan:
      return "scan";
    case Code::fft:
      return "fft";
    case Code::bin:
      return "bin";
    default:
      return "index";
  }
}

std::string_view rule_name(graph::Border rule) {
  switch (rule) {
    case graph::Border::rotate:
      return "rotate";
    case graph::Border::wrap:
      return "wrap";
    case graph::Border::reflect:
      return "reflect";
    case graph::Border::symmetric:
      return "mirror";
    default:
      return "clamp";
  }
}

/// The multiplier `m` for which `n / divisor` is the high half of `n * m`, shifted right by
/// `shift`, for every `n` that is not negative.
std::int64_t reciprocal(std::int64_t divisor, int bits, int shift) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::int64_t>((Wide{1} << (bits + shift)) / static_cast<Wide>(divisor) + 1);
}

}  // namespace

const std::string& Printer::name(ValueId id) {
  const auto [entry, is_new] = names_.try_emplace(id);
  if (is_new) entry->second = text(stem_of(kernel_[id]), "_", names_.size());
  return entry->second;
}

std::string Printer::type(ValueId id) const {
  if (kernel_[id].code == Code::vector)
    return text("lz_vector<", type_name(kernel_[id].type), ", ", kernel_[id].number, ">");
  return kernel_[id].is_index() ? index_type() : std::string(type_name(kernel_[id].type));
}

std::string Printer::index_type() const { return kernel_.index_type == int32 ? "int" : "lz_i64"; }

std::string Printer::helper(std::string_view stem) const {
  return specialised(text("lz_index_", stem, "_$i"), kernel_.index_type);
}

std::string Printer::field(const std::string& type, const std::string& name,
                           const std::vector<Argument>& words) {
  if (std::none_of(fields_.begin(), fields_.end(),
                   [&](const Field& other) { return other.name == name; })) {
    fields_.push_back({type, name});
    words_.insert(words_.end(), words.begin(), words.end());
  }
  return "a." + name;
}

std::string Printer::extent(const std::string& name, const Argument& argument) {
  return field(index_type(), name, {argument});
}

std::string Printer::begin(std::int64_t row) {
  return kernel_.is_batched(row) ? extent("begin", {From::batch_begin, kernel_.batching.member})
                                 : "0";
}

std::string Printer::end(std::int64_t row) {
  if (kernel_.is_batched(row)) return extent("end", {From::batch_end, kernel_.batching.member});
  if (row == 0) return extent("count", kernel_.outer);
  const std::vector<std::int64_t> rows = kernel_.rows();
  return extent(text("length_", std::find(rows.begin(), rows.end(), row) - rows.begin()), row);
}

std::string Printer::earlier_slots(std::int64_t slots) {
  return kernel_.batching.loop == graph::BatchLoop::row
             ? " + " + extent("earlier_slots", {From::turn, slots})
             : "";
}

std::string Printer::pointer(int port) {
  if (const auto copy = copies_.find(port); copy != copies_.end()) return copy->second;
  const Port& memory = kernel_.ports[port];
  const bool is_written = std::any_of(kernel_.stores.begin(), kernel_.stores.end(),
                                      [&](const Store& store) { return store.port == port; });
  const auto [entry, is_new] =
      pointers_.try_emplace(port, text(is_written ? "out_" : "in_", pointers_.size()));
  const Argument address = memory.buffer == none
                               ? Argument{From::work_area, static_cast<std::int64_t>(memory.offset)}
                               : Argument{From::buffer, 0, memory.buffer};
  return field(text(is_written ? "" : "const ", type_name(memory.type), "*"), entry->second,
               {address});
}

std::string Printer::draw_word(ValueId draw, std::string_view role, int word) {
  return field("lz_u64", text(name(draw), "_", role), {{From::values, word, kernel_[draw].entry}});
}

std::string Printer::scalar(ValueId id) {
  const Value& value = kernel_[id];
  std::vector<Argument> words;
  for (int word = 0; word < (value.type == complex128 ? 2 : 1); ++word) {
    words.push_back(value.entry == none ? Argument{.number = value.values[word]}
                                        : Argument{From::values, word, value.entry});
  }
  return field(type(id), name(id), words);
}

std::string Printer::sum(ValueId id, std::span<const std::string> operands) {
  const Value& value = kernel_[id];
  std::string total;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const std::int64_t factor = value.factors[i];
    total += factor == -1 ? (i == 0 ? "-" : " - ") : (i == 0 ? "" : " + ");
    total += operands[i];
    if (factor != 1 && factor != -1) total += " * " + extent(text(name(id), "_stride_", i), factor);
  }
  if (value.offset.is_zero()) return total.empty() ? "0" : total;
  return text(total, total.empty() ? "" : " + ",
              extent(name(id) + "_offset", {.from = From::offset, .offset = value.offset}));
}

// A quotient and its remainder share their arguments, so that the compiler divides once.
std::string Printer::quotient(ValueId id, const std::string& dividend) {
  const Value& value = kernel_[id];
  const std::string stem =
      divisors_.try_emplace({value.operands[0], value.number}, name(id)).first->second;
  const auto divisor = [&] { return extent(stem + "_divisor", value.number); };
  if (dialect_ == Dialect::c)
    return text(dividend, value.code == Code::divide ? " / " : " % ", divisor());

  const int shift =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value.number - 1))) - 1;
  const std::string multiplier = extent(
      stem + "_reciprocal", reciprocal(value.number, kernel_.index_type == int32 ? 32 : 64, shift));
  const std::string whole = text("lz_quotient(", dividend, ", ", multiplier, ", ",
                                 field("int", stem + "_shift", {{.number = shift}}), ")");
  return value.code == Code::divide ? whole : text(dividend, " - ", whole, " * ", divisor());
}

std::string Printer::expression(ValueId id, std::span<const std::string> operands) {
  const Value& value = kernel_[id];
  const auto limit = [&] { return extent(name(id) + "_extent", value.number); };
  switch (value.code) {
    case Code::sum:
      return sum(id, operands);
    case Code::divide:
    case Code::modulo:
      return quotient(id, operands[0]);
    case Code::bound:
      return text(helper(rule_name(value.as<graph::Border>())), "(", operands[0], ", ", limit(),
                  ")");
    case Code::to_index: {
      const std::string_view kind =
          graph::is_signed(kernel_[value.operands[0]].type) ? "signed" : "unsigned";
      return text("(", index_type(), ")lz_index_of_", kind, "(", operands[0], ", ", limit(), ")");
    }
    case Code::scalar:
      return scalar(id);
    case Code::vector: {
      const auto most = static_cast<std::int64_t>(
          kernel_.ports[value.port].is_aligned ? 16 / itemsize(value.type) : 1);
      return text("lz_fetch_vector<", value.number, ", ", std::gcd(value.number, most), ">(",
                  pointer(value.port), " + ", operands[0], ")");
    }
    case Code::dot:
      return text("lz_dot(", operands[0], ", ", operands[1], ")");
    case Code::load:
      if (dialect_ == Dialect::cuda && is_complex(value.type) &&
          kernel_.ports[value.port].is_aligned)
        return text("lz_fetch(", pointer(value.port), " + ", operands[0], ")");
      return text(pointer(value.port), "[", operands[0], "]");
    default:
      break;
  }
  std::vector<TypedName> typed;
  for (std::size_t i = 0; i < operands.size(); ++i)
    typed.push_back({operands[i], kernel_[value.operands[i]].type});
  return codegen::expression(value.as<graph::Op>(), value.type, typed);
}

GeneratedKernel Printer::finish(const Lines& body) const {
  Lines lines;
  lines.add("typedef struct lz_arguments {");
  for (const Field& member : fields_) lines.add("LZ_WORD ", member.type, " ", member.name, ";");
  lines.add("} lz_arguments;");
  lines.add();
  lines.append(body);
  const std::string kernel = lines.indented();
  GeneratedKernel generated;
  generated.source.text = prelude_for(kernel, dialect_) + kernel;
  generated.arguments = words_;
  return generated;
}

}  // namespace lazuli::codegen
