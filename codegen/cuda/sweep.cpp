#include "codegen/cuda/sweep.hpp"

#include <algorithm>
#include <utility>

#include "codegen/expression.hpp"

namespace lazuli::codegen::cuda {
namespace {

std::string coordinate_name(std::int64_t row) { return row == 0 ? "o" : "r"; }

std::string both(const std::string& a, const std::string& b) {
  return a.empty() || b.empty() ? a + b : text(a, " && ", b);
}

std::string as_condition(const std::string& test) {
  return test.empty() ? "" : text("if (", test, ") ");
}

}  // namespace

bool SweepPrinter::is_invariant(ValueId id) const {
  const Value& value = kernel_[id];
  return value.row == 0 && !(value.has_outer && (sweep_->row == 0 || sweep_->lanes_are_outer));
}

/// Later sweeps have other groups, but a row's own values keep their lanes.
std::string SweepPrinter::element_of(ValueId id) const {
  return sweep_->lanes_are_outer && kernel_[id].row == 0 ? "[l]" : "[e]";
}

bool SweepPrinter::is_uniform(ValueId id) const {
  return sweep_->layout.width > 1 && analysis_->lanes(id) == Lanes::uniform;
}

bool SweepPrinter::is_vector(ValueId address) const {
  return sweep_->layout.width > 1 && analysis_->lanes(address) == Lanes::consecutive;
}

std::string SweepPrinter::block_of(ValueId draw, const std::string& index) {
  const Value& value = kernel_[draw];
  const std::string block = text("(lz_u64)", index, " / ", 16 / itemsize(value.type));
  std::string words = value.port != none ? text("((const lz_block*)", printer_.pointer(value.port),
                                                ")[", block, "]")
                                         : text("lz_philox(", printer_.seed(draw), ", ",
                                                printer_.first_block(draw), " + ", block, ")");
  if (value.as<graph::RandomOp>() == graph::RandomOp::words) return words;
  return text(
      value.as<graph::RandomOp>() == graph::RandomOp::normal32 ? "lz_normal32(" : "lz_normal64(",
      words, ")");
}

std::string SweepPrinter::define(ValueId id, const std::vector<std::string>& operands, Lines& lines,
                                 const std::string& name) {
  const std::string value = kernel_[id].code == Code::draw
                                ? text("lz_drawn<", printer_.type(id), ">(",
                                       block_of(id, operands[0]), ", ", operands[0], ")")
                                : printer_.expression(id, operands);
  lines.add("const ", printer_.type(id), " ", name, " = ", value, ";");
  return name;
}

std::string SweepPrinter::invariant(ValueId id) {
  const Value& value = kernel_[id];
  if (value.code == Code::coordinate) return "o";
  if (value.code == Code::slot) return "slot";
  if (value.code == Code::scalar) return printer_.expression(id, {});
  if (const auto found = known.find(id); found != known.end()) return found->second;
  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(invariant(operand));
  return known[id] = define(id, operands, out_, printer_.name(id));
}

/// The value in the group's first lane.
std::string SweepPrinter::in_group(ValueId id) {
  const Value& value = kernel_[id];
  if (is_invariant(id)) return invariant(id);
  if (const auto found = sweep_->given.find(id); found != sweep_->given.end()) return found->second;
  if (value.code == Code::coordinate) return coordinate_name(value.row);
  if (const auto found = loop_.in_group.find(id); found != loop_.in_group.end())
    return found->second;
  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(in_group(operand));
  return loop_.in_group[id] = define(id, operands, loop_.group, printer_.name(id) + "_first");
}

std::string SweepPrinter::coordinate_in_lane() {
  std::string first = coordinate_name(sweep_->lanes_are_outer ? 0 : sweep_->row);
  if (sweep_->layout.width == 1) return first;
  return sweep_->is_ragged ? text("lz_least(", first, " + l, ", sweep_->end, " - 1)")
                           : text("(", first, " + l)");
}

std::string SweepPrinter::in_lane(ValueId id) {
  const Value& value = kernel_[id];
  const bool is_given = sweep_->layout.width == 1 && sweep_->given.contains(id);
  if (is_given || is_invariant(id) || is_uniform(id)) return in_group(id);
  if (const auto found = known.find(id); found != known.end()) return found->second;
  if (const auto found = loop_.in_lane.find(id); found != loop_.in_lane.end()) return found->second;
  if (value.code == Code::coordinate) {
    return sweep_->layout.width == 1 ? coordinate_name(value.row) : coordinate_in_lane();
  }
  if (is_vector(id) && !sweep_->is_ragged) return text("(", in_group(id), " + l)");
  std::vector<std::string> operands;
  for (const ValueId operand : value.operands) operands.push_back(in_lane(operand));
  return loop_.in_lane[id] = define(id, operands, loop_.lane, printer_.name(id));
}

std::string SweepPrinter::validity(bool of_lane) const {
  if (sweep_->end.empty()) return {};
  return text(of_lane && sweep_->is_ragged ? "at + l < " : "at < ", sweep_->end);
}

std::string SweepPrinter::lanes_left() {
  return sweep_->is_ragged ? text(sweep_->end, " - ", coordinate_name(sweep_->row))
                           : text(sweep_->layout.width);
}

void SweepPrinter::close_loop() {
  const Layout& layout = sweep_->layout;
  if (!loop_.group.empty() || !loop_.lane.empty()) {
    out_.add("LZ_UNROLLED(u, ", layout.groups, ") {");
    out_.append(sweep_->preamble);
    if (sweep_->row != none) {
      const std::string last = layout.width == 1 || sweep_->lanes_are_outer
                                   ? sweep_->end + " - 1"
                                   : text("(", sweep_->end, " - 1) & -", layout.width);
      out_.add("const ", printer_.index_type(), " at = ", sweep_->position, ", ",
               coordinate_name(sweep_->row), " = ",
               sweep_->end.empty() ? "at" : text("lz_least(at, ", last, ")"), ";");
    }
    out_.append(loop_.group);
    if (layout.width == 1) {
      out_.add("[[maybe_unused]] const int l = 0, e = u;");
      out_.append(loop_.lane);
    } else if (!loop_.lane.empty()) {
      out_.add(loop_.if_valid, "LZ_UNROLLED(l, ", layout.width, ") {");
      out_.add("const int e = u * ", layout.width, " + l;");
      out_.append(loop_.lane);
      out_.add("}");
    }
    out_.add("}");
  }
  loop_ = {};
}

/// A gather through indices of this sweep must wait for them.
bool SweepPrinter::can_load_early(ValueId id) const {
  const Value& value = kernel_[id];
  if (is_uniform(id) ||
      !(value.code == Code::load || (value.code == Code::draw && is_vector(value.operands[0]))))
    return false;
  const std::vector<ValueId> parts = kernel_.cone(
      value.operands, [this](ValueId part) { return is_invariant(part) || is_uniform(part); });
  return std::all_of(parts.begin(), parts.end(),
                     [this](ValueId part) { return kernel_[part].is_index(); });
}

void SweepPrinter::load_early(const std::vector<ValueId>& cone) {
  const int width = sweep_->layout.width;
  for (const ValueId id : cone) {
    if (!can_load_early(id)) continue;
    const Value& value = kernel_[id];
    const ValueId address = value.operands[0];
    const bool is_whole = is_vector(address) && analysis_->is_aligned(address);
    const auto per_block = static_cast<int>(16 / itemsize(value.type));
    if (value.code == Code::draw &&
        (!is_whole || width > per_block || (value.port != none && width < per_block)))
      continue;

    const std::string array = text(printer_.name(id), "_", ++arrays_);
    const std::string target = text("<", width, ">(", array, " + u * ", width, ", ");
    out_.add(printer_.type(id), " ", array, "[", sweep_->layout.size(), "];");
    if (!is_vector(address)) {
      const std::string element = printer_.expression(id, std::array{in_lane(address)});
      loop_.lane.add(array, "[e] = ", element, ";");
    } else if (const std::string first = in_group(address); value.code == Code::draw) {
      loop_.group.add("lz_draw", target, block_of(id, first), ", ", first, ");");
    } else if (is_whole && kernel_.ports[value.port].is_aligned && !sweep_->is_ragged) {
      loop_.group.add("lz_load", target, printer_.pointer(value.port), " + ", first, ");");
    } else {
      const std::size_t item = itemsize(value.type);
      const bool shifts = item < 4 && item * static_cast<std::size_t>(width) >= 4 &&
                          !(is_whole && kernel_.ports[value.port].is_aligned);
      loop_.group.add(shifts ? "lz_load_shifted" : "lz_load_any", target,
                      printer_.pointer(value.port), " + ", first, ", ", lanes_left(), ");");
    }
    known[id] = array + element_of(id);
  }
  close_loop();
}

Sink SweepPrinter::collect(const Sweep& sweep, ValueId id, const std::string& array) {
  out_.add(printer_.type(id), " ", array, "[", sweep.layout.size(), "];");
  return {{id}, [array](const Element& element) {
            return text(array, "[e] = ", element.values[0], ";");
          }};
}

void SweepPrinter::compute(const std::vector<Sink>& sinks, const std::vector<ValueId>& roots) {
  for (const ValueId id : roots) in_lane(id);
  std::vector<ValueId> computed;
  for (const auto& entry : loop_.in_lane) computed.push_back(entry.first);
  Names kept;
  for (const ValueId id : computed) {
    if (kernel_[id].is_index() || !readers_.is_read_later(id, computed, roots)) continue;
    const std::string array = text(printer_.name(id), "_", ++arrays_);
    out_.add(printer_.type(id), " ", array, "[", sweep_->layout.size(), "];");
    loop_.lane.add(array, "[e] = ", loop_.in_lane[id], ";");
    kept[id] = array + element_of(id);
  }

  // Where nothing is wanted of elements past the end, one test serves a whole group. The one
  // ragged group then takes a second copy of the loop.
  const int width = sweep_->layout.width;
  std::string if_valid = as_condition(validity(true));
  const auto wants_only_valid = [](const Sink& sink) { return sink.wants_only_valid; };
  if (width > 1 && kept.empty() && std::all_of(sinks.begin(), sinks.end(), wants_only_valid)) {
    if (!sweep_->is_ragged) {
      loop_.if_valid = std::exchange(if_valid, "");
    } else if (width >= 8) {
      loop_.if_valid =
          text("LZ_UNROLLED(is_whole, 2) if (is_whole ? at + ", width, " <= ", sweep_->end,
               " : at < ", sweep_->end, " && at + ", width, " > ", sweep_->end, ") ");
      if_valid = as_condition("is_whole || " + validity(true));
    }
  }
  for (const Sink& sink : sinks) {
    Element element{{}, sweep_->row == none ? "" : coordinate_in_lane(), if_valid};
    for (const ValueId id : sink.values) element.values.push_back(in_lane(id));
    loop_.lane.add(sink.statement(element));
  }
  known.merge(kept);
  close_loop();
}

void SweepPrinter::store(const Store& store, const std::string& array) {
  const int width = sweep_->layout.width;
  const std::string pointer = printer_.pointer(store.port);
  if (!is_vector(store.address)) {
    const std::string address = in_lane(store.address);
    loop_.lane.add(as_condition(both(sweep_->guard, validity(true))), "lz_store<1>(", pointer,
                   " + ", address, ", ", array, " + e);");
    return;
  }
  const std::string first = in_group(store.address);
  const bool is_whole = analysis_->is_aligned(store.address) &&
                        kernel_.ports[store.port].is_aligned && !sweep_->is_ragged;
  loop_.group.add(as_condition(both(sweep_->guard, validity(false))),
                  is_whole ? "lz_store<" : "lz_store_any<", width, ">(", pointer, " + ", first,
                  ", ", array, " + u * ", width, is_whole ? "" : ", " + lanes_left(), ");");
}

void SweepPrinter::run(const Sweep& sweep, std::vector<Sink> sinks,
                       const std::vector<Store>& stores) {
  sweep_ = &sweep;
  const int width = sweep.layout.width;
  analysis_.emplace(kernel_, sweep.lanes_are_outer
                                 ? LaneGroup{0, width, 1, kernel_.outer % width != 0}
                                 : sweep.lanes.value_or(LaneGroup{sweep.row, width}));
  std::vector<std::string> results;
  for (const Store& result : stores) {
    results.push_back(text("result_", ++arrays_));
    sinks.push_back(collect(sweep, result.value, results.back()));
  }
  std::vector<ValueId> roots;
  for (const Sink& sink : sinks) roots.insert(roots.end(), sink.values.begin(), sink.values.end());

  load_early(
      kernel_.cone(roots, [this](ValueId id) { return known.contains(id) || is_invariant(id); }));
  compute(sinks, roots);
  for (std::size_t i = 0; i < stores.size(); ++i) store(stores[i], results[i]);
  close_loop();
}

}  // namespace lazuli::codegen::cuda
