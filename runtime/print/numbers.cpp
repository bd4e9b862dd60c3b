#include "runtime/print/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"

namespace lazuli::runtime::print {
namespace {

using graph::text;

constexpr int most_decimals = 8;
constexpr auto scientific = std::chars_format::scientific;

template <class... Arguments>
std::string characters(Arguments... arguments) {
  std::array<char, 64> buffer{};
  return {buffer.data(),
          std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...).ptr};
}

/// The nearest value of a floating type, as if it had no largest one.
double rounded_to(double value, DType dtype) {
  if (dtype == float64) return value;
  const int bits = dtype == float32 ? 24 : dtype == float16 ? 11 : 8;
  int exponent = 0;
  std::frexp(value, &exponent);
  const int last_place = std::max(exponent, dtype == float16 ? -13 : -125) - bits;
  return std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
}

/// The fewest digits that give a magnitude back, as in "1.25e+02".
std::string shortest(double magnitude, DType dtype) {
  if (dtype == float64) return characters(magnitude, scientific);
  if (dtype == float32) return characters(static_cast<float>(magnitude), scientific);
  for (int decimals = 0;; ++decimals) {
    std::string candidate = characters(magnitude, scientific, decimals);
    double read = 0;
    std::from_chars(candidate.data(), candidate.data() + candidate.size(), read);
    if (rounded_to(read, dtype) == magnitude) return candidate;
  }
}

/// A number cut at its point and its "e".
struct Digits {
  std::string whole, fraction;
  int exponent = 0;

  explicit Digits(const std::string& number) {
    const std::size_t e = std::min(number.find('e'), number.size());
    const std::size_t point = std::min(number.find('.'), e);
    whole = number.substr(0, point);
    if (point < e) fraction = number.substr(point + 1, e - point - 1);
    if (e < number.size()) exponent = std::stoi(number.substr(e + 1));
  }

  Digits& trim() {
    fraction.erase(fraction.find_last_not_of('0') + 1);
    return *this;
  }

  Digits& remove_exponent() {
    std::string all = whole + fraction;
    if (exponent < 0) all.insert(0, static_cast<std::size_t>(-exponent), '0');
    const auto point = static_cast<std::size_t>(std::max(exponent, 0)) + 1;
    all.resize(std::max(all.size(), point), '0');
    whole = all.substr(0, point);
    fraction = all.substr(point);
    exponent = 0;
    return *this;
  }
};

Digits element_digits(double magnitude, DType dtype, bool exponential) {
  Digits digits(shortest(magnitude, dtype));
  if (!exponential) digits.remove_exponent();
  if (digits.fraction.size() <= most_decimals) return digits;
  return Digits(characters(magnitude, exponential ? scientific : std::chars_format::fixed,
                           most_decimals))
      .trim();
}

/// Where whole numbers would start to show digits that the type does not hold.
double positional_limit(DType dtype, double for_float64) {
  return dtype == float64 ? for_float64 : dtype == float32 ? 1e6 : 1e3;
}

bool needs_exponent(std::span<const double> values, DType dtype) {
  double least = std::numeric_limits<double>::infinity(), most = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    least = std::min(least, std::abs(value));
    most = std::max(most, std::abs(value));
  }
  return most >= positional_limit(dtype, 1e8) || least < rounded_to(1e-4, dtype) ||
         rounded_to(most / least, dtype) > 1000;
}

std::string sign_of(double value, bool plus_sign) {
  if (std::signbit(value) && !std::isnan(value)) return "-";
  return plus_sign ? "+" : "";
}

std::string non_finite(double value, bool plus_sign) {
  return sign_of(value, plus_sign) + (std::isnan(value) ? "nan" : "inf");
}

std::string exponent_text(int exponent, std::size_t width) {
  const std::string digits = text(std::abs(exponent));
  return text(exponent < 0 ? "e-" : "e+", std::string(width - std::min(width, digits.size()), '0'),
              digits);
}

/// The room that the elements of one array share.
struct Field {
  bool exponential = false;
  std::size_t decimals = 0, exponent_digits = 2;
};

std::string element(double value, DType dtype, const Field& field, bool plus_sign) {
  if (!std::isfinite(value)) return non_finite(value, plus_sign);
  Digits digits = element_digits(std::abs(value), dtype, field.exponential);
  if (field.exponential && digits.fraction.size() < field.decimals) {
    digits = Digits(characters(std::abs(value), scientific, static_cast<int>(field.decimals)));
  }
  digits.fraction.resize(field.decimals, ' ');
  return text(sign_of(value, plus_sign), digits.whole, ".", digits.fraction,
              field.exponential ? exponent_text(digits.exponent, field.exponent_digits) : "");
}

std::string lone_real(double value, DType dtype, std::string_view after_whole, bool plus_sign) {
  if (!std::isfinite(value)) return non_finite(value, plus_sign);
  const double magnitude = std::abs(value);
  std::string number = shortest(magnitude, dtype);
  if (magnitude == 0 || (magnitude >= 1e-4 && magnitude < positional_limit(dtype, 1e16))) {
    const Digits digits = Digits(number).remove_exponent();
    number = digits.fraction.empty() ? text(digits.whole, after_whole)
                                     : text(digits.whole, ".", digits.fraction);
  }
  return sign_of(value, plus_sign) + number;
}

}  // namespace

std::vector<std::string> aligned_floats(std::span<const double> values, DType dtype,
                                        bool plus_sign) {
  Field field{.exponential = needs_exponent(values, dtype)};
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const Digits digits = element_digits(std::abs(value), dtype, field.exponential);
    field.decimals = std::max(field.decimals, digits.fraction.size());
    field.exponent_digits = std::max(field.exponent_digits, text(std::abs(digits.exponent)).size());
  }
  std::vector<std::string> words;
  std::size_t width = 0;
  for (const double value : values) {
    words.push_back(element(value, dtype, field, plus_sign));
    width = std::max(width, words.back().size());
  }
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
  return words;
}

std::string lone_number(std::complex<double> value, DType dtype) {
  if (!is_complex(dtype)) return lone_real(value.real(), dtype, ".0", false);
  const DType part = graph::real_type(dtype);
  if (value.real() == 0 && !std::signbit(value.real()))
    return lone_real(value.imag(), part, "", false) + "j";
  return text("(", lone_real(value.real(), part, "", false),
              lone_real(value.imag(), part, "", true), "j)");
}

}  // namespace lazuli::runtime::print
