#include "codegen/print/value_printer.hpp"

#include <algorithm>
#include <bit>

#include "codegen/print/expression.hpp"
#include "codegen/print/placeholders.hpp"
#include "codegen/print/user_code.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen {
namespace {

using From = Argument::From;

/// The multiplier `m` for which `n / divisor` is the high half of `n * m`, shifted right by
/// `shift`, for every `n` that is not negative.
std::int64_t reciprocal(std::int64_t divisor, int bits, int shift) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<std::int64_t>((Wide{1} << (bits + shift)) / static_cast<Wide>(divisor) + 1);
}

}  // namespace

Expr type_of(DType dtype) { return Expr(type_name(dtype)); }

const std::string& ValuePrinter::name(ValueId id) {
  const auto [entry, is_new] = names_.try_emplace(id);
  if (is_new) entry->second = new_name(name_of(kernel_[id]));
  return entry->second;
}

Expr ValuePrinter::type(ValueId id) const {
  const Value& value = kernel_[id];
  return value.is_index() ? index_type() : type_of(value.type);
}

Expr ValuePrinter::index_type() const {
  return kernel_.index_type == int32 ? int_type() : type_of(int64);
}

Expr ValuePrinter::argument(const Expr& type, const std::string& name,
                            const std::vector<Argument>& words) {
  if (std::ranges::count(members_, name, &Declaration::name) == 0) {
    members_.push_back({Expr("LZ_WORD " + type.code()), name});
    words_.insert(words_.end(), words.begin(), words.end());
  }
  return Expr(arguments().name).member(name);
}

Expr ValuePrinter::extent(const std::string& name, const Argument& argument) {
  return this->argument(index_type(), name, {argument});
}

Expr ValuePrinter::begin(AxisId axis) {
  if (!kernel_.is_batched(axis)) return 0;
  return extent("begin", {From::batch_begin, kernel_.batching.member});
}

Expr ValuePrinter::end(AxisId axis) {
  if (kernel_.is_batched(axis)) return extent("end", {From::batch_end, kernel_.batching.member});
  return extent(kernel_.axes[axis].name + "_extent", kernel_.extent(axis));
}

Expr ValuePrinter::earlier_parts(AxisId row) {
  if (!kernel_.is_batched(row)) return 0;
  const Split& split = kernel_.axes[kernel_.parts_of(row)].split;
  return extent("earlier_parts", {From::turn, split.parts_in_period()});
}

Expr ValuePrinter::pointer(int which) {
  const Pointer& memory = kernel_.pointers[which];
  const bool is_written = std::ranges::count(kernel_.stores, which, &Store::pointer) != 0;
  const auto [entry, is_new] =
      pointers_.try_emplace(which, text(is_written ? "out_" : "in_", pointers_.size()));
  const Argument address = memory.buffer == none
                               ? Argument{From::work_area, static_cast<std::int64_t>(memory.offset)}
                               : Argument{From::buffer, 0, memory.buffer};
  const Expr start =
      argument(pointer_to(type_of(memory.type), !is_written), entry->second, {address});
  return stack_offsets_.contains(which) ? start + stack_offsets_[which] : start;
}

Loop ValuePrinter::open_turns(Block& out, int step) {
  turns_ = argument(type_of(int64), "turns", {{From::values, 1, graph::turn_entry}});
  Loop loop = out.loop(type_of(int64), "turn", 0, turns_, step);
  turn_ = loop.index;
  return loop;
}

void ValuePrinter::stack_by_turn(int which, bool is_reversed) {
  const Expr count =
      extent(text("stack_", stack_offsets_.size(), "_stride"), kernel_.pointers[which].count);
  stack_offsets_[which] = (is_reversed ? turns_ - 1 - turn_ : turn_) * count;
}

Expr ValuePrinter::draw_word(ValueId draw, std::string_view role, int word) {
  return argument(type_of(uint64), text(name(draw), "_", role),
                  {{From::values, word, kernel_[draw].as<Draw>().entry}});
}

Expr ValuePrinter::scalar(ValueId id) {
  const auto& [entry, values] = kernel_[id].as<Scalar>();
  if (entry == graph::turn_entry && !turn_.empty()) return turn_;
  std::vector<Argument> words;
  for (int word = 0; word < (kernel_[id].type == complex128 ? 2 : 1); ++word) {
    words.push_back(entry == none ? Argument{.number = values[word]}
                                  : Argument{From::values, word, entry});
  }
  return argument(type(id), name(id), words);
}

Expr ValuePrinter::affine(ValueId id, const Exprs& operands) {
  const auto& [factors, offset] = kernel_[id].as<Affine>();
  Expr total = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (factors[i] == 1 || factors[i] == -1) {
      total = factors[i] == 1 ? total + operands[i] : total - operands[i];
    } else {
      total = total + operands[i] * extent(text(name(id), "_stride_", i), factors[i]);
    }
  }
  if (offset.is_zero()) return total;
  return total + extent(name(id) + "_offset", {.from = From::offset, .offset = offset});
}

// A quotient and its remainder share their arguments, so that the compiler divides once. A GPU has
// no instruction that divides, so there the host works out a reciprocal.
Expr ValuePrinter::division(ValueId id, const Expr& dividend) {
  const Division how = kernel_[id].as<Division>();
  const std::string stem =
      divisors_.try_emplace({kernel_[id].operands[0], how.divisor}, name(id)).first->second;
  const auto divisor = [&] { return extent(stem + "_divisor", how.divisor); };
  if (dialect_ == Dialect::c)
    return how.gives_remainder ? dividend % divisor() : dividend / divisor();

  const int shift =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(how.divisor - 1))) - 1;
  const Expr multiplier = extent(
      stem + "_reciprocal", reciprocal(how.divisor, kernel_.index_type == int32 ? 32 : 64, shift));
  // A coordinate within a tile is an `int`, even where indices have 64 bits.
  const Expr wide = kernel_.index_type == int32 ? dividend : cast(index_type(), dividend);
  const Expr quotient = Expr("lz_quotient")(
      wide, multiplier, argument(int_type(), stem + "_shift", {{.number = shift}}));
  return how.gives_remainder ? dividend - quotient * divisor() : quotient;
}

Expr ValuePrinter::load(ValueId id, const Expr& address) {
  const Value& value = kernel_[id];
  const Expr memory = pointer(value.pointer());
  const bool is_aligned = kernel_.pointers[value.pointer()].is_aligned;
  // A complex number is aligned only as its parts, so the compiler would load them apart.
  const bool is_pair = dialect_ == Dialect::cuda && is_complex(value.type) && is_aligned;
  return is_pair ? Expr("lz_fetch")(memory + address) : memory[address];
}

// The symbol has a number, so it can be no other function's.
Expr ValuePrinter::call(ValueId id, const Exprs& operands) {
  const Value& value = kernel_[id];
  const std::int64_t code = value.as<Call>().code;
  std::vector<DType> types{value.type};
  for (const ValueId operand : value.operands) types.push_back(kernel_[operand].type);
  const auto [entry, is_new] = user_symbols_.try_emplace({code, types});
  if (is_new) {
    const graph::UserCode& source = graph::user_code(code);
    entry->second = text("lz_user_", user_symbols_.size(), "_", source.name);
    if (user_code_.empty()) user_code_ = user_code_preamble(dialect_);
    user_code_ += define_user_code(source, entry->second, std::span(types).subspan(1), value.type);
  }
  return Expr(entry->second).call(operands);
}

Expr ValuePrinter::bounded(Border rule, const Expr& index, const Expr& extent) const {
  const std::string helper = text("lz_index_", graph::name_of(rule), "_$i");
  return Expr(specialised(helper, kernel_.index_type))(index, extent);
}

Expr ValuePrinter::expression(ValueId id, const Exprs& operands) {
  const Value& value = kernel_[id];
  const auto operand_type = [&](std::size_t i) { return kernel_[value.operands[i]].type; };
  const auto emitter_prints_it = []() -> Expr { LAZULI_UNREACHABLE(); };
  return match(
      value.what, [&](const Affine&) { return affine(id, operands); },
      [&](const Division&) { return division(id, operands[0]); },
      [&](const Bound& bound) {
        return bounded(bound.rule, operands[0], extent(name(id) + "_extent", bound.extent));
      },
      [&](const DataIndex& index) {
        const DType given = kernel_[value.operands[0]].type;
        const bool is_narrow = itemsize(given) <= 4 && kernel_.index_type == int32;
        const Expr helper(
            graph::text("lz_index_of_", graph::is_signed(given) ? "i" : "u", is_narrow ? 32 : 64));
        return cast(index_type(), helper(operands[0], extent(name(id) + "_extent", index.extent)));
      },
      [&](const Masked&) { return select(operands[1], operands[0], -1); },
      [&](const Scalar&) { return scalar(id); },
      [&](const Literal& number) { return literal(number.value, value.type); },
      [&](const Load&) { return load(id, operands[0]); },
      [&](const Map& map) {
        std::vector<Typed> typed;
        for (std::size_t i = 0; i < operands.size(); ++i)
          typed.push_back({operands[i], operand_type(i)});
        return codegen::expression(map.op, value.type, typed);
      },
      [&](const Call&) { return call(id, operands); },
      [&](const Coordinate&) { return emitter_prints_it(); },
      [&](const Neighbour&) { return emitter_prints_it(); },
      [&](const Draw&) { return emitter_prints_it(); },
      [&](const Reduce&) { return emitter_prints_it(); },
      [&](const Scan&) { return emitter_prints_it(); },
      [&](const Field&) { return emitter_prints_it(); },
      [&](const Transform&) { return emitter_prints_it(); },
      [&](const Elimination&) { return emitter_prints_it(); },
      [&](const History&) { return emitter_prints_it(); },
      [&](const Lag&) { return emitter_prints_it(); },
      [&](const Sorting&) { return emitter_prints_it(); },
      [&](const Bin&) { return emitter_prints_it(); });
}

GeneratedKernel ValuePrinter::finish(const Block& functions) const {
  Block declarations;
  declarations.structure(arguments().type.code(), members_);
  const std::string kernel = text(user_code_, declarations.print(), "\n", functions.print());
  GeneratedKernel generated;
  generated.source.text = prelude_for(kernel, dialect_) + kernel;
  generated.arguments = words_;
  return generated;
}

}  // namespace lazuli::codegen
