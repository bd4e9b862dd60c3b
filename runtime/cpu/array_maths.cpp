#include "runtime/cpu/array_maths.hpp"

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string>

#include "graph/base/text.hpp"
#include "graph/ir/op_table.hpp"
#include "runtime/system/shared_library.hpp"

#ifdef __x86_64__
// Each loop applies the vector function `entry` to `bytes`, a whole number of registers and not 0.
// They are in assembly because Clang passes wide vectors in registers only if the whole file is
// built for them, and the instruction set is not known until run time.
extern "C" {
void lazuli_map_xmm(void* entry, void* out, const void* a, const void* b, std::size_t bytes);
void lazuli_map_ymm(void* entry, void* out, const void* a, const void* b, std::size_t bytes);
void lazuli_map_zmm(void* entry, void* out, const void* a, const void* b, std::size_t bytes);
}

asm(R"(
.macro lazuli_define_map register, move, width, finish
  .pushsection .text
  .p2align 4
  .globl lazuli_map_\register
  .hidden lazuli_map_\register
  .type lazuli_map_\register, @function
lazuli_map_\register:
  endbr64
  .irp saved, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rdi, %rbx
  lea (%rsi,%r8), %r12
  lea (%rdx,%r8), %r13
  lea (%rcx,%r8), %r14
  mov %r8, %r15
  neg %r15
1:
  \move (%r13,%r15), %\register\()0
  \move (%r14,%r15), %\register\()1
  call *%rbx
  \move %\register\()0, (%r12,%r15)
  add $\width, %r15
  jnz 1b
  \finish
  .irp saved, r15, r14, r13, r12, rbx
  pop %\saved
  .endr
  ret
  .size lazuli_map_\register, . - lazuli_map_\register
  .popsection
.endm
lazuli_define_map xmm, movups, 16, nop
lazuli_define_map ymm, vmovups, 32, vzeroupper
lazuli_define_map zmm, vmovups, 64, vzeroupper
)");
#endif

namespace lazuli::runtime::cpu {
namespace {

constexpr std::size_t widest_vector_bytes = 64;

using VectorLoop = void (*)(void* entry, void* out, const void* a, const void* b,
                            std::size_t bytes);

struct Function {
  void* entry = nullptr;
  bool is_binary = false;
  VectorLoop loop = nullptr;  ///< null where `entry` is the scalar version
  long long lanes = 1;
};

/// Switches to the widest vector version of `name`, if there is one.
void vectorise([[maybe_unused]] Function& function, [[maybe_unused]] const std::string& name,
               [[maybe_unused]] int element_bytes) {
#ifdef __x86_64__
  const auto library = SharedLibrary::try_open("libmvec", {"libmvec.so.1"});
  if (!library) return;
  // The letters name instruction sets in the x86-64 vector function ABI.
  const auto use = [&](char letter, int bytes, VectorLoop loop) {
    const int lanes = bytes / element_bytes;
    const std::string symbol =
        graph::text("_ZGV", letter, "N", lanes, function.is_binary ? "vv_" : "v_", name);
    if (void* entry = library->find(symbol.c_str())) {
      function = {entry, function.is_binary, loop, lanes};
    }
  };
  __builtin_cpu_init();
  use('b', 16, lazuli_map_xmm);
  if (__builtin_cpu_supports("avx2")) use('d', 32, lazuli_map_ymm);
  if (__builtin_cpu_supports("avx512dq")) use('e', 64, lazuli_map_zmm);
#endif
}

auto find_functions(std::string_view suffix, int element_bytes) {
  const SharedLibrary libm("the C maths library", {"libm.so.6"}, "Lazuli needs glibc");
  std::array<Function, graph::op_count> functions;
  for (const graph::OpInfo& row : graph::op_table) {
    if (!row.is_libm) continue;
    const std::string name = graph::text(row.name, suffix);
    Function& function = functions[static_cast<std::size_t>(row.op)];
    function = {.entry = libm.require(name.c_str()),
                .is_binary = row.real.find("$1") != std::string_view::npos};
    vectorise(function, name, element_bytes);
  }
  return functions;
}

template <class T>
void map_scalars(const Function& function, T* out, const T* a, const T* b, long long count) {
  for (long long i = 0; i < count; ++i) {
    out[i] = function.is_binary ? reinterpret_cast<T (*)(T, T)>(function.entry)(a[i], b[i])
                                : reinterpret_cast<T (*)(T)>(function.entry)(a[i]);
  }
}

template <class T>
void map_vectors(const Function& function, T* out, const T* a, const T* b, long long count) {
  const long long whole = count & -function.lanes;
  if (whole > 0) function.loop(function.entry, out, a, b, whole * sizeof(T));
  if (whole == count) return;

  // Padded with a real element, which cannot send the others down a slower path.
  std::array<T, widest_vector_bytes / sizeof(T)> x{};
  std::array<T, widest_vector_bytes / sizeof(T)> y{};
  for (long long lane = 0; lane < function.lanes; ++lane) {
    x[lane] = a[std::min(whole + lane, count - 1)];
    y[lane] = b[std::min(whole + lane, count - 1)];
  }
  function.loop(function.entry, x.data(), x.data(), y.data(), function.lanes * sizeof(T));
  std::copy_n(x.begin(), count - whole, out + whole);
}

template <class T>
void map(int position, T* out, const T* a, const T* b, long long count) {
  static const auto functions = find_functions(std::same_as<T, float> ? "f" : "", sizeof(T));
  const Function& function = functions[position];
  if (function.loop == nullptr) {
    map_scalars(function, out, a, b, count);
  } else {
    map_vectors(function, out, a, function.is_binary ? b : a, count);
  }
}

}  // namespace

void map_float(int function, float* out, const float* a, const float* b, long long count) {
  map(function, out, a, b, count);
}

void map_double(int function, double* out, const double* a, const double* b, long long count) {
  map(function, out, a, b, count);
}

}  // namespace lazuli::runtime::cpu
