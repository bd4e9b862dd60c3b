// What Lazuli adds to the CUDA calls beneath it: library calls, launches and transfers.
#include <cublas_v2.h>
#include <cufft.h>

#include <span>
#include <stdexcept>

#include "bench/measure.hpp"
#include "bench/reference.hpp"
#include "samples/support/console.hpp"
#include "samples/support/cuda.hpp"

namespace bench {
namespace {

using sample::check_cuda;

void wait_for_gpu() { check_cuda(cudaDeviceSynchronize()); }

void check_status(int status, const char* library) {
  if (status != 0)
    throw std::runtime_error(library + (" failed with code " + std::to_string(status)));
}

/// Times `job` against `direct`, which must write the same values to the memory that it is given.
Measurement against_direct(const std::function<Array()>& job,
                           const std::function<void(void*)>& direct) {
  const sample::CudaMemory memory =
      sample::device_memory(static_cast<std::size_t>(bytes_of(job())));
  const auto check = [&](const Arrays& out) {
    direct(memory.get());
    wait_for_gpu();
    expect_same(out[0], lz::wrap(memory.get(), out[0].shape(), out[0].dtype(), out[0].device()),
                1e-5);
  };
  Measurement measurement = measure([&] { return Arrays{job()}; }, check);
  measurement.reference_ms = milliseconds([&] { direct(memory.get()); }, wait_for_gpu);
  measurement.bytes = 0;
  return measurement;
}

class FftPlan {
 public:
  FftPlan(std::vector<int> lengths, cufftType type, std::int64_t batch) {
    check_status(cufftPlanMany(&handle_, static_cast<int>(lengths.size()), lengths.data(), nullptr,
                               1, 0, nullptr, 1, 0, type, static_cast<int>(batch)),
                 "cuFFT");
  }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { cufftDestroy(handle_); }
  cufftHandle get() const { return handle_; }

 private:
  cufftHandle handle_ = 0;
};

Measurement plain_fft(const std::vector<int>& lengths, bool real) {
  std::int64_t each = 1;
  for (const int length : lengths) each *= length;
  lz::Shape shape{shrunk((1 << 26) / each)};
  for (const int length : lengths) shape.push_back(length);
  const Array x = input(shape, real ? lz::float32 : lz::complex64);
  const lz::FftnOptions options{.axes = lengths.size() == 1 ? lz::Axes{1} : lz::Axes{1, 2}};

  const FftPlan plan(lengths, real ? CUFFT_R2C : CUFFT_C2C, shape[0]);
  void* in = const_cast<void*>(x.data());  // a forward transform out of place only reads it
  return against_direct(
      [&] { return real ? lz::rfftn(x, options) : lz::fftn(x, options); },
      [&](void* memory) {
        auto* out = static_cast<cufftComplex*>(memory);
        check_status(
            real ? cufftExecR2C(plan.get(), static_cast<float*>(in), out)
                 : cufftExecC2C(plan.get(), static_cast<cufftComplex*>(in), out, CUFFT_FORWARD),
            "cuFFT");
      });
}

Measurement plain_product(int rows, int inner, int columns, bool transposed) {
  rows = static_cast<int>(shrunk(rows));
  const Array a = input({rows, inner});
  const Array b = transposed ? input({columns, inner}) : input({inner, columns});
  cublasHandle_t handle = nullptr;
  check_status(cublasCreate(&handle), "cuBLAS");
  const std::unique_ptr<cublasContext, decltype(&cublasDestroy)> owner(handle, cublasDestroy);
  const auto* left = static_cast<const float*>(a.data());
  const auto* right = static_cast<const float*>(b.data());
  return against_direct(
      [&] { return lz::matmul(a, transposed ? b.T() : b); },
      [&](void* out) {
        const float one = 1, zero = 0;
        check_status(cublasSgemm(handle, transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N,
                                 columns, rows, inner, &one, right, transposed ? inner : columns,
                                 left, inner, &zero, static_cast<float*>(out), columns),
                     "cuBLAS");
      });
}

/// The host's time for one call, without the wait. The calls are too few to fill CUDA's queue.
template <class Call>
double host_milliseconds(const Call& call) {
  constexpr int calls = 200;
  const sample::Stopwatch watch;
  for (int i = 0; i < calls; ++i) call();
  const double each = watch.milliseconds() / calls;
  lz::synchronize();
  wait_for_gpu();
  return each;
}

template <class Expression>
Measurement small_expression(const Expression& expression) {
  const Array x = input({256}), y = input({256}), z = input({256});
  Array result = expression(x, y, z);
  expect_near(element(result, 7), expression(element(x, 7), element(y, 7), element(z, 7)), 1e-5);
  const sample::CudaKernel empty(
      R"(extern "C" __global__ void empty(void*, void*, void*, void*) {})", "empty");
  const void* data = x.data();
  cudaStream_t stream = lz::cuda_stream();
  const auto evaluate = [&] {
    result = expression(x, y, z);
    lz::eval(result);
  };
  const auto launch = [&] { empty.launch(1, 256, stream, data, data, data, data); };
  // The two take turns, because a launch's time drifts by as much as they differ.
  constexpr int repeats = 30;
  std::vector<double> ours, bare;
  for (int round = 0; round < settings().rounds * repeats; ++round) {
    ours.push_back(host_milliseconds(evaluate));
    bare.push_back(host_milliseconds(launch));
  }
  return {.ms = median(ours), .reference_ms = median(bare)};
}

Measurement transfer(bool upload, bool pinned) {
  const auto count = static_cast<std::size_t>(shrunk(1 << 26)), bytes = count * sizeof(float);
  std::vector<float> pageable(pinned ? 0 : count);
  const sample::CudaMemory locked = sample::pinned_memory(pinned ? bytes : 1),
                           device = sample::device_memory(bytes);
  const std::span host(pinned ? static_cast<float*>(locked.get()) : pageable.data(), count);
  Array x = input({count});
  x.copy_to(host);
  expect_near(host.back(), element(x, -1), 0);
  expect_same(lz::array(host), x, 0);

  const auto ours = [&] { upload ? void(x = lz::array(host)) : x.copy_to(host); };
  const auto direct = [&] {
    check_cuda(upload ? cudaMemcpy(device.get(), host.data(), bytes, cudaMemcpyHostToDevice)
                      : cudaMemcpy(host.data(), device.get(), bytes, cudaMemcpyDeviceToHost));
  };
  return {.ms = milliseconds(
              ours, [] { lz::synchronize(); }, 1),
          .reference_ms = milliseconds(direct, wait_for_gpu, 1),
          .bytes = static_cast<double>(bytes)};
}

}  // namespace

Rows vendor_rows() {
  return {{"fft/4096", [] { return plain_fft({4096}, false); }},
          {"fft/1000", [] { return plain_fft({1000}, false); }},
          {"fft/65536", [] { return plain_fft({65536}, false); }},
          {"fft/prime-1009", [] { return plain_fft({1009}, false); }},
          {"rfft/1024", [] { return plain_fft({1024}, true); }},
          {"fft2/1024x1024",
           [] {
             return plain_fft({1024, 1024}, false);
           }},
          {"matmul/4096", [] { return plain_product(4096, 4096, 4096, false); }},
          {"matmul/2048-transposed", [] { return plain_product(2048, 2048, 2048, true); }},
          {"matmul/8192x8192x16", [] { return plain_product(8192, 8192, 16, false); }}};
}

Rows small_rows() {
  const auto one = [](const auto& x, const auto& y, const auto& /*z*/) { return x + y; };
  const auto ten = [](const auto& x, const auto& y, const auto& z) {
    return ((x + y) * z - x * 2.0) * (y - z) + (x * y + 0.5) * z;
  };
  return {{"one_op", [=] { return small_expression(one); }},
          {"ten_ops", [=] { return small_expression(ten); }}};
}

Rows transfer_rows() {
  return {{"upload/pageable", [] { return transfer(true, false); }},
          {"upload/pinned", [] { return transfer(true, true); }},
          {"download/pageable", [] { return transfer(false, false); }},
          {"download/pinned", [] { return transfer(false, true); }}};
}

}  // namespace bench
