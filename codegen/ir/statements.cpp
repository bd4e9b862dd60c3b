#include "codegen/ir/statements.hpp"

#include <utility>

namespace lazuli::codegen {
namespace {

using Precedence = Expr::Precedence;

Expr infix(const Expr& a, std::string_view sign, const Expr& b, Precedence level) {
  const auto tighter = static_cast<Precedence>(static_cast<int>(level) - 1);
  // Past a sum, several of C's levels count as one here, so neither side may share it.
  const Precedence left = level <= Precedence::sum ? level : tighter;
  return Expr(text(a.code(left), " ", sign, " ", b.code(tighter)), level);
}

Expr prefixed(std::string_view sign, const Expr& a) {
  return Expr(text(sign, a.code(Precedence::postfix)), Precedence::prefix);
}

std::string parameter_list(const std::vector<Declaration>& parameters) {
  Exprs each;
  for (const auto& [type, name] : parameters) each.emplace_back(text(type.code(), " ", name));
  return text("(", Expr::list(each), ")");
}

}  // namespace

std::string Expr::code(Precedence loosest) const {
  return precedence_ > loosest ? text("(", text_, ")") : text_;
}

Expr Expr::operator[](const Expr& index) const {
  return Expr(text(code(Precedence::postfix), "[", index.code(), "]"));
}

Expr Expr::member(std::string_view name) const {
  return Expr(text(code(Precedence::postfix), ".", name));
}

Expr Expr::call(const Exprs& arguments) const {
  return Expr(text(code(Precedence::postfix), "(", list(arguments), ")"));
}

std::string Expr::list(const Exprs& items) {
  std::string all;
  for (const Expr& item : items) all += text(all.empty() ? "" : ", ", item.code());
  return all;
}

Expr operator+(const Expr& a, const Expr& b) {
  if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  return infix(a, "+", b, Precedence::sum);
}

Expr operator-(const Expr& a, const Expr& b) {
  if (a.is(0) || b.is(0)) return b.is(0) ? a : -b;
  return infix(a, "-", b, Precedence::sum);
}

Expr operator*(const Expr& a, const Expr& b) {
  if (a.is(0) || b.is(1)) return a;
  return a.is(1) || b.is(0) ? b : infix(a, "*", b, Precedence::product);
}

Expr operator/(const Expr& a, const Expr& b) {
  return b.is(1) ? a : infix(a, "/", b, Precedence::product);
}

Expr operator%(const Expr& a, const Expr& b) {
  return b.is(1) ? Expr(0) : infix(a, "%", b, Precedence::product);
}

Expr operator&&(const Expr& a, const Expr& b) {
  if (a.is(true) || b.is(true)) return a.is(true) ? b : a;
  return infix(a, "&&", b, Precedence::logic);
}

Expr operator||(const Expr& a, const Expr& b) { return infix(a, "||", b, Precedence::logic); }
Expr operator>>(const Expr& a, const Expr& b) { return infix(a, ">>", b, Precedence::shift); }
Expr operator&(const Expr& a, const Expr& b) { return infix(a, "&", b, Precedence::bits); }
Expr operator^(const Expr& a, const Expr& b) { return infix(a, "^", b, Precedence::bits); }
Expr operator<(const Expr& a, const Expr& b) { return infix(a, "<", b, Precedence::comparison); }
Expr operator<=(const Expr& a, const Expr& b) { return infix(a, "<=", b, Precedence::comparison); }
Expr equal(const Expr& a, const Expr& b) { return infix(a, "==", b, Precedence::comparison); }
Expr operator-(const Expr& a) { return prefixed("-", a); }
Expr address_of(const Expr& value) { return prefixed("&", value); }
Expr cast(const Expr& type, const Expr& value) {
  return prefixed(text("(", type.code(), ")"), value);
}
Expr least(const Expr& a, const Expr& b) { return Expr("lz_least")(a, b); }

Expr select(const Expr& condition, const Expr& a, const Expr& b) {
  return Expr(text("(", condition.code(), " ? ", a.code(), " : ", b.code(), ")"));
}

Expr braces(const Exprs& items, const Expr& type) {
  return Expr(text(type.code(), "{", Expr::list(items), "}"));
}

Expr pointer_to(const Expr& type, bool is_const) {
  return Expr(text(is_const ? "const " : "", type.code(), "*"));
}

Block& Block::open(std::string head, std::string tail) {
  statements_.push_back({std::move(head), std::list<Block>(1), std::move(tail)});
  return statements_.back().body.front();
}

Expr Block::let(const Expr& type, std::string_view name, const Expr& value) {
  const bool is_pointer = type.code().ends_with('*');
  add(text(is_pointer ? "" : "const ", type.code(), is_pointer ? " const " : " ", name, " = ",
           value.code(), ";"));
  return Expr(name);
}

Expr Block::variable(const Expr& type, std::string_view name) {
  add(text(type.code(), " ", name, ";"));
  return Expr(name);
}

Expr Block::array(const Expr& type, std::string_view name, std::int64_t length,
                  const Expr& values) {
  add(text(type.code(), " ", name, "[", length, "]", values.empty() ? "" : " = ", values.code(),
           ";"));
  return Expr(name);
}

Expr Block::alias(std::string_view name, const Expr& type) {
  add(text("using ", name, " = ", type.code(), ";"));
  return Expr(name);
}

Expr Block::structure(std::string_view name, const std::vector<Declaration>& members) {
  Block& body = open(text("typedef struct ", name), text(" ", name, ";"));
  for (const Declaration& member : members) body.variable(member.type, member.name);
  return Expr(name);
}

Expr Block::lambda(std::string_view name, const std::vector<Declaration>& parameters, Block body) {
  open(text("const auto ", name, " = []", parameter_list(parameters)), ";").splice(body);
  return Expr(name);
}

Block& Block::function(std::string_view head, const std::vector<Declaration>& parameters) {
  if (!empty()) add("");
  return open(text(head, parameter_list(parameters)));
}

void Block::assign(const Expr& target, const Expr& value) {
  add(text(target.code(), " = ", value.code(), ";"));
}

void Block::run(const Expr& call) { add(call.code() + ";"); }

void Block::give(const Expr& result) { add(text("return ", result.code(), ";")); }

void Block::comment(std::string_view words) { add(text("// ", words)); }

Block& Block::scope(std::string_view head) { return open(std::string(head)); }

Block& Block::when(const Expr& condition) {
  return condition.is(true) ? *this : open(text("if (", condition.code(), ")"));
}

Loop Block::unrolled(std::string_view name, std::int64_t count) {
  return {Expr(name), open(text("LZ_UNROLLED(", name, ", ", count, ")"))};
}

Loop Block::loop(const Expr& type, std::string_view name, const Expr& begin, const Expr& end,
                 const Expr& step, std::string_view hint) {
  const Expr index(name);
  return {index, open(text(hint, hint.empty() ? "" : " ", "for (", type.code(), " ", name, " = ",
                           begin.code(), "; ", (index < end).code(), "; ", name,
                           " += ", step.code(), ")"))};
}

std::string Block::print(int depth) const {
  const std::string margin(2 * static_cast<std::size_t>(depth), ' ');
  std::string out;
  for (const auto& [head, body, tail] : statements_) {
    if (body.empty()) {
      out += text(head.empty() ? "" : margin, head, "\n");
    } else {
      out += text(margin, head, head.empty() ? "{\n" : " {\n", body.front().print(depth + 1),
                  margin, "}", tail, "\n");
    }
  }
  return out;
}

}  // namespace lazuli::codegen
