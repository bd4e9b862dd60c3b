// The operators of `Array`.
#include "graph/ops/apply.hpp"

// GCC does not pass a header's visibility on to the friends that it declares.
#pragma GCC visibility push(default)
namespace lazuli {

using graph::apply;
using graph::apply_in_place;
using graph::arithmetic;
using graph::compare;
using graph::Op;

Array operator+(const Operand& a, const Operand& b) { return apply(Op::add, a, b); }
Array operator-(const Operand& a, const Operand& b) { return apply(Op::subtract, a, b); }
Array operator*(const Operand& a, const Operand& b) { return apply(Op::multiply, a, b); }
Array operator/(const Operand& a, const Operand& b) { return apply(Op::divide, a, b); }
Array operator%(const Operand& a, const Operand& b) { return apply(Op::remainder, a, b); }
Array operator&(const Operand& a, const Operand& b) { return apply(Op::bit_and, a, b); }
Array operator|(const Operand& a, const Operand& b) { return apply(Op::bit_or, a, b); }
Array operator^(const Operand& a, const Operand& b) { return apply(Op::bit_xor, a, b); }
Array operator<<(const Operand& a, const Operand& b) { return apply(Op::left_shift, a, b); }
Array operator>>(const Operand& a, const Operand& b) { return apply(Op::right_shift, a, b); }

Array operator+(Operand&& a, Operand&& b) {
  return arithmetic(Op::add, std::move(a), std::move(b));
}
Array operator-(Operand&& a, Operand&& b) {
  return arithmetic(Op::subtract, std::move(a), std::move(b));
}
Array operator*(Operand&& a, Operand&& b) {
  return arithmetic(Op::multiply, std::move(a), std::move(b));
}
Array operator/(Operand&& a, Operand&& b) {
  return arithmetic(Op::divide, std::move(a), std::move(b));
}

Array operator==(const Operand& a, const Operand& b) { return compare(Op::equal, a, b); }
Array operator!=(const Operand& a, const Operand& b) { return compare(Op::not_equal, a, b); }
Array operator<(const Operand& a, const Operand& b) { return compare(Op::less, a, b); }
Array operator<=(const Operand& a, const Operand& b) { return compare(Op::less_equal, a, b); }
Array operator>(const Operand& a, const Operand& b) { return compare(Op::greater, a, b); }
Array operator>=(const Operand& a, const Operand& b) { return compare(Op::greater_equal, a, b); }

Array operator&&(const Array& a, const Array& b) {
  return graph::apply_as(Op::bit_and, boolean, a, b);
}
Array operator||(const Array& a, const Array& b) {
  return graph::apply_as(Op::bit_or, boolean, a, b);
}

Array Array::operator-() const { return apply(Op::negative, *this); }
Array Array::operator!() const { return apply(Op::invert, graph::cast(*this, boolean)); }
Array Array::operator~() const { return apply(Op::invert, *this); }

Array& Array::operator+=(const Operand& other) & {
  return *this = apply_in_place(Op::add, *this, other);
}
Array& Array::operator-=(const Operand& other) & {
  return *this = apply_in_place(Op::subtract, *this, other);
}
Array& Array::operator*=(const Operand& other) & {
  return *this = apply_in_place(Op::multiply, *this, other);
}
Array& Array::operator/=(const Operand& other) & {
  return *this = apply_in_place(Op::divide, *this, other);
}
Array& Array::operator%=(const Operand& other) & {
  return *this = apply_in_place(Op::remainder, *this, other);
}
Array& Array::operator&=(const Operand& other) & {
  return *this = apply_in_place(Op::bit_and, *this, other);
}
Array& Array::operator|=(const Operand& other) & {
  return *this = apply_in_place(Op::bit_or, *this, other);
}
Array& Array::operator^=(const Operand& other) & {
  return *this = apply_in_place(Op::bit_xor, *this, other);
}
Array& Array::operator<<=(const Operand& other) & {
  return *this = apply_in_place(Op::left_shift, *this, other);
}
Array& Array::operator>>=(const Operand& other) & {
  return *this = apply_in_place(Op::right_shift, *this, other);
}

}  // namespace lazuli
#pragma GCC visibility pop
