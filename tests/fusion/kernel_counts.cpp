// What fuses. Each plan is also held against the same work with fusion off.
#include <functional>

#include "tests/fusion/reference.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;

namespace {

using Arrays = std::vector<Array>;

void check_plan(std::int64_t kernels, std::int64_t calls, const std::function<Arrays()>& write) {
  const Arrays fused = write();
  const lz::Report report = lz::explain(fused);
  INFO(report);
  CHECK(count_steps(report, lz::StepKind::kernel) == kernels);
  CHECK(std::ssize(report.steps) == kernels + calls);
  lz::eval(fused);

  const ScopedOptions unfused({.fuse = false});
  const Arrays apart = write();
  lz::eval(apart);
  for (std::size_t i = 0; i < fused.size(); ++i) CHECK(relative_error(fused[i], apart[i]) < 2e-6);
}

void check_kernels(std::int64_t kernels, const std::function<Array()>& write) {
  check_plan(kernels, 0, [&] { return Arrays{write()}; });
}

}  // namespace

TEST_CASE("elementwise work fuses across statements, broadcasts and views") {
  ON_EACH_BACKEND();
  const Array x = sample({20, 30});
  const Array row = sample({30});
  check_kernels(1, [&] {
    const Array scaled = 2 * x + row;
    const Array turned = lz::flip(scaled.T(), 0).reshape({20, 30});
    return turned(Slice{1, {}, 2}) - x(Slice{0, 10});
  });
  check_plan(1, 0, [&] {
    const Array shared = x * row;
    return Arrays{shared + 1, shared * x, shared};
  });
}

TEST_CASE("rearranging fuses into the kernel that reads it") {
  ON_EACH_BACKEND();
  const Array x = sample({6, 10});
  const Array which = lz::array({3, -1, 0, 2, 2, 5, 1, 4});
  check_kernels(1, [&] {
    Array joined = lz::concatenate({lz::roll(x, {3}, {1}), x(Slice{0, 2})});
    joined.at(Slice{1, 7, 2}, 4) = 9;
    return lz::sum(lz::tril(joined) + lz::take(x, which) * lz::pad(x, {{1, 1}}, {.axes = {0}}), 1);
  });
}

TEST_CASE("a row is read once for all its phases") {
  ON_EACH_BACKEND();
  const Array x = sample({12, 100});
  const Array y = sample({12, 100}, lz::float32, 2);
  check_kernels(1, [&] {
    const Array e = lz::exp(x - lz::max(x, 1, {.keepdims = true}));
    return e / lz::sum(e, 1, {.keepdims = true});
  });
  check_kernels(1, [&] {
    return (x - lz::mean(x, 1, {.keepdims = true})) / lz::stddev(x, 1, {.keepdims = true});
  });
  check_kernels(1, [&] { return lz::softmax(x, 0); });
  check_kernels(1, [&] { return lz::mean(lz::exp(lz::cumsum(x / 512, 1)), 1); });
  check_kernels(
      1, [&] { return lz::sum(x * y, 1) / (lz::vector_norm(x, 1) * lz::vector_norm(y, 1)); });
  check_plan(1, 0, [&] { return Arrays{lz::min(x, 1), lz::mean(x, 1), lz::argmax(x, 1), x + y}; });
  check_plan(1, 0, [&] {
    const Array product = x * y;
    return Arrays{product, lz::sum(product)};
  });
}

TEST_CASE("the distances between all pairs of points are never stored") {
  ON_EACH_BACKEND();
  const auto [coordinates, dtype] =
      GENERATE(table<int, lz::DType>({{2, lz::float64}, {3, lz::float32}, {4, lz::int64}}));
  const std::vector<double> p = scrambled(50 * coordinates), q = scrambled(70 * coordinates, 2);
  std::vector<double> nearest(50, 1e9), pulls(p.size());
  for (int i = 0; i < 50; ++i) {
    for (int j = 0; j < 70; ++j) {
      const auto apart = [&, n = coordinates](int k) { return p[i * n + k] - q[j * n + k]; };
      double squared = 0;
      for (int k = 0; k < coordinates; ++k) squared += apart(k) * apart(k);
      nearest[i] = std::min(nearest[i], squared);
      for (int k = 0; k < coordinates; ++k)
        pulls[i * coordinates + k] += squared < 2000 ? apart(k) : 0;
    }
  }
  const Array from = stored(p, {50, 1, coordinates}, dtype),
              to = stored(q, {70, coordinates}, dtype);
  const auto find_nearest = [&] { return lz::min(lz::sum(lz::square(from - to), -1), 1); };
  const auto add_pulls = [&] {
    const Array apart = from - to;
    return lz::sum(lz::where(lz::sum(apart * apart, -1, {.keepdims = true}) < 2000, apart, 0), 1);
  };
  check_kernels(1, find_nearest);
  check_kernels(1, add_pulls);
  check_kernels(1, [&] { return lz::argmin(lz::sum(lz::square(from - to(Slice{0, 4})), -1), 1); });
  CHECK(equal(find_nearest(), nearest));
  CHECK(equal(add_pulls(), pulls));
}

TEST_CASE("a stencil is stored between its steps") {
  ON_EACH_BACKEND();
  const Array start = sample({16, 16});
  check_kernels(5, [&] {
    Array u = start;
    for (int step = 0; step < 5; ++step) {
      u = u + 0.1 * (lz::roll(u, {1}, {0}) + lz::roll(u, {-1}, {0}) + lz::roll(u, {1}, {1}) +
                     lz::roll(u, {-1}, {1}) - 4 * u);
    }
    return u;
  });
}

TEST_CASE("a product reads transposes and slices in place") {
  ON_EACH_BACKEND();
  const Array a = sample({8, 12});
  const Array z = sample({8, 12}, lz::complex64);
  check_plan(0, 1, [&] { return Arrays{lz::matmul(a, a.T())}; });
  check_plan(0, 1, [&] { return Arrays{lz::matmul(a(Slice{1, 4}, Slice{2, 10}), a)}; });
  check_plan(0, 1, [&] { return Arrays{lz::matmul(lz::adjoint(z), z)}; });
  check_plan(1, 1, [&] { return Arrays{lz::argmin(1 - 2 * lz::matmul(a, a.T()), 1)}; });
}

TEST_CASE("transforms fuse with their neighbours on a GPU") {
  ON_EACH_BACKEND();
  const bool fuses = plans_for_gpu();
  const Array pulses = sample({5, 256}, lz::complex64);
  const Array window = sample({256});
  const Array reply = sample({256}, lz::complex64, 3);
  check_plan(fuses ? 1 : 3, fuses ? 0 : 2,
             [&] { return Arrays{lz::abs2(lz::ifft(lz::fft(pulses * window) * reply))}; });
  check_plan(0, 1, [&] { return Arrays{lz::fft(pulses)}; });

  const Array signal = sample({20000});
  check_plan(2, fuses ? 0 : 1, [&] {
    return Arrays{lz::mean(lz::abs2(lz::rfft(lz::sliding_window(signal, 256, 128) * window)), 0)};
  });

  const Array images = sample({2, 24, 40});
  const Array gain = sample({24, 21});
  check_plan(fuses ? 3 : 2, fuses ? 0 : 2,
             [&] { return Arrays{lz::irfft2(lz::rfft2(images) * gain)}; });
}

TEST_CASE("interleaved int16 samples become complex in the load") {
  ON_EACH_BACKEND();
  const Array samples = sample({3, 64, 2}, lz::int16);
  const auto write = [&] {
    return samples.astype(lz::float32).view(lz::complex64)(lz::ellipsis, 0);
  };
  check_plan(plans_for_gpu() ? 1 : 2, plans_for_gpu() ? 0 : 1,
             [&] { return Arrays{lz::abs2(lz::fft(write()))}; });
  CHECK(equal(write(), lz::make_complex(samples(lz::ellipsis, 0), samples(lz::ellipsis, 1))));
}

TEST_CASE("a narrow product of many rows is computed where it is reduced") {
  ON_EACH_BACKEND();
  const bool fuses = plans_for_gpu();
  const std::int64_t rows = (has_gpu() ? 400000 : 4100) + GENERATE(0, 3);
  const Array points = sample({rows, 12});
  const Array centres = sample({21, 12}, lz::float32, 2);
  // Each block finds the best among its own columns, and a second kernel merges those.
  check_plan(fuses ? 2 : 1, fuses ? 0 : 1, [&] {
    const Array score = 7 - 2 * lz::matmul(points, centres.T());
    return Arrays{lz::argmin(score, 1), lz::min(score, 1)};
  });
}

TEST_CASE("a large matrix times a few columns is one batched call and a sum") {
  ON_EACH_BACKEND();
  const std::int64_t side = has_gpu() ? 6144 : 256;
  const Array a = sample({side, 4096});
  const Array v = sample({4096, 12}, lz::float32, 2);
  check_plan(plans_for_gpu() ? 1 : 0, 1, [&] { return Arrays{lz::matmul(a, v)}; });
}

TEST_CASE("the state of a loop stays at one address") {
  ON_EACH_BACKEND();
  Array u = sample({40});
  const void* const address = u.data();
  for (int step = 0; step < 6; ++step)
    u = lz::roll(u, 1, 0) + lz::roll(u, 2, 0) + lz::roll(u, 3, 0) - 2 * u;
  CHECK(u.data() == address);
}

TEST_CASE("draws are made in the kernel that reads them") {
  ON_EACH_BACKEND();
  check_kernels(
      2, [] { return lz::mean(lz::maximum(lz::exp(lz::Generator(7).normal({300000})) - 1, 0)); });
}

TEST_CASE("with fusion off, each op is a kernel") {
  ON_EACH_BACKEND();
  const Array x = sample({50});
  const ScopedOptions unfused({.fuse = false});
  CHECK(lz::explain({lz::sum(x * x + 1)}).steps.size() == 3);
}
