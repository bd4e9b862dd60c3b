// `map`: the user's own C.
#include "tests/support/oracle.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

TEST_CASE("a user's function broadcasts, and fuses with the work around it") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "np.arange(1, 301, dtype='int32').reshape(-1, 1)");
  const Array b = numpy.input("b", "np.arange(40, dtype='int64') * 6");
  const MapSource gcd{
      .name = "gcd",
      .parameters = {"a", "b"},
      .body = "while (b != 0) {\n long long r = a % b; a = b; b = r;\n}\nreturn a; // Euclid"};
  const Array y = sum(map(gcd, {a * 2, b}, int64) + 1, 1);
  CHECK(explain({y}).steps.size() == 1);
  numpy.expect(y, "(np.gcd(a * 2, b) + 1).sum(1)");
  numpy.check();
}

TEST_CASE("a user's function has the maths library, and names of its own") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.linspace(0.5, 3, 37, dtype='float32')");
  const Array d = numpy.input("d", "x.astype('float64')");
  const Array z = numpy.input("z", "sample(37, 'complex64')");
  const auto named_exp = [](const char* body, const Array& input, DType result) {
    return map({.name = "exp", .parameters = {"I"}, .body = body}, {input}, result);
  };
  const char* const mixed = "return exp(I) * sqrtf(2) + fabs(-sqrt(I));";
  numpy.expect(named_exp(mixed, x, float32), "np.exp(x) * np.sqrt(np.float32(2)) + np.sqrt(x)",
               {.ulps = 4});
  numpy.expect(named_exp(mixed, d, float64), "np.exp(d) * np.sqrt(np.float32(2)) + np.sqrt(d)",
               {.ulps = 4});
  numpy.expect(named_exp("return I > 1 ? 256 : 0;", x, boolean), "x > 1");
  numpy.expect(named_exp("return I * 3;", x.astype(float16), float16), "x.astype('float16') * 3");
  numpy.expect(named_exp("I.im = I.re; return I;", z, complex64), "z.real * np.complex64(1 + 1j)");
  numpy.check();
}

TEST_CASE("a mistake in a user's function gives the compiler's message, with its line") {
  ON_EACH_BACKEND();
  const Array x = array({1.0F, 2.0F});
  const auto run = [&](const char* body) {
    eval(map({.name = "mine", .parameters = {"x"}, .body = body}, {x}, float32));
  };
  CHECK_THROWS_WITH(run("float y = x;\nreturn y * unknown;"),
                    ContainsSubstring("unknown") &&
                        (ContainsSubstring("mine(2)") || ContainsSubstring("mine:2")));
  CHECK_THROWS_WITH(run("if (x > 1) return 1;"), ContainsSubstring("mine"));
  CHECK(equal(x, {1, 2}));
}

TEST_CASE("a user's function is checked before it is compiled") {
  const Array x = zeros({2});
  const auto apply = [&](const char* name, const std::vector<std::string>& parameters) {
    return map({.name = name, .parameters = parameters, .body = "return 0;"}, {x, x}, float32);
  };
  CHECK_THROWS_WITH(apply("my f", {"a", "b"}), ContainsSubstring("\"my f\" is not an identifier"));
  CHECK_THROWS_WITH(apply("f", {"a", "a"}), ContainsSubstring("two parameters named a"));
  CHECK_THROWS_WITH(apply("f", {"a"}), ContainsSubstring("1 parameters, but got 2 inputs"));
}

TEST_CASE("a user's function of a large array, and of its neighbours") {
  ON_EACH_BACKEND();
  Oracle numpy;
  const Array x = numpy.input("x", "np.arange(1 << 18, dtype='int32').reshape(512, 512)");
  const MapSource gap{.name = "gap", .parameters = {"a", "b"}, .body = "return a > b ? a - b : 7;"};
  numpy.expect(map(gap, {x, x / 2}, int32), "np.where(x > 0, x / 2, 7).astype('int32')");
  numpy.check();
  numpy.run("a, b = np.roll(x, 1, 0), np.roll(x, -1, 1)");
  numpy.expect(map(gap, {roll(x, 1, 0), roll(x, -1, 1)}, int32), "np.where(a > b, a - b, 7)");
  numpy.check();
}

}  // namespace lazuli::test
