#include "graph/plan/index.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <tuple>

#include "graph/base/check.hpp"

namespace lazuli::graph {

using Form = IndexExpr::Form;

bool IndexExpr::operator<(const IndexExpr& other) const {
  const auto key = [](const IndexExpr& e) {
    return std::tie(e.form, e.subject, e.number, e.axis, e.rule, e.parts, e.position);
  };
  return key(*this) < key(other);
}

IndexTable::IndexTable() { intern({}); }

IndexId IndexTable::intern(const IndexExpr& expr) {
  const auto [entry, is_new] = ids_.try_emplace(expr, static_cast<IndexId>(exprs_.size()));
  if (is_new) {
    const bool is_sound = has_sound_operands(expr);
    exprs_.emplace_back(expr).is_sound = is_sound;
  }
  return entry->second;
}

IndexId IndexTable::derive(IndexExpr expr) {
  expr.variables = exprs_[expr.subject].variables;
  expr.reads_data = exprs_[expr.subject].reads_data;
  expr.has_start = exprs_[expr.subject].has_start;
  return intern(expr);
}

IndexId IndexTable::variable(int number, std::int64_t extent) {
  return intern({.form = Form::variable,
                 .subject = number,
                 .number = extent,
                 .variables = VariableSet{1} << number,
                 .high = extent - 1});
}

IndexId IndexTable::start(int entry, int axis, std::int64_t extent) {
  return intern(
      {.form = Form::start, .subject = entry, .axis = axis, .high = extent - 1, .has_start = true});
}

IndexExpr IndexTable::as_sum(IndexId id) const {
  return exprs_[id].form == Form::sum ? exprs_[id] : IndexExpr{.parts = {{id, 1}}};
}

bool IndexTable::rejoin(std::map<IndexId, std::int64_t>& factors, std::int64_t& constant) const {
  for (const auto& [id, factor] : factors) {
    if (exprs_[id].form != Form::modulo) continue;
    const auto quotient = ids_.find(
        {.form = Form::divide, .subject = exprs_[id].subject, .number = exprs_[id].number});
    if (quotient == ids_.end()) continue;
    const auto partner = factors.find(quotient->second);
    if (partner == factors.end() || partner->second != factor * exprs_[id].number) continue;

    const IndexExpr whole = as_sum(exprs_[id].subject);
    const std::int64_t scale = factor;
    const IndexId remainder = id;
    factors.erase(partner);
    factors.erase(remainder);
    constant += scale * whole.number;
    for (const auto& [part, inner] : whole.parts) factors[part] += scale * inner;
    return true;
  }
  return false;
}

IndexId IndexTable::sum(const IndexExpr::Parts& parts, std::int64_t constant) {
  std::map<IndexId, std::int64_t> factors;
  for (const auto& [id, factor] : parts) {
    const IndexExpr flat = as_sum(id);
    constant += factor * flat.number;
    for (const auto& [part, inner] : flat.parts) factors[part] += factor * inner;
  }
  while (rejoin(factors, constant)) {
  }

  IndexExpr expr{.number = constant, .low = constant, .high = constant};
  for (const auto& [id, factor] : factors) {
    if (factor == 0) continue;
    const IndexExpr& part = exprs_[id];
    expr.parts.emplace_back(id, factor);
    expr.variables |= part.variables;
    expr.reads_data |= part.reads_data;
    expr.has_start |= part.has_start;
    expr.low += factor * (factor > 0 ? part.low : part.high);
    expr.high += factor * (factor > 0 ? part.high : part.low);
  }
  const bool is_lone = constant == 0 && expr.parts.size() == 1 && expr.parts[0].second == 1;
  return is_lone ? expr.parts[0].first : intern(expr);
}

std::pair<IndexId, IndexId> IndexTable::split(IndexId index, std::int64_t divisor) {
  const IndexExpr flat = as_sum(index);
  if (flat.parts.empty()) return {sum({}, flat.number / divisor), sum({}, flat.number % divisor)};
  // Splits each factor that is within `slack` of a multiple of the divisor.
  const auto split_factors = [&](std::int64_t slack) {
    IndexExpr::Parts whole;
    IndexExpr::Parts rest;
    for (const auto& [id, factor] : flat.parts) {
      const std::int64_t times = (factor + (factor < 0 ? -slack : slack)) / divisor;
      const std::int64_t taken = std::abs(factor - times * divisor) <= slack ? times : 0;
      whole.emplace_back(id, taken);
      rest.emplace_back(id, factor - taken * divisor);
    }
    return std::pair(sum(whole), sum(rest, flat.number));
  };
  const auto exact = split_factors(0);
  const auto is_remainder = [&](IndexId id) {
    return !exprs_[id].has_start && is_always_within(id, divisor);
  };
  if (!is_remainder(exact.second)) {
    // A diagonal of a flattened matrix steps by one more or one less than a row.
    if (const auto skewed = split_factors(1); is_remainder(skewed.second)) return skewed;
  }
  return exprs_[exact.second].low < 0 ? std::pair(0, index) : exact;
}

IndexId IndexTable::divide(IndexId index, std::int64_t divisor) {
  if (divisor == 1) return index;
  const auto [whole, rest] = split(index, divisor);
  const IndexExpr left = exprs_[rest];
  if (left.high < divisor) return whole;
  if (left.form == Form::sum && left.parts.empty()) return sum({{whole, 1}}, left.number / divisor);
  const IndexId quotient = derive(
      {.form = Form::divide, .subject = rest, .number = divisor, .high = left.high / divisor});
  return sum({{whole, 1}, {quotient, 1}});
}

IndexId IndexTable::modulo(IndexId index, std::int64_t divisor) {
  if (divisor == 1) return 0;
  const IndexId rest = split(index, divisor).second;
  const IndexExpr left = exprs_[rest];
  if (left.high < divisor) return rest;
  if (left.form == Form::sum && left.parts.empty()) return sum({}, left.number % divisor);
  return derive({.form = Form::modulo, .subject = rest, .number = divisor, .high = divisor - 1});
}

IndexId IndexTable::bound(IndexId index, Border rule, std::int64_t extent) {
  if (extent == 1) return 0;
  const IndexExpr outer = exprs_[index];
  if (!outer.has_start && outer.low >= 0 && outer.high < extent) return index;
  if (rule == Border::rotate && !outer.has_start && outer.parts.size() == 1 &&
      outer.parts[0].second == 1 && outer.number >= 0) {
    const IndexExpr inner = exprs_[outer.parts[0].first];
    if (inner.form == Form::bound && inner.rule == rule && inner.number == extent) {
      const IndexExpr shifted = as_sum(inner.subject);
      const IndexId unshifted = sum(shifted.parts);
      if (shifted.number >= 0 && exprs_[unshifted].low >= 0 && exprs_[unshifted].high < extent)
        return bound(sum(shifted.parts, (shifted.number + outer.number) % extent), rule, extent);
    }
  }
  return derive(
      {.form = Form::bound, .subject = index, .number = extent, .rule = rule, .high = extent - 1});
}

IndexId IndexTable::loaded(TermId term, const Position& position, std::int64_t extent) {
  if (extent == 1) return 0;
  return intern({.form = Form::loaded,
                 .subject = term,
                 .number = extent,
                 .position = position,
                 .variables = variables(position),
                 .high = extent - 1,
                 .reads_data = true});
}

IndexId IndexTable::offset(const Position& position, const Shape& shape, int first, int last) {
  IndexExpr::Parts parts;
  std::int64_t stride = 1;
  for (int axis = last - 1; axis >= first; --axis) {
    parts.emplace_back(position[axis], stride);
    stride *= shape[axis];
  }
  return sum(parts);
}

VariableSet IndexTable::variables(const Position& position) const {
  VariableSet all = 0;
  for (const IndexId id : position) all |= exprs_[id].variables;
  return all;
}

bool IndexTable::reads_data(const Position& position) const {
  return std::any_of(position.begin(), position.end(),
                     [this](IndexId id) { return exprs_[id].reads_data; });
}

bool IndexTable::is_window(IndexId id, VariableSet taps) const {
  const IndexExpr& expr = exprs_[id];
  if (expr.form == Form::bound) return is_window(expr.subject, taps);
  IndexExpr::Parts moving = expr.parts;
  std::erase_if(moving, [this](const auto& part) { return exprs_[part.first].variables == 0; });
  if (moving.size() == 1) return is_window(moving[0].first, taps);
  const auto steps_by_one = [this](const auto& part) {
    return exprs_[part.first].form == Form::variable && std::abs(part.second) == 1;
  };
  return moving.size() == 2 && std::ranges::all_of(moving, steps_by_one) &&
         std::has_single_bit(expr.variables & taps);
}

bool IndexTable::is_one_to_one(const Position& position, const Shape& shape) {
  IndexExpr flat = as_sum(offset(position, shape));
  std::sort(flat.parts.begin(), flat.parts.end(),
            [](const auto& a, const auto& b) { return a.second < b.second; });
  std::int64_t stride = 1;
  VariableSet seen = 0;
  for (const auto& [id, factor] : flat.parts) {
    if (exprs_[id].form != Form::variable || factor != stride) return false;
    stride *= exprs_[id].number;
    seen |= exprs_[id].variables;
  }
  return flat.number == 0 && stride == element_count(shape) && seen == variables(position);
}

bool IndexTable::is_always_within(IndexId id, std::int64_t extent) const {
  const IndexExpr& expr = exprs_[id];
  return expr.low >= 0 && expr.high < extent && expr.is_sound;
}

bool IndexTable::has_sound_operands(const IndexExpr& expr) const {
  if (expr.form == Form::divide || expr.form == Form::modulo)
    return is_always_within(expr.subject, INT64_MAX);
  if (expr.form == Form::bound && expr.rule == Border::rotate)
    return is_always_within(expr.subject, 2 * expr.number);
  if (expr.form == Form::bound && expr.rule >= Border::reflect_once)
    return is_always_within(expr.subject, 2 * expr.number - 1);
  return std::ranges::all_of(
      expr.parts, [this](const auto& part) { return is_always_within(part.first, INT64_MAX); });
}

std::string IndexTable::to_string(IndexId id) const {
  const IndexExpr& expr = exprs_[id];
  const auto operand = [this](IndexId inner) {
    const Form form = exprs_[inner].form;
    const bool is_infix = form == Form::sum || form == Form::divide || form == Form::modulo;
    return is_infix ? text('(', to_string(inner), ')') : to_string(inner);
  };
  switch (expr.form) {
    case Form::sum: {
      std::string sum = expr.number != 0 || expr.parts.empty() ? text(expr.number) : "";
      for (const auto& [part, factor] : expr.parts)
        sum +=
            text(sum.empty() ? "" : " + ", factor == 1 ? "" : text(factor, " * "), operand(part));
      return sum;
    }
    case Form::variable:
      return text('i', expr.subject);
    case Form::start:
      return expr.subject == none ? "lag" : text("start(", expr.subject, ", ", expr.axis, ')');
    case Form::divide:
      return text(operand(expr.subject), " / ", expr.number);
    case Form::modulo:
      return text(operand(expr.subject), " % ", expr.number);
    case Form::bound:
      return text(name_of(expr.rule), '(', to_string(expr.subject), ')');
    case Form::loaded:
      return text('%', expr.subject);
  }
  LAZULI_UNREACHABLE();
}

std::string IndexTable::to_string(const Position& position, int rank) const {
  std::string list;
  for (int axis = 0; axis < rank; ++axis)
    list += text(axis == 0 ? "" : ", ", to_string(position[axis]));
  return text('[', list, ']');
}

}  // namespace lazuli::graph
