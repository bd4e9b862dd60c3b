// The backend that runs CUDA source on the host must itself act as a GPU does. Where there is a
// GPU, the same kernels run there too.
#include "runtime/exec/context.hpp"
#include "tests/runtime/child.hpp"
#include "tests/support/host_backend.hpp"
#include "tests/support/test.hpp"

namespace {

using lz::codegen::Source;

Source kernel_with(const std::string& body, int threads, std::size_t shared_bytes = 0) {
  return {.text = R"(
#ifndef LZ_SHARED_BYTES
#define LZ_SHARED_BYTES(name) extern __shared__ __align__(16) unsigned char name[]
#endif
struct lz_arguments { int* out; long long offset; };
extern "C" { __device__ int lz_table[4]; }
extern "C" __global__ void lz_kernel(const lz_arguments a) {
  const int t = threadIdx.x;
  int* out = a.out + blockIdx.x * blockDim.x;
)" + body + "}\n",
          .table = {},
          .threads = threads,
          .shared_bytes = shared_bytes};
}

/// Runs a kernel that writes an int for each thread, and returns them.
std::vector<int> run(lz::Device device, const Source& source, int blocks) {
  lz::runtime::Context& context = lz::runtime::context_of(device);
  const auto kernel = context.kernels.get(std::array{&source}).front();
  std::vector<int> values(static_cast<std::size_t>(blocks) * source.threads);
  const auto memory = context.pool.allocate(values.size() * sizeof(int));
  {
    lz::runtime::Work work(context.streams, false);
    work.writes(*memory);
    const std::array<std::uint64_t, 2> arguments{reinterpret_cast<std::uint64_t>(memory->data), 0};
    context.backend->launch({kernel.get(), blocks, arguments}, work.stream());
  }
  context.streams.wait_for(*memory);
  context.backend->download(values.data(), memory->data, values.size() * sizeof(int));
  return values;
}

template <class Expected>
void check_threads(lz::Device device, const Source& source, Expected expected_of_thread) {
  INFO(source.text);
  constexpr int blocks = 300;
  std::vector<int> expected;
  for (int i = 0; i < blocks * source.threads; ++i) {
    expected.push_back(expected_of_thread(i % source.threads));
  }
  CHECK((run(device, source, blocks) == expected));
}

void check_cuda_semantics(lz::Device device) {
  check_threads(device, kernel_with("out[t] = t + gridDim.x;", 70), [](int t) { return t + 300; });
  check_threads(device,
                kernel_with(R"(
    int sum = t;
    for (int step = 1; step < 8; step *= 2) sum += __shfl_xor_sync(~0u, sum, step, 8);
    out[t] = sum + 1000 * __shfl_up_sync(~0u, t, 3, 16) + 100000 * __shfl_down_sync(~0u, t, 2) +
             10000000 * (int)__shfl_sync(~0u, (float)t, 5, 4);)",
                            64),
                [](int t) {
                  return t / 8 * 64 + 28 + 1000 * (t % 16 < 3 ? t : t - 3) +
                         100000 * (t % 32 < 30 ? t + 2 : t) + 10000000 * (t / 4 * 4 + 1);
                });

  // More dynamic shared memory than a kernel gets without asking.
  Source shared = kernel_with(R"(
    __shared__ int fixed[100];
    LZ_SHARED_BYTES(bytes);
    int* sized = (int*)bytes + 15000;
    fixed[t] = t;
    sized[t] = lz_table[t % 4];
    __syncthreads();
    out[t] = fixed[99 - t] + sized[(t + 1) % 100];)",
                              100, 15100 * sizeof(int));
  const std::array table{1000, 2000, 3000, 4000};
  const auto bytes = std::as_bytes(std::span(table));
  shared.table.assign(bytes.begin(), bytes.end());
  check_threads(device, shared, [](int t) { return 99 - t + 1000 * ((t + 1) % 4 + 1); });
}

}  // namespace

TEST_CASE("the host runs barriers, shuffles, shared memory and tables") {
  check_cuda_semantics(lz::test::host_cuda_device());
}

TEST_CASE("a GPU gives what the host-run backend is held to", "[gpu]") {
  ON_GPU();
  check_cuda_semantics(lz::default_device());
}

TEST_CASE("the host-run backend shows up faulty kernels") {
  const lz::Device device = lz::runtime::add_device(lz::test::make_host_cuda_backend());
  const std::vector<int> poisoned(128, -1);

  SECTION("shared memory that this block has not written") {
    CHECK(run(device, kernel_with("__shared__ int s[64]; out[t] = s[t]; s[t] = 1;", 64), 2) ==
          poisoned);
    CHECK(run(device,
              kernel_with("LZ_SHARED_BYTES(s); out[t] = ((int*)s)[t]; s[4 * t] = 1;", 64, 256),
              2) == poisoned);
  }
  SECTION("an output that is not written") {
    CHECK(run(device, kernel_with("", 64), 2) == poisoned);
  }
  SECTION("a missing barrier") {
    const auto values = run(
        device,
        kernel_with("__shared__ int s[64]; s[t] = 1; __syncwarp(); out[t] = s[63 - t];", 64), 1);
    CHECK(std::count(values.begin(), values.end(), -1) == 32);
  }
  SECTION("writes out of bounds") {
    CHECK_THROWS_SAYING(run(device, kernel_with("out[t + 1] = 0;", 64), 1), lz::DeviceError,
                        "outside a block of 256 bytes");
    CHECK_THROWS_SAYING(run(device, kernel_with("LZ_SHARED_BYTES(s); s[t] = 0;", 64, 63), 1),
                        lz::DeviceError, "outside its shared memory");
  }
  SECTION("a block that is too large") {
    CHECK_THROWS_SAYING(run(device, kernel_with("", 1025), 1), lz::DeviceError, "1025 threads");
    CHECK_THROWS_SAYING(run(device, kernel_with("", 64, 228 << 10), 1), lz::DeviceError,
                        "bytes of shared memory");
  }
}

TEST_CASE("child stores a misaligned vector", "[.child]") {
  const std::string body =
      "struct alignas(16) Four { int lanes[4]; }; *(Four*)(out + 1) = Four{{1, 2, 3, 4}};";
  CHECK(run(lz::test::host_cuda_device(), kernel_with(body, 8), 1)[4] == 4);
}

TEST_CASE("the host-run backend traps a misaligned access") {
  const auto result = lz::test::run_child("child stores a misaligned vector");
  CHECK(!result.succeeded);
  CHECK_THAT(result.output, ContainsSubstring("SIGILL"));
}
