#include "codegen/cpu/chunk.hpp"

#include <algorithm>

#include "codegen/expression.hpp"
#include "codegen/traffic.hpp"

namespace lazuli::codegen::cpu {
namespace {

/// With fewer lanes, a call costs more than loading them one by one.
constexpr std::int64_t fewest_fetched = 32;

std::string_view function_of(const Value& value) {
  return value.code == Code::map ? array_function(value.as<graph::Op>(), value.type)
                                 : std::string_view();
}

}  // namespace

ChunkPrinter::ChunkPrinter(const Kernel& kernel, Printer& printer, Lines& out,
                           std::int64_t lane_row, int capacity, Names known)
    : kernel_(kernel),
      printer_(printer),
      out_(out),
      readers_(kernel),
      lane_row_(lane_row),
      capacity_(capacity),
      known_(std::move(known)) {}

bool ChunkPrinter::varies(ValueId id) {
  if (const auto found = varies_.find(id); found != varies_.end()) return found->second;
  const Value& value = kernel_[id];
  bool result = lane_row_ != none && value.varies(lane_row_);
  if (value.code == Code::divide && kernel_[value.operands[0]].code == Code::coordinate) {
    result = false;
  } else if (result && value.code != Code::coordinate && !value.is_phase()) {
    result = std::any_of(value.operands.begin(), value.operands.end(),
                         [this](ValueId operand) { return varies(operand); });
  }
  return varies_[id] = result;
}

bool ChunkPrinter::is_call(ValueId id) const {
  return kernel_[id].code == Code::draw || !function_of(kernel_[id]).empty();
}

/// Whether an index is the lanes' coordinate, or its last digit.
bool ChunkPrinter::is_lane_digit(ValueId id) {
  const Value& value = kernel_[id];
  const ValueId whole = value.code == Code::modulo ? value.operands[0] : id;
  return kernel_[whole].code == Code::coordinate && varies(id);
}

/// An index without what all the lanes add to it.
ValueId ChunkPrinter::moving_part(ValueId index) {
  const Value& value = kernel_[index];
  const auto moves = [this](ValueId operand) { return varies(operand); };
  if (value.code != Code::sum || std::ranges::count_if(value.operands, moves) != 1) return index;
  const auto part = std::ranges::find_if(value.operands, moves);
  return value.factors[part - value.operands.begin()] == 1 ? moving_part(*part) : index;
}

/// For a load whose lanes walk along a rolled or padded row in memory, the `bound`; else `none`.
ValueId ChunkPrinter::extension_of(ValueId id) {
  if (kernel_[id].code != Code::load) return none;
  const ValueId part = moving_part(kernel_[id].operands[0]);
  const Value& bound = kernel_[part];
  if (bound.code != Code::bound || !is_lane_digit(moving_part(bound.operands[0]))) return none;
  return std::min(longest_run(kernel_, lane_row_), bound.number) >= fewest_fetched ? part : none;
}

/// An index in the first lane, with 0 for a `bound` that moves with the lanes.
std::string ChunkPrinter::at_origin(ValueId index) {
  const Value& value = kernel_[index];
  if (!varies(index) || value.code == Code::coordinate) return invariant(index);
  if (value.code == Code::bound) return "0";
  if (value.code == Code::modulo) {
    invariant(index);
    return printer_.name(index);
  }
  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(at_origin(operand));
  return text("(", printer_.expression(index, operands), ")");
}

void ChunkPrinter::fetch(ValueId load, ValueId bound) {
  const Value& value = kernel_[load];
  const std::string name = printer_.name(load);
  const std::string row = at_origin(value.operands[0]);
  const std::string first = at_origin(kernel_[bound].operands[0]);
  const std::string pointer = printer_.pointer(value.port);
  const std::string extent = printer_.extent(name + "_extent", kernel_[bound].number);
  out_.add(printer_.type(load), " ", name, "_spare[", capacity_, "];");
  out_.add("const ", printer_.type(load), "* const ", name, " = host->fetch(", kernel_[bound].op,
           ", ", itemsize(value.type), ", ", name, "_spare, ", pointer, " + ", row, ", ", extent,
           ", ", first, ", n);");
  known_[load] = name + "[l]";
}

void ChunkPrinter::call(ValueId id, const std::string& out, const std::vector<std::string>& arrays,
                        std::string_view count) {
  const Value& value = kernel_[id];
  if (value.code == Code::draw) {
    out_.add("host->draw(", value.op, ", ", itemsize(value.type), ", ", out, ", ", arrays[0], ", ",
             count, ", ", printer_.seed(id), ", ", printer_.first_block(id), ", ",
             value.port == none ? "0" : printer_.pointer(value.port), ");");
    return;
  }
  const auto position =
      std::find(array_functions.begin(), array_functions.end(), function_of(value)) -
      array_functions.begin();
  out_.add("host->map_", type_name(value.type), "(", position, ", ", out, ", ", arrays[0], ", ",
           arrays.size() > 1 ? arrays[1] : "0", ", ", count, ");");
}

/// The value in the first lane, computed ahead of the loops.
std::string ChunkPrinter::invariant(ValueId id) {
  const Value& value = kernel_[id];
  if (value.code == Code::coordinate) return value.row == 0 ? "o" : "r";
  if (value.code == Code::slot) return "slot";
  if (value.code == Code::scalar) return printer_.expression(id, {});
  if (const auto found = known_.find(id); found != known_.end()) return found->second;

  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(invariant(operand));
  const std::string name = printer_.name(id);
  if (is_call(id)) {
    for (std::size_t i = 0; i < operands.size(); ++i)
      operands[i] = text("&(", printer_.type(value.operands[i]), "){", operands[i], "}");
    out_.add(printer_.type(id), " ", name, ";");
    call(id, "&" + name, operands, "1");
  } else {
    out_.add("const ", printer_.type(id), " ", name, " = ", printer_.expression(id, operands), ";");
  }
  return known_[id] = varies(id) ? text("(", name, " + l)") : name;
}

std::string ChunkPrinter::in_lane(ValueId id, Names& local, Lines& body) {
  const Value& value = kernel_[id];
  const bool is_last_digit = value.code == Code::modulo && is_lane_digit(id);
  if (!varies(id) || is_last_digit || known_.contains(id)) return invariant(id);
  if (value.code == Code::coordinate) return text("(", invariant(id), " + l)");
  if (const auto found = local.find(id); found != local.end()) return found->second;

  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(in_lane(operand, local, body));
  body.add("const ", printer_.type(id), " ", printer_.name(id), " = ",
           printer_.expression(id, operands), ";");
  return local[id] = printer_.name(id);
}

void ChunkPrinter::loop(const std::vector<Sink>& sinks) {
  Names local;
  Lines body;
  Lines effects;
  std::vector<ValueId> roots;
  for (const Sink& sink : sinks) {
    std::vector<std::string> names;
    for (const ValueId id : sink.values) names.push_back(in_lane(id, local, body));
    effects.add(sink.statement(names));
    roots.insert(roots.end(), sink.values.begin(), sink.values.end());
  }
  std::vector<ValueId> computed;
  for (const auto& entry : local) computed.push_back(entry.first);
  for (const ValueId id : computed) {
    if (kernel_[id].code != Code::map || !readers_.is_read_later(id, computed, roots)) continue;
    out_.add(printer_.type(id), " kept_", local[id], "[", capacity_, "];");
    known_[id] = text("kept_", local[id], "[l]");
    body.add(known_[id], " = ", local[id], ";");
  }
  out_.add(lane_row_ == none ? "{" : "LZ_INDEPENDENT for (lz_i64 l = 0; l < n; ++l) {");
  out_.append(body);
  out_.append(effects);
  out_.add("}");
}

std::string ChunkPrinter::array_of(ValueId id, const std::string& name) {
  out_.add(printer_.type(id), " ", name, "[", capacity_, "];");
  loop({{{id}, [&](const auto& names) { return text(name, "[l] = ", names[0], ";"); }}});
  return name;
}

void ChunkPrinter::run(const std::vector<Sink>& sinks, const Scan& scan) {
  std::vector<ValueId> roots;
  for (const Sink& sink : sinks) roots.insert(roots.end(), sink.values.begin(), sink.values.end());
  for (const ValueId id : kernel_.cone(
           roots, [this](ValueId other) { return known_.contains(other) || !varies(other); })) {
    const Value& value = kernel_[id];
    if (const ValueId bound = extension_of(id); bound != none) fetch(id, bound);
    if (value.code != Code::scan && !is_call(id)) continue;
    const std::string name = printer_.name(id);
    if (value.code == Code::scan) {
      out_.add(scan(id, array_of(value.operands[0], name)));
    } else {
      std::vector<std::string> arrays;
      for (const ValueId operand : value.operands)
        arrays.push_back(array_of(operand, text(name, "_of_", arrays.size())));
      out_.add(printer_.type(id), " ", name, "[", capacity_, "];");
      call(id, name, arrays, "n");
    }
    known_[id] = name + "[l]";
  }
  loop(sinks);
}

}  // namespace lazuli::codegen::cpu
