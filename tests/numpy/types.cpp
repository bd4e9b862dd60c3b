// Promotion, weak scalars and casts.
#include "graph/ops/promotion.hpp"
#include "tests/numpy/common.hpp"

namespace lazuli::test {
namespace {

// NumPy leaves a float that is out of an integer's range undefined, and may round twice on the way
// to a half type, so those casts are defined here in exact arithmetic.
constexpr std::string_view casting = R"(
from fractions import Fraction
def to_integer(v, to):
    low, high = np.iinfo(to).min, np.iinfo(to).max
    return 0 if v != v else low if v <= low else high if v >= high else int(v)
def to_half(v, to):
    if v == 0 or not np.isfinite(float(v)):
        return v
    target = ml_dtypes.finfo(to)
    unit = Fraction(2) ** (max(int(np.frexp(float(v))[1]) - 1, target.minexp) - target.nmant)
    size = abs(round(Fraction(v) / unit) * unit)
    return np.copysign(np.inf if size > float(target.max) else float(size), float(v))
def cast(x, to):
    to = np.dtype(to)
    x = x.astype(np.float32) if x.dtype == bfloat16 else x
    if to.kind in 'iu' and x.dtype.kind in 'fc':
        return np.array([to_integer(v, to) for v in x.real.tolist()], to)
    if to in (np.float16, bfloat16):
        return np.array([to_half(v, to) for v in x.real.tolist()], float).astype(to)
    return x.astype(to)
def near_ties(dtype):
    whole = [(1 << top) + (1 << (top - digits)) + nudge
             for top in (12, 30, 62) for digits in (8, 11) for nudge in (-1, 0, 1)]
    parts = [tie * (1 + nudge) for tie in (1 + 2**-8, 1 + 2**-11, 2**-25, 65520, 2**31, 2**63)
             for nudge in (-2**-40, 0, 2**-40)]
    values = np.array(whole if np.dtype(dtype).kind in 'iu' else parts + [127.9, 255.9])
    return np.concatenate([special(dtype)[:200], values.astype(dtype), (-values).astype(dtype)])
)";

TEST_CASE("every pair of types promotes as in NumPy") {
  Oracle numpy;
  // bfloat16 stands where float16 does, and the two together give float32.
  numpy.run(R"(
def promoted(*names):
    if set(names) == {'float16', 'bfloat16'}:
        return 'float32'
    result = np.result_type(*(name.replace('bfloat', 'float') for name in names)).name
    return 'bfloat16' if result == 'float16' and 'bfloat16' in names else result
)");
  for (const DType a : all_types) {
    for (const DType b : all_types) {
      CAPTURE(a, b);
      const std::string expected = numpy.text(text("promoted('", a, "', '", b, "')"));
      CHECK(text((ones({}, a) * ones({}, b)).dtype()) == expected);
      CHECK(text(where(ones({}), ones({}, a), ones({}, b)).dtype()) == expected);
      CHECK(text(stack({ones({}, a), ones({}, b)}).dtype()) == expected);
      if (a == bfloat16 || b == bfloat16 || is_complex(a) || is_complex(b)) continue;
      const std::string operands = text("np.ones(1, '", a, "'), np.ones(1, '", b, "')).dtype");
      CHECK(text((ones({}, a) / ones({}, b)).dtype()) == numpy.text("np.divide(" + operands));
      CHECK(text(hypot(ones({}, a), ones({}, b)).dtype()) ==
            numpy.text("natively(np.hypot, " + operands));
    }
  }
  CHECK(stack({ones({}, int8), ones({}, uint8), ones({}, float16)}).dtype() == float16);
}

TEST_CASE("numbers are weak") {
  Oracle numpy;
  const std::vector<std::pair<Scalar, std::string_view>> numbers = {
      {true, "True"}, {2, "2"}, {2ULL, "2"}, {2.0, "2.0"}, {std::complex<double>(0, 2), "2j"}};
  for (const DType dtype : all_types) {
    if (dtype == bfloat16) continue;
    for (const auto& [number, python] : numbers) {
      const std::string product = text("(np.ones(1, '", dtype, "') * ", python, ").dtype");
      CAPTURE(product);
      CHECK(text((ones({}, dtype) * number).dtype()) == numpy.text(product));
      CHECK(text((number * ones({}, dtype)).dtype()) == numpy.text(product));
    }
  }
  CHECK((ones({}, bfloat16) * 2.0).dtype() == bfloat16);
  CHECK((ones({}, bfloat16) * std::complex<double>(0, 1)).dtype() == complex64);
}

TEST_CASE("where no array is floating, a number's own precision decides") {
  CHECK((arange(3) * 0.5F).dtype() == float32);
  CHECK((arange(3) * 0.5).dtype() == float64);
  CHECK((arange(3) / 2.0F).dtype() == float32);
  CHECK((arange(3) * std::complex<float>(0, 1)).dtype() == complex64);
  CHECK(where(arange(3), 1.0F, 0).dtype() == float32);
  CHECK(where(arange(3), 1.0F, 0.0).dtype() == float64);
  CHECK(where(arange(3), 1, 0).dtype() == int64);
}

TEST_CASE("an integer that does not fit is refused, except where it is only compared") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "special('uint8')");
  CHECK_THROWS_SAYING(x + 256, ArgumentError, "add: the integer 256 does not fit in uint8");
  CHECK_THROWS_SAYING(-1 * x, ArgumentError, "multiply: the integer -1 does not fit in uint8");
  CHECK_THROWS_SAYING(arange(2) + UINT64_MAX, ArgumentError, "18446744073709551615");
  CHECK_NOTHROW(x.astype(int8) + -128);
  for (const int n : {-1, 255, 256}) {
    numpy.expect(x < n, text("x < ", n));
    numpy.expect(n <= x, text(n, " <= x"));
    numpy.expect(x == n, text("x == ", n));
    numpy.expect(x != n, text("x != ", n));
  }
  numpy.expect(x / 1000, "x / 1000");
  numpy.expect(clip(x, -5, 300), "np.clip(x, -5, 300)");
  numpy.expect(clip(x, -5, 7), "np.clip(x, -5, 7)");
  numpy.check();
}

TEST_CASE("integers compare exactly with integers of any type, and with a float") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array s = numpy.input("s", "special('int64')[:, None]");
  const Array u = numpy.input("u", "np.append(special('uint64'), np.uint64(2**63 - 1))");
  numpy.expect(s == u, "s == u");
  numpy.expect(s != u, "s != u");
  numpy.expect(s < u, "s < u");
  numpy.expect(s >= u, "s >= u");
  numpy.expect(u <= s, "u <= s");
  numpy.expect(u > s, "u > s");
  numpy.check();
  CHECK(equal(array({16777216, 16777217}) > 16777216.0F, {0, 1}));
}

TEST_CASE("casts between all types saturate, and round once") {
  ON_EACH_BACKEND();
  Oracle numpy;
  numpy.run(casting);
  for (const DType from : cases(all_types, {int64, float16, float64, complex64})) {
    CAPTURE(from);
    const Array x = numpy.input("x", text("near_ties('", from, "')"));
    for (const DType to : all_types) numpy.expect(x.astype(to), text("cast(x, '", to, "')"));
    numpy.check();
  }
}

TEST_CASE("every half value survives the trip through float32") {
  ON_EACH_BACKEND();
  Oracle numpy;
  for (const DType half : {float16, bfloat16}) {
    const Array x = numpy.input("x", text("np.arange(65536).astype('uint16').view('", half, "')"));
    const Array between = numpy.input("between", "x.astype('float32') * np.float32(1.0007)");
    numpy.expect(x.astype(float32), "x.astype('float32')");
    numpy.expect(between.astype(half), "between.astype(x.dtype)");
  }
  numpy.check();
}

TEST_CASE("a number converts on the host as it would in a kernel") {
  Oracle numpy;
  numpy.run(casting);
  const auto check_all = [&numpy]<class T>(DType from, T /*type*/) {
    const std::vector<T> values = numpy.input("x", text("near_ties('", from, "')")).to_vector<T>();
    for (const DType to : all_types) {
      std::vector<std::uint8_t> bytes;
      for (const T value : values) {
        const graph::ElementBytes element = graph::element_bytes(value, to);
        for (std::size_t i = 0; i < itemsize(to); ++i) bytes.push_back(std::uint8_t(element[i]));
      }
      numpy.expect(array(bytes).view(to), text("cast(x, '", to, "')"));
    }
    numpy.check();
  };
  check_all(int64, std::int64_t{});
  check_all(uint64, std::uint64_t{});
  check_all(float64, double{});
}

TEST_CASE("half types round after every op") {
  ON_EACH_BACKEND();
  CHECK(equal(array({2048.0F}).astype(float16) + 1 + 1, {2048}));
  CHECK(equal(array({256.0F}).astype(bfloat16) + 1 + 1, {256}));
}

TEST_CASE("compound assignment keeps the type and the shape") {
  ON_EACH_BACKEND();
  Oracle numpy;
  Array x = numpy.input("x", "sample((3, 5), 'int16')");
  Array f = numpy.input("f", "sample((3, 5), 'float32')");
  const Array y = numpy.input("y", "sample(5, 'int64')");
  x += y;
  x *= 300;
  x -= y;
  x %= 1000;
  x <<= 3;
  x ^= y;
  x |= 16;
  x &= ~5;
  x >>= 1;
  f /= y;
  numpy.run("x += y; x *= 300; x -= y; x %= 1000; x <<= 3; x ^= y; x |= 16; x &= ~5; x >>= 1");
  numpy.run("f /= y");
  CHECK_THROWS_SAYING(x /= 2, ArgumentError, "result of type float64 in an array of type int16");
  CHECK_THROWS_SAYING(f += ones({2, 3, 5}), ArgumentError, "cannot broadcast (2, 3, 5) to (3, 5)");
  numpy.expect(x, "x");
  numpy.expect(f, "f");
  numpy.check();
}

}  // namespace
}  // namespace lazuli::test
