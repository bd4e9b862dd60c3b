#include "runtime/cpu/array_maths.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "codegen/source.hpp"
#include "graph/text.hpp"
#include "runtime/shared_library.hpp"

namespace lazuli::runtime::cpu {
namespace {

/// Applies the function at `entry` to `count` elements, a multiple of its lanes. `b` is null for a
/// function of one operand.
template <class T>
using Loop = void (*)(void* entry, T* out, const T* a, const T* b, long long count);

// A macro, because the instruction set is an attribute of the function that makes the call.
#define LAZULI_DEFINE_LOOP(name, attributes, Pack)                                     \
  template <class T>                                                                   \
  attributes void name(void* entry, T* out, const T* a, const T* b, long long count) { \
    Pack;                                                                              \
    constexpr long long lanes = sizeof(Lanes) / sizeof(T);                             \
    for (long long i = 0; i < count; i += lanes) {                                     \
      Lanes x;                                                                         \
      std::memcpy(&x, a + i, sizeof x);                                                \
      if (b == nullptr) {                                                              \
        x = reinterpret_cast<Lanes (*)(Lanes)>(entry)(x);                              \
      } else {                                                                         \
        Lanes y;                                                                       \
        std::memcpy(&y, b + i, sizeof y);                                              \
        x = reinterpret_cast<Lanes (*)(Lanes, Lanes)>(entry)(x, y);                    \
      }                                                                                \
      std::memcpy(out + i, &x, sizeof x);                                              \
    }                                                                                  \
  }

LAZULI_DEFINE_LOOP(scalar_loop, , using Lanes = T)
#ifdef __x86_64__
LAZULI_DEFINE_LOOP(sse_loop, , using Lanes [[gnu::vector_size(16)]] = T)
LAZULI_DEFINE_LOOP(avx2_loop, [[gnu::target("avx2")]], using Lanes [[gnu::vector_size(32)]] = T)
LAZULI_DEFINE_LOOP(avx512_loop, [[gnu::target("avx512f")]],
                   using Lanes [[gnu::vector_size(64)]] = T)
#endif

constexpr int widest_vector_bytes = 64;

template <class T>
struct Function {
  Loop<T> loop = scalar_loop<T>;
  int lanes = 1;
  void* entry = nullptr;
  bool is_binary = false;
};

/// Switches to the widest vector version of `name`, if there is one.
template <class T>
void vectorise([[maybe_unused]] Function<T>& function, [[maybe_unused]] const std::string& name) {
#ifdef __x86_64__
  static const auto* const library = new auto(SharedLibrary::try_open("libmvec", {"libmvec.so.1"}));
  if (!*library) return;
  // The letters name instruction sets in the x86-64 vector function ABI.
  const auto use = [&](char letter, int bytes, Loop<T> loop) {
    const int lanes = bytes / static_cast<int>(sizeof(T));
    const std::string symbol =
        graph::text("_ZGV", letter, "N", lanes, function.is_binary ? "vv_" : "v_", name);
    if (void* entry = (*library)->find(symbol.c_str())) {
      function = {loop, lanes, entry, function.is_binary};
    }
  };
  __builtin_cpu_init();
  use('b', 16, sse_loop<T>);
  if (__builtin_cpu_supports("avx2")) use('d', 32, avx2_loop<T>);
  if (__builtin_cpu_supports("avx512dq")) use('e', 64, avx512_loop<T>);
#endif
}

template <class T>
auto find_functions() {
  const SharedLibrary libm("the C maths library", {"libm.so.6"}, "Lazuli needs glibc");
  std::array<Function<T>, codegen::array_functions.size()> functions;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const std::string_view stem = codegen::array_functions[i];
    const std::string name = graph::text(stem, sizeof(T) == sizeof(float) ? "f" : "");
    functions[i].entry = libm.require(name.c_str());
    functions[i].is_binary = stem == "atan2" || stem == "pow";
    vectorise(functions[i], name);
  }
  return functions;
}

template <class T>
void map(int position, T* out, const T* a, const T* b, long long count) {
  static const auto functions = find_functions<T>();
  const Function<T>& function = functions[static_cast<std::size_t>(position)];
  if (!function.is_binary) b = nullptr;
  const long long whole = count - count % function.lanes;
  function.loop(function.entry, out, a, b, whole);
  if (whole == count) return;

  // Padded with a real element, which cannot send the others down a slower path.
  std::array<T, widest_vector_bytes / sizeof(T)> x{};
  std::array<T, widest_vector_bytes / sizeof(T)> y{};
  for (int lane = 0; lane < function.lanes; ++lane) {
    const long long i = std::min(whole + lane, count - 1);
    x[lane] = a[i];
    if (b != nullptr) y[lane] = b[i];
  }
  function.loop(function.entry, x.data(), x.data(), b != nullptr ? y.data() : nullptr,
                function.lanes);
  std::copy_n(x.begin(), count - whole, out + whole);
}

}  // namespace

void map_float(int function, float* out, const float* a, const float* b, long long count) {
  map(function, out, a, b, count);
}

void map_double(int function, double* out, const double* a, const double* b, long long count) {
  map(function, out, a, b, count);
}

}  // namespace lazuli::runtime::cpu
