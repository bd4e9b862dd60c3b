// The CPU's maths on whole arrays.
#include "runtime/cpu/array_maths.hpp"

#include <cmath>

#include "graph/ir/op_table.hpp"
#include "runtime/system/shared_library.hpp"
#include "tests/support/test.hpp"

namespace {

void map(int function, float* out, const float* a, const float* b, long long count) {
  lz::runtime::cpu::map_float(function, out, a, b, count);
}
void map(int function, double* out, const double* a, const double* b, long long count) {
  lz::runtime::cpu::map_double(function, out, a, b, count);
}

long double in_long_double(const std::string& name, long double a, long double b) {
  const lz::runtime::SharedLibrary libm("libm", {"libm.so.6"}, "");
  void* entry = libm.require((name + "l").c_str());
  if (name == "atan2" || name == "pow") {
    return reinterpret_cast<long double (*)(long double, long double)>(entry)(a, b);
  }
  return reinterpret_cast<long double (*)(long double)>(entry)(a);
}

}  // namespace

TEMPLATE_TEST_CASE("array maths is accurate, and the same at any position", "", float, double) {
  const int function = GENERATE(filter([](int op) { return lz::graph::op_table[op].is_libm; },
                                       range(0, lz::graph::op_count)));
  const std::string name(lz::graph::op_table[function].name);
  CAPTURE(name);
  constexpr int count = 53;
  std::vector<TestType> a(count);
  std::vector<TestType> b(count);
  for (int i = 0; i < count; ++i) {
    a[i] = static_cast<TestType>((i + 0.5) / count + (name == "acosh" ? 1 : 0));
    b[i] = static_cast<TestType>(3 - 0.1 * i);
  }
  // Neighbours that take a vector function down its slow path.
  a[7] = std::numeric_limits<TestType>::quiet_NaN();
  a[20] = static_cast<TestType>(1e30);

  std::vector<TestType> whole = a;
  map(function, whole.data(), whole.data(), b.data(), count);
  for (int i = 0; i < count; ++i) {
    CAPTURE(i);
    std::array<TestType, 2> alone{0, -1};
    map(function, alone.data(), &a[i], &b[i], 1);
    CHECK(alone[1] == -1);
    const auto expected = static_cast<TestType>(in_long_double(name, a[i], b[i]));
    if (std::isnan(expected)) {
      CHECK(std::isnan(whole[i]));
      continue;
    }
    CHECK(alone[0] == whole[i]);
    const TestType four_ulp = 4 * std::numeric_limits<TestType>::epsilon() * std::abs(expected);
    CHECK((whole[i] == expected || std::abs(whole[i] - expected) <= four_ulp));
  }
}
