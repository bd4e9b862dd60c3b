// The caller's memory: uploads, downloads, `wrap`, `copy`, `eval_into`, `data` and `prepare`.
#include <list>
#include <numeric>

#include "tests/runtime/gpu.hpp"
#include "tests/runtime/helpers.hpp"

using namespace lz::test;

namespace {

/// Memory on the default device that stands for the caller's own: 0, 1, 2 and so on.
class Buffer {
 public:
  explicit Buffer(int count) {
    std::vector<float> values(count);
    std::iota(values.begin(), values.end(), 0.0F);
    owner_ = lz::array(values);
    lz::synchronize(owner_);
  }

  float* at(int offset) const {
    return const_cast<float*>(static_cast<const float*>(owner_.data())) + offset;
  }
  lz::Array wrapped(int offset, const lz::Shape& shape, lz::WrapOptions options = {}) const {
    return lz::wrap(at(offset), shape, lz::float32, owner_.device(), std::move(options));
  }
  lz::Destination destination(int offset, const lz::Shape& shape) const {
    return {at(offset), shape, lz::float32};
  }
  std::vector<float> values() const {
    lz::synchronize();
    return owner_.to_vector<float>();
  }

 private:
  lz::Array owner_;
};

using Floats = std::vector<float>;

}  // namespace

TEST_CASE("an upload copies before it returns, and checks its shape") {
  ON_EACH_BACKEND();
  Floats values(3'000'000, 1);
  const lz::Array x = lz::array(values, {-1, 3});
  std::ranges::fill(values, 2);
  CHECK(x.shape() == lz::Shape{1'000'000, 3});
  CHECK((x.to_vector<float>() == Floats(values.size(), 1)));
  CHECK_THROWS_SAYING(lz::array({1, 2, 3}, {2, 2}), lz::ArgumentError, "(2, 2)");
  CHECK(lz::array(Floats{}, {0, 5}).to_vector<int>().empty());
}

TEST_CASE("a download converts, fills any range, and checks its size") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({0.0F, 1.5F, -2.5F}) * 1;
  CHECK(x.to_vector<int>() == std::vector{0, 1, -2});
  CHECK(x.is_evaluated());
  CHECK(x.to_vector<bool>() == std::vector{false, true, true});
  std::list<double> linked(3);
  x.copy_to(linked);
  CHECK(linked == std::list{0.0, 1.5, -2.5});
  CHECK_THROWS_SAYING(x.copy_to(Floats(4)), lz::ArgumentError,
                      "copy_to: an array of shape (3,) has 3 elements, not 4");
  CHECK_THROWS_SAYING(x.item<float>(), lz::ArgumentError, "item: an array of shape (3,)");
  CHECK_THROWS_SAYING(
      static_cast<bool>(x > 2), lz::ArgumentError,
      "condition: an array of shape (3,) has 3 elements, not 1; use any(x) or all(x)");
  // A condition is this call in programs that were built against an earlier header.
  CHECK_THROWS_SAYING((x > 2).item<bool>(), lz::ArgumentError, "use any(x) or all(x)");
}

TEST_CASE("an array moves between any two devices") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({{1, 2}, {3, 4}}).T() * 2;
  for (const lz::Device target : backends()) {
    const lz::Array moved = x.to(target);
    CHECK(moved.device() == target);
    CHECK(moved.shape() == x.shape());
    CHECK(equal(moved + 1, {3, 7, 5, 9}));
    CHECK(lz::zeros({0, 3}).to(target).device() == target);
  }
}

TEST_CASE("wrap borrows without copying, and never writes") {
  ON_EACH_BACKEND();
  const Buffer buffer(4);
  const std::size_t before = lz::stats().bytes_in_use;
  lz::Array x = buffer.wrapped(0, {2, 2});
  CHECK(x.data() == buffer.at(0));
  CHECK(lz::stats().bytes_in_use == before);
  x += 10;
  CHECK(equal(x, {10, 11, 12, 13}));
  x = buffer.wrapped(0, {4});
  x.at(1) = -1;
  CHECK(equal(x, {0, -1, 2, 3}));
  x = lz::irfft(buffer.wrapped(0, {4}).view(lz::complex64), {.batch_size = 1});
  CHECK(equal(x, {1, -1}));
  CHECK(buffer.values() == Floats{0, 1, 2, 3});
}

TEST_CASE("wrap takes any strides") {
  ON_EACH_BACKEND();
  const Buffer buffer(12);
  CHECK(equal(buffer.wrapped(0, {2, 3}, {.strides = {4, 1}}), {0, 1, 2, 4, 5, 6}));
  CHECK(equal(buffer.wrapped(0, {2, 3}, {.strides = {1, 2}}), {0, 2, 4, 1, 3, 5}));
  CHECK(equal(buffer.wrapped(11, {2, 3}, {.strides = {-6, -2}}), {11, 9, 7, 5, 3, 1}));
  CHECK(equal(buffer.wrapped(2, {2, 3}, {.strides = {3, -1}}), {2, 1, 0, 5, 4, 3}));
  CHECK(equal(buffer.wrapped(1, {2, 3}, {.strides = {0, 1}}), {1, 2, 3, 1, 2, 3}));
  CHECK(equal(buffer.wrapped(7, {2, 2}, {.strides = {0, 0}}), {7, 7, 7, 7}));
  CHECK(buffer.wrapped(0, {3, 1, 4}, {.strides = {4, 99, 1}}).is_evaluated());
  CHECK(equal(buffer.wrapped(5, {}), {5}));
}

TEST_CASE("wrapped memory need only be aligned for its elements") {
  ON_EACH_BACKEND();
  const Buffer buffer(1028);
  for (const int offset : {0, 1, 2, 3}) {
    CAPTURE(offset);
    Floats expected(1024);
    std::iota(expected.begin(), expected.end(), static_cast<float>(offset + 1));
    const lz::Array x = buffer.wrapped(offset, {1024});
    CHECK(equal(x + 1, expected));
    CHECK(is_all(lz::sum(x), 512 * 1023 + 1024 * offset));
    const lz::Array pairs = lz::wrap(buffer.at(offset), {2}, lz::complex64, x.device());
    const double first = offset;
    CHECK(equal(pairs * 2, {{2 * first, 2 * first + 2}, {2 * first + 4, 2 * first + 6}}));
    CHECK(equal(lz::fft(pairs, {.batch_size = 1}), {{2 * first + 2, 2 * first + 4}, {-2, -2}}));
    CHECK(equal(lz::rfft(buffer.wrapped(offset, {2}), {.batch_size = 1}), {2 * first + 1, -1}));
    CHECK(equal(lz::matmul(pairs.reshape({2, 1}), lz::ones({1, 1}, lz::complex64)),
                {{first, first + 1}, {first + 2, first + 3}}));
  }
}

TEST_CASE("wrap refuses bad arguments, and then takes nothing") {
  ON_EACH_BACKEND();
  const Buffer buffer(8);
  const lz::Device device = lz::default_device();
  bool is_released = false;
  const lz::WrapOptions options{.release = [&is_released] { is_released = true; }};
  CHECK_THROWS_SAYING(lz::wrap(nullptr, {2}, lz::float32, device, options), lz::ArgumentError,
                      "wrap: the pointer is null");
  CHECK_THROWS_SAYING(lz::wrap(buffer.at(1), {2}, lz::float64, device, options), lz::ArgumentError,
                      "aligned to 8 bytes");
  CHECK_THROWS_SAYING(buffer.wrapped(0, {-2}, options), lz::ArgumentError, "wrap");
  CHECK_THROWS_SAYING(buffer.wrapped(0, {2, 2}, {.strides = {1}}), lz::ArgumentError,
                      "the strides (1,) do not match the axes of (2, 2)");
  CHECK_THROWS_AS(buffer.wrapped(0, {3}, {.strides = {INT64_MIN}}), lz::ArgumentError);
  lz::synchronize();
  CHECK(!is_released);
  CHECK(lz::wrap(nullptr, {0, 2}, lz::float32, device, options).size() == 0);
  CHECK(is_released);
}

TEST_CASE("release runs once, when no array can read the memory, and may use the library") {
  ON_EACH_BACKEND();
  const Buffer buffer(4);
  int releases = 0;
  const auto release = [&releases] { releases += (lz::array({1}) * 1).item<int>(); };
  lz::Array x = buffer.wrapped(0, {4}, {.release = release});
  const lz::Array lazy = x + 1;
  const lz::Array kept = lz::copy(x);
  x = lz::Array();
  lz::synchronize();
  CHECK(releases == 0);
  lz::synchronize(lazy);
  CHECK(releases == 1);
  lz::synchronize();
  CHECK(releases == 1);
}

TEST_CASE("copy keeps a value from a buffer that is then reused") {
  ON_EACH_BACKEND();
  const Buffer buffer(4);
  const lz::Array whole = lz::copy(buffer.wrapped(0, {4}));
  const lz::Array reshaped = lz::copy(buffer.wrapped(0, {4}).reshape({2, 2}));
  const lz::Array part = lz::copy(buffer.wrapped(0, {4})(lz::Slice{2, {}}));
  CHECK(whole.is_evaluated());
  lz::eval_into(buffer.destination(0, {4}), lz::zeros({4}));
  CHECK(buffer.values() == Floats(4, 0));
  CHECK(equal(whole, {0, 1, 2, 3}));
  CHECK(equal(reshaped, {0, 1, 2, 3}));
  CHECK(equal(part, {2, 3}));
}

TEST_CASE("eval_into writes several outputs from one kernel, with no memory of its own") {
  ON_EACH_BACKEND();
  const Buffer buffer(9);
  const lz::Array x = lz::array({1.0F, 2.0F, 3.0F});
  lz::reset_stats();
  const std::size_t before = lz::stats().bytes_in_use;
  const lz::Array doubled = x * 2;
  lz::eval_into({{buffer.destination(1, {3}), doubled}, {buffer.destination(5, {3}), doubled + x}});
  CHECK(lz::stats().kernel_launches == 1);
  CHECK(lz::stats().peak_bytes_in_use == before);
  CHECK(buffer.values() == Floats{0, 2, 4, 6, 4, 3, 6, 9, 8});

  // The array's value must not live in memory that is the caller's to change.
  lz::eval_into(buffer.destination(0, {9}), lz::zeros({9}));
  CHECK(equal(doubled, {2, 4, 6}));
}

TEST_CASE("eval_into takes evaluated values, library results and host memory") {
  ON_EACH_BACKEND();
  const Buffer buffer(9);
  const lz::Array x = lz::array({{1.0F, 2.0F}, {3.0F, 4.0F}});
  Floats first(4);
  Floats second(4);
  const lz::Array square = lz::matmul(x, x);
  lz::eval_into({{{first.data(), {2, 2}, lz::float32}, x},
                 {{second.data(), {2, 2}, lz::float32}, square},
                 {buffer.destination(1, {2, 2}), square},
                 {buffer.destination(5, {2, 2}), x},
                 {{nullptr, {0}, lz::float32}, lz::zeros({0})}});
  CHECK(buffer.values() == Floats{0, 7, 10, 15, 22, 1, 2, 3, 4});
  CHECK(first == Floats{1, 2, 3, 4});
  CHECK(second == Floats{7, 10, 15, 22});

  lz::eval_into({buffer.at(1), {2}, lz::complex64}, lz::rfft(x(0), {.batch_size = 1}));
  CHECK(buffer.values() == Floats{0, 3, 0, -1, 0, 1, 2, 3, 4});
}

TEST_CASE("a destination may overlap a wrapped input") {
  ON_EACH_BACKEND();
  constexpr int count = 100'000;
  const Buffer buffer(count + 1);
  Floats expected = buffer.values();
  SECTION("reversed") {
    lz::eval_into(buffer.destination(0, {count}), lz::flip(buffer.wrapped(0, {count})));
    std::reverse(expected.begin(), expected.end() - 1);
  }
  SECTION("shifted") {
    lz::eval_into(buffer.destination(1, {count}), buffer.wrapped(0, {count}));
    std::shift_right(expected.begin(), expected.end(), 1);
  }
  SECTION("swapped") {
    constexpr int half = count / 2;
    lz::eval_into({{buffer.destination(0, {half}), buffer.wrapped(half, {half})},
                   {buffer.destination(half, {half}), buffer.wrapped(0, {half})}});
    std::rotate(expected.begin(), expected.begin() + half, expected.end() - 1);
  }
  SECTION("squared") {
    const lz::Array matrix = buffer.wrapped(1, {2, 2});
    lz::eval_into(buffer.destination(1, {2, 2}), lz::matmul(matrix, matrix));
    std::ranges::copy(Floats{7, 10, 15, 22}, expected.begin() + 1);
  }
  CHECK((buffer.values() == expected));
}

TEST_CASE("eval_into refuses a destination that does not match, and writes nothing") {
  ON_EACH_BACKEND();
  const Buffer buffer(4);
  const lz::Array x = lz::ones({2});
  CHECK_THROWS_SAYING(
      lz::eval_into({{buffer.destination(0, {2}), x}, {buffer.destination(2, {1, 2}), x}}),
      lz::ArgumentError, "(1, 2)");
  CHECK_THROWS_SAYING(lz::eval_into({buffer.at(0), {2}, lz::int32}, x), lz::ArgumentError, "int32");
  CHECK_THROWS_AS(lz::eval_into({nullptr, {2}, lz::float32}, x), lz::ArgumentError);
  CHECK(buffer.values() == Floats{0, 1, 2, 3});
}

TEST_CASE("data is row-major, and stays put while the array holds its value") {
  ON_EACH_BACKEND();
  const lz::Array x = lz::array({{1.0F, 2.0F}, {3.0F, 4.0F}}).T();
  const void* data = x.data();
  lz::eval(x + 1, lz::sum(x));
  lz::clear_caches();
  CHECK(x.data() == data);
  CHECK(equal(lz::wrap(data, {4}, lz::float32, x.device()), {1, 3, 2, 4}));
}

TEST_CASE("prepare leaves nothing to plan or compile, and runs nothing") {
  ON_EACH_BACKEND();
  const lz::Array x = filled(64, 1);
  const lz::Array y = lz::sum(lz::abs2(lz::fft(x + 1, {.batch_size = 1})));
  start_afresh();
  lz::prepare({y});
  CHECK(!y.is_evaluated());
  CHECK(kernels_loaded() > 0);
  CHECK(lz::stats().kernel_launches + lz::stats().fft_calls == 0);
  lz::reset_stats();
  CHECK(y.item<float>() == 128 * 128);
  CHECK(lz::stats().plans_built + kernels_loaded() == 0);
}

#ifdef LAZULI_HAS_CUDA

TEST_CASE("an upload from pinned memory has copied when it returns", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  const auto pinned = gpu.pinned_floats(1000);
  const std::span values(pinned.get(), 1000);
  std::ranges::fill(values, 1);
  gpu.delay(lz::cuda_stream());
  const lz::Array x = lz::array(values);
  std::ranges::fill(values, 2);
  CHECK(is_all(x, 1));
}

TEST_CASE("an upload from pageable memory has copied when it returns", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  Floats values(GENERATE(10, 100'000, 10'000'000), 1);
  gpu.delay(lz::cuda_stream());
  const lz::Array x = lz::array(values);
  std::ranges::fill(values, 2);
  CHECK(is_all(x, 1));
}

TEST_CASE("frames pass through the caller's buffers on the caller's stream", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  constexpr int count = 4096;
  constexpr int frames = 8;
  const auto stream = gpu.make_stream();
  const auto host = gpu.pinned_floats(count * frames);
  const auto device = gpu.device_floats(count);
  for (int i = 0; i < count * frames; ++i) host.get()[i] = static_cast<float>(i);
  {
    const lz::StreamScope scope(stream.get());
    for (int frame = 0; frame < frames; ++frame) {
      float* samples = host.get() + frame * count;
      gpu.delay(stream.get());
      gpu.copy(device.get(), samples, count * sizeof(float), stream.get());
      const lz::Array y = lz::wrap(device.get(), {count}, lz::float32, lz::default_device()) * 2;
      if (frame % 2 == 0) {
        lz::eval_into({samples, {count}, lz::float32}, y);
      } else {
        gpu.copy(samples, y.data(), count * sizeof(float), stream.get());
      }
    }
  }
  gpu.finish(stream.get());
  int right = 0;
  for (int i = 0; i < count * frames; ++i) right += host.get()[i] == static_cast<float>(2 * i);
  CHECK(right == count * frames);
}

TEST_CASE("a GPU wraps pinned host memory, and refuses pageable", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  const auto pinned = gpu.pinned_floats(4);
  std::fill_n(pinned.get(), 4, 3.0F);
  const lz::Array x = lz::wrap(pinned.get(), {4}, lz::float32, lz::default_device());
  CHECK(is_all(x + 1, 4));
  CHECK(x.to_vector<float>() == Floats(4, 3));
  const Floats pageable(4);
  CHECK_THROWS_SAYING(lz::wrap(pageable.data(), {4}, lz::float32, x.device()), lz::ArgumentError,
                      "copy host data with lazuli::array");
}

#endif
