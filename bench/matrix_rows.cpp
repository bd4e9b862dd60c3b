// Batches of small systems, inverses and Cholesky factors, against the library's route.
#include "bench/measure.hpp"
#include "bench/reference.hpp"

namespace bench {
namespace {

using Solver = Array (*)(const Array& a, const Array& b);

Measurement small_matrices(Solver solver, bool reads_sides, std::int64_t n, lz::DType dtype) {
  // 64 MiB, which is past the cache, unless that would take the library very long.
  const std::int64_t matrix_bytes = n * n * static_cast<std::int64_t>(lz::itemsize(dtype));
  const std::int64_t count = shrunk(std::min<std::int64_t>((64 << 20) / matrix_bytes, 1 << 20));
  // With this diagonal, the lower triangle is that of a positive definite matrix.
  const Array a = input({count, n, n}, dtype) + 2 * n * lz::eye(n, dtype);
  const Array b = input({count, n, 1}, dtype);
  lz::synchronize(a);
  const Job job = [&] { return Arrays{solver(a, b)}; };
  const Job library = on_library_route(job, {.fuse = false});
  const auto agree = [&](const Arrays& out) {
    expect_same(out[0], library()[0], dtype == lz::float64 ? 1e-14 : 2e-6);
  };
  Measurement measurement = measure(job, agree, reads_sides ? Arrays{a, b} : Arrays{a});
  measurement.reference_ms = measure(
                                 library, [](const Arrays&) {}, {}, 1)
                                 .ms;
  return measurement;
}

}  // namespace

Rows matrix_rows() {
  Rows rows;
  for (const auto& type : {std::pair{"float32/", lz::float32},
                           {"float64/", lz::float64},
                           {"complex64/", lz::complex64}}) {
    const auto add = [&](const std::string& name, Solver solver,
                         std::initializer_list<int> orders) {
      for (const int n : orders) {
        rows.push_back({type.first + name + '/' + std::to_string(n),
                        [=] { return small_matrices(solver, name == "solve", n, type.second); }});
      }
    };
    add("solve", lz::solve, {2, 3, 4, 6, 7, 8, 9, 12, 13, 16, 17, 24, 25, 32});
    add("inv", [](const Array& a, const Array&) { return lz::inv(a); }, {4, 16, 32});
    add("cholesky", [](const Array& a, const Array&) { return lz::cholesky(a); }, {4, 16, 32});
  }
  return rows;
}

}  // namespace bench
