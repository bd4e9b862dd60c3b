// einsum and the products that are like it. Whole numbers make every order exact.
#include "tests/linalg/problem.hpp"

namespace lazuli::test {
namespace {

/// Adds an expectation for `einsum` on operands of these shapes.
void expect_einsum(Oracle& numpy, const std::string& subscripts, const std::vector<Shape>& shapes,
                   DType dtype = int64) {
  std::vector<Array> operands;
  numpy.run("xs = []");
  for (const Shape& shape : shapes) {
    numpy.run(graph::text("xs.append(rng.integers(-2, 3, ", shape, ").astype('", dtype, "'))"));
    operands.push_back(numpy.value("xs[-1]"));
  }
  numpy.expect(einsum(subscripts, operands), "np.einsum('" + subscripts + "', *xs)",
               {.any_zero = true});
}

}  // namespace

TEST_CASE("einsum follows NumPy") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  expect_einsum(numpy, "ji,kj", {{3, 4}, {5, 3}}, float32);
  expect_einsum(numpy, "iji->ji", {{3, 2, 3}});
  expect_einsum(numpy, "ii", {{4, 4}}, int8);
  expect_einsum(numpy, "...ij, ...j -> ...i", {{5, 1, 2, 3}, {4, 3}});
  expect_einsum(numpy, "bA,b,->A", {{3, 4}, {1}, {}});
  expect_einsum(numpy, "ij,ij->i", {{3, 4}, {3, 4}}, boolean);
  expect_einsum(numpy, "abcd,xdcb,xa->ax", {{2, 3, 4, 5}, {3, 5, 4, 3}, {3, 2}}, float64);
  expect_einsum(numpy, "ij,jk", {{3, 0}, {0, 2}});
  expect_einsum(numpy, "a,ab,b,bc,c,ca,a,b,c,d->d",
                {{2}, {2, 3}, {3}, {3, 2}, {2}, {2, 2}, {2}, {3}, {2}, {4}});
  numpy.check();
}

TEST_CASE("tensordot, kron and cross follow NumPy") {
  ON_EACH_LIBRARY_BACKEND();
  Oracle numpy;
  const Array a = numpy.input("a", "sample((2, 4, 3), 'int32')");
  const Array b = numpy.input("b", "sample((4, 3), 'int8')");
  numpy.expect(tensordot(a, b), "np.tensordot(a, b)");
  numpy.expect(tensordot(a, b, 0), "np.tensordot(a, b, 0)");
  numpy.expect(tensordot(b, a, {-1, 0}, {2, 1}), "np.tensordot(b, a, ([1, 0], [2, 1]))");
  numpy.expect(kron(b, a), "np.kron(b, a)");
  numpy.expect(cross(a, b), "np.cross(a, b)");
  numpy.expect(cross(b.T(), a(0, 0), 0), "np.cross(b.T, a[0, 0], axis=0)");
  numpy.check();
}

TEST_CASE("contractions refuse bad subscripts and shapes") {
  const Array a = ones({3, 4});
  REFUSED(einsum("ij,jk", {a}), "einsum: 'ij,jk' has 2 terms, for 1 operands");
  REFUSED(einsum("ij,jk", {a, a}), "the label 'j' has extent 4, but 3 on axis 0 of shape (3, 4)");
  REFUSED(einsum("ii", {ones({1, 4})}), "the label 'i' has extent 1, but 4");
  REFUSED(einsum("i", {a}), "the term 'i' does not fit shape (3, 4)");
  REFUSED(einsum("i.j", {a}), "the term 'i.j' may hold only letters and one ellipsis");
  REFUSED(einsum("ij->k", {a}), "the output's label 'k' is in no operand");
  REFUSED(einsum("ij->ii", {a}), "repeats the label 'i'");
  REFUSED(einsum("...j->j", {a}), "needs an ellipsis");
  REFUSED(tensordot(a, a, 1), "tensordot: axis 1 of (3, 4) and axis 0 of (3, 4) differ");
  REFUSED(tensordot(a, a, 3), "tensordot: cannot sum over 3 axes of (3, 4) and (3, 4)");
  REFUSED(cross(a, a), "cross: needs vectors of 3 elements");
}

}  // namespace lazuli::test
