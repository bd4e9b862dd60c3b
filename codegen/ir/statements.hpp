// C and CUDA as a tree of statements, and the one printer that turns it into text.
//
//   Block body;
//   const Expr first = body.let(int_type, "first", block_index * 256);
//   const Loop lanes = body.unrolled("l", 4);
//   lanes.body.when(first + lanes.index < count).assign(out[first + lanes.index], 0);
//
// Declaring a variable gives the `Expr` that names it, and other code can use it only by being
// handed that. So the parts of an emitter share no agreed names.
#pragma once

#include <concepts>
#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/base/text.hpp"

namespace lazuli::codegen {

using graph::text;

/// An expression or a type. Operators add the brackets that C needs, and drop `+ 0` and `* 1`.
class Expr {
 public:
  /// C's, from the tightest.
  enum class Precedence : std::uint8_t {
    postfix,
    prefix,
    product,
    sum,
    shift,
    comparison,
    bits,
    logic
  };

  /// Stands for no expression.
  Expr() = default;
  template <std::integral I>
  Expr(I number)
      : text_(std::same_as<I, bool> ? (number != 0 ? "true" : "false") : std::to_string(number)),
        precedence_(text_[0] == '-' ? Precedence::prefix : Precedence::postfix),
        number_(static_cast<std::int64_t>(number)) {}
  /// A name, or other text that binds as tightly as `precedence` says.
  explicit Expr(std::string_view code, Precedence precedence = Precedence::postfix)
      : text_(code), precedence_(precedence) {}

  bool empty() const { return text_.empty(); }
  bool is(std::int64_t number) const { return number_ == number; }
  const std::string& code() const { return text_; }
  /// In brackets, if it binds more loosely than `loosest`.
  std::string code(Precedence loosest) const;

  Expr operator[](const Expr& index) const;
  Expr member(std::string_view name) const;
  Expr call(const std::vector<Expr>& arguments) const;
  template <class... Arguments>
  Expr operator()(const Arguments&... arguments) const {
    return call({Expr(arguments)...});
  }
  /// With template arguments: `Expr("lz_load").of(4)` is `lz_load<4>`.
  template <class... Arguments>
  Expr of(const Arguments&... arguments) const {
    return Expr(text(text_, "<", list({Expr(arguments)...}), ">"));
  }

  /// With commas between.
  static std::string list(const std::vector<Expr>& items);

 private:
  std::string text_;
  Precedence precedence_ = Precedence::postfix;
  std::optional<std::int64_t> number_;
};
using Exprs = std::vector<Expr>;

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator%(const Expr& a, const Expr& b);
Expr operator>>(const Expr& a, const Expr& b);
Expr operator&(const Expr& a, const Expr& b);
Expr operator^(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
/// Drops an operand that is `true`.
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr equal(const Expr& a, const Expr& b);
Expr least(const Expr& a, const Expr& b);
Expr select(const Expr& condition, const Expr& a, const Expr& b);
Expr cast(const Expr& type, const Expr& value);
Expr address_of(const Expr& value);
/// `{a, b}`, or `T{a, b}` with a type.
Expr braces(const Exprs& items, const Expr& type = {});

/// The type `T*`, or `const T*`.
Expr pointer_to(const Expr& type, bool is_const = false);
inline Expr int_type() { return Expr("int"); }
inline Expr auto_type() { return Expr("auto"); }

/// A parameter, or a member of a struct.
struct Declaration {
  Expr type;
  std::string name;
};

class Block;
struct Loop {
  Expr index;
  Block& body;
};

/// Statements in order. The blocks inside it keep their addresses as it grows.
class Block {
 public:
  bool empty() const { return statements_.empty(); }
  /// Moves all of another block's statements to the end of this one.
  void splice(Block& other) { statements_.splice(statements_.end(), other.statements_); }

  // Declarations.
  Expr let(const Expr& type, std::string_view name, const Expr& value);
  Expr variable(const Expr& type, std::string_view name);
  Expr array(const Expr& type, std::string_view name, std::int64_t length, const Expr& values = {});
  Expr alias(std::string_view name, const Expr& type);
  Expr structure(std::string_view name, const std::vector<Declaration>& members);
  /// `const auto name = [](parameters) { body };`
  Expr lambda(std::string_view name, const std::vector<Declaration>& parameters, Block body);
  /// `head` is all that comes before the function's parameters.
  Block& function(std::string_view head, const std::vector<Declaration>& parameters);

  // Actions.
  void assign(const Expr& target, const Expr& value);
  void run(const Expr& call);
  void give(const Expr& result);  ///< `return`
  void comment(std::string_view words);

  // Control. Each gives the block inside.
  Block& scope(std::string_view head = "");
  /// Where the condition is `true`, this block itself.
  Block& when(const Expr& condition);
  Loop unrolled(std::string_view name, std::int64_t count);
  /// `hint` is a macro of the preludes that tells the compiler how to treat the loop.
  Loop loop(const Expr& type, std::string_view name, const Expr& begin, const Expr& end,
            const Expr& step = 1, std::string_view hint = "");

  std::string print(int depth = 0) const;

 private:
  struct Statement {
    std::string head;
    std::list<Block> body{};  ///< at most one
    std::string tail{};       ///< after the body's closing brace
  };
  Block& open(std::string head, std::string tail = "");
  void add(const std::string& line) { statements_.push_back({line}); }

  std::list<Statement> statements_;
};

}  // namespace lazuli::codegen
