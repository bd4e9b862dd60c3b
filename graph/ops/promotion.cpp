#include "graph/ops/promotion.hpp"

#include <algorithm>
#include <utility>

#include "graph/base/text.hpp"

namespace lazuli::graph {
namespace {

enum class Category : std::uint8_t { boolean, integer, real, complex };

constexpr Category category(DType t) {
  if (t == boolean) return Category::boolean;
  if (is_integer(t)) return Category::integer;
  return is_float(t) ? Category::real : Category::complex;
}

/// The narrowest type that holds every value of an unsigned type, and has a sign.
constexpr DType with_sign(DType t) {
  if (t == uint8) return int16;
  if (t == uint16) return int32;
  return t == uint32 ? int64 : float64;
}

std::string number_text(const Scalar& value) {
  if (is_signed(value.dtype())) return text(static_cast<std::int64_t>(value.bits()));
  if (is_unsigned(value.dtype())) return text(value.bits());
  return text("(", value.value().real(), ", ", value.value().imag(), ")");
}

}  // namespace

DType promote(DType a, DType b) {
  if (a > b) std::swap(a, b);
  if (a == b || a == boolean) return b;
  if (is_integer(b)) return is_signed(a) == is_signed(b) ? b : std::max(a, with_sign(b));
  if (a == int8 || a == uint8) return b;
  const DType part = std::max(widened(inexact_type(real_type(a))), real_type(b));
  return is_float(b) ? part : complex_type(part);
}

DType promote_weak(DType array, DType scalar) {
  if (category(scalar) <= category(array)) return array;
  if (is_integer(scalar)) return int64;
  return is_float(array) ? complex_type(array) : scalar;
}

DType result_type(const Operand& a, const Operand& b) {
  if (a.is_array() && b.is_array()) return promote(type_of(a.array()), type_of(b.array()));
  if (a.is_array()) return promote_weak(type_of(a.array()), b.scalar().dtype());
  if (b.is_array()) return promote_weak(type_of(b.array()), a.scalar().dtype());
  const DType low = std::min(a.scalar().dtype(), b.scalar().dtype());
  const DType high = std::max(a.scalar().dtype(), b.scalar().dtype());
  if (is_inexact(low)) return promote(low, high);
  if (!is_integer(high)) return high;
  return fits(a.scalar(), int64) && fits(b.scalar(), int64) ? int64 : uint64;
}

bool fits(const Scalar& value, DType dtype) {
  if (!is_integer(dtype) || !is_integer(value.dtype())) return true;
  const bool is_negative = value.value().real() < 0;
  if (is_negative && is_unsigned(dtype)) return false;
  const std::size_t digits = 8 * itemsize(dtype) - (is_signed(dtype) ? 1 : 0);
  return digits == 64 || (is_negative ? ~value.bits() : value.bits()) >> digits == 0;
}

Array constant(const Scalar& value, DType dtype, Device device) {
  return scalar(element_bytes(value, dtype), dtype, device);
}

Array checked_constant(std::string_view operation, const Scalar& value, DType dtype,
                       Device device) {
  if (!fits(value, dtype)) {
    refuse(operation, "the integer ", number_text(value), " does not fit in ", dtype);
  }
  if (category(value.dtype()) == Category::complex && dtype != boolean &&
      category(dtype) != Category::complex) {
    refuse(operation, "the complex number ", number_text(value), " does not fit in ", dtype);
  }
  return constant(value, dtype, device);
}

Array cast(const Array& x, DType dtype) {
  return type_of(x) == dtype ? x : map(Op::cast, dtype, shape_of(x), {&x});
}

Array converted(std::string_view operation, const Operand& x, DType dtype, Device device) {
  return x.is_array() ? cast(x.array(), dtype)
                      : checked_constant(operation, x.scalar(), dtype, device);
}

}  // namespace lazuli::graph
