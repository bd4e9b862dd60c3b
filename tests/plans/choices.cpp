// What the planner chooses on an H100, and the reasons that it gives. Each rule is tested on both
// sides of its limit, so these fail if a route is turned off, or is taken where it should not be.
#include "tests/plans/planning.hpp"

using namespace lazuli::test;
using lz::Array;
using lz::Slice;
using lz::StepKind;

namespace {

using Steps = std::vector<StepKind>;
constexpr StepKind kernel = StepKind::kernel;

/// The steps of an array's plan, which must be of these kinds.
std::vector<lz::Step> plan_of(const Array& x, const Steps& expected) {
  const lz::Report report = lz::explain({x});
  INFO(report);
  Steps kinds;
  for (const lz::Step& step : report.steps) kinds.push_back(step.kind);
  REQUIRE(kinds == expected);
  return report.steps;
}

std::string route_of_one_kernel(const Array& x) { return plan_of(x, {kernel})[0].route; }

Array power_spectrum(std::int64_t length, lz::FftOptions options = {}) {
  return lz::abs2(lz::fft(stored({256, length}, lz::complex64) * stored({length}), options));
}

Array nearest(std::int64_t points, std::int64_t dimensions) {
  return lz::argmin(lz::matmul(stored({points, dimensions}), stored({64, dimensions}).T()), 1);
}

Array softmax_of(std::int64_t rows, std::int64_t length) {
  const Array x = stored({rows, length});
  const Array e = lz::exp(x - lz::max(x, 1, {.keepdims = true}));
  return e / lz::sum(e, 1, {.keepdims = true});
}

}  // namespace

TEST_CASE("a transform is fused where it can be, and otherwise says what stopped it") {
  ON_PLANNED_H100();
  for (const std::int64_t length : {2, 8, 1000, 2860, 16384})
    CHECK(mentions(route_of_one_kernel(power_spectrum(length)), "fused with its neighbours"));
  CHECK(mentions(lz::explain({power_spectrum(1009)}).steps.back().route, "a padded convolution"));
  CHECK(mentions(plan_of(power_spectrum(32768), {kernel, kernel})[1].route, "split into passes"));

  const auto why = [](const Array& x) {
    return plan_of(x, {kernel, StepKind::fft, kernel})[1].route;
  };
  CHECK(why(power_spectrum(1 << 23)) ==
        "cuFFT, 2 a call: a row does not fit a block, and sub-batches save memory");
  CHECK(why(lz::abs2(lz::fft(stored({256, 29}, lz::complex128) * 2))) ==
        "cuFFT: the library is more accurate at this length");
  CHECK(why(power_spectrum(1024, {.batch_size = 256})) == "cuFFT: a batch size is set");
  {
    const ScopedOptions capped({.fft_scratch_bytes = 32 << 20});
    CHECK(why(power_spectrum(32768)) ==
          "cuFFT, 64 a call: a row does not fit a block, and scratch memory is limited");
  }
  const ScopedOptions unfused({.fuse_fft = false});
  CHECK(why(power_spectrum(1024)) == "cuFFT: fusion of transforms is off");
}

TEST_CASE("a lone transform goes to the library, unless that would need kernels around it") {
  ON_PLANNED_H100();
  const Array x = stored({64, 256, 32}, lz::complex64);
  for (const int axis : {0, 2}) {
    CHECK(plan_of(lz::fft(x, {.axis = axis}), {StepKind::fft})[0].route ==
          "cuFFT: there is nothing to fuse it with");
  }
  CHECK(mentions(route_of_one_kernel(lz::fft(x, {.axis = 1})), "fused with its neighbours"));
}

TEST_CASE("kernels take turns with a library transform, within the scratch budget") {
  ON_PLANNED_H100();
  const Steps around = {kernel, StepKind::fft, kernel};
  for (const lz::Step& step : plan_of(power_spectrum(1024, {.batch_size = 100}), around))
    CHECK(step.calls == 3);
  const ScopedOptions unfused({.fuse_fft = false});
  for (const lz::Step& step : plan_of(power_spectrum(1009), around)) CHECK(step.calls == 1);

  // The whole product and spectrum would be 2 GiB each.
  const Array large = power_spectrum(1 << 20);
  for (const lz::Step& step : plan_of(large, around)) CHECK(step.calls == 16);
  CHECK(lz::explain({large}).peak_bytes <= (1 << 30) + lz::options().fft_scratch_bytes);
}

TEST_CASE("a sum across the rows of a transform is folded in the transform's kernel") {
  ON_PLANNED_H100();
  const auto welch = [](std::int64_t frames) {
    return lz::sum(lz::abs2(lz::fft(stored({frames, 1024}, lz::complex64))), 0);
  };
  const auto folded = plan_of(welch(4096), {kernel, kernel});
  CHECK(mentions(folded[0].summary, "fft, abs2, partial sum"));
  CHECK(folded[0].bytes_written == 4096 / 16 * 1024 * sizeof(float));

  const auto unfolded = plan_of(welch(15), {kernel, kernel});
  CHECK(!mentions(unfolded[0].summary, "partial sum"));
  CHECK(unfolded[0].reason == "ends a step of a transform");
}

TEST_CASE("a product that is only reduced is not stored, unless the library makes up for that") {
  ON_PLANNED_H100();
  const auto is_nested = [](const Array& x) {
    return mentions(lz::explain({x}).steps[0].route, "reduced again");
  };
  for (const std::int64_t dimensions : {3, 33, 256}) {
    const Array labels = nearest(1 << 20, dimensions);
    CHECK(is_nested(labels));
  }
  const Array labels = nearest(1 << 20, 257);
  plan_of(labels, {StepKind::gemm, kernel});

  const Array held = lz::matmul(stored({1 << 20, 32}), stored({32, 64}));
  CHECK(plan_of(lz::argmin(held, 1), {kernel, kernel})[0].reason == "an array still holds it");
}

TEST_CASE("a product reads views in place, and splits a long inner extent for few columns") {
  ON_PLANNED_H100();
  const Array a = stored({8192, 8192});
  plan_of(lz::matmul(a.T(), a(Slice{}, Slice{7, 71})), {StepKind::gemm});
  CHECK(plan_of(lz::matmul(a, a(Slice{}, Slice{{}, {}, 2})), {kernel, StepKind::gemm})[0].reason ==
        "feeds a library call");
  CHECK(mentions(plan_of(lz::matmul(a, stored({8192, 16})), {StepKind::gemm, kernel})[0].route,
                 "cut into parts"));
  CHECK(mentions(route_of_one_kernel(lz::matmul(a, stored({8192, 8}))), "few columns"));
}

TEST_CASE("a short sum of a broadcast becomes additions") {
  ON_PLANNED_H100();
  const auto closest = [](std::int64_t dimensions) {
    const Array p = stored({2048, dimensions});
    return lz::min(lz::sum(lz::square(lz::expand_dims(p, 1) - p), 2), 1);
  };
  CHECK(mentions(plan_of(closest(4), {kernel})[0].summary, "add"));
  CHECK(mentions(lz::explain({closest(5)}).steps[0].route, "reduced again"));
}

TEST_CASE("a small update of an array that nothing else holds is written in place") {
  ON_PLANNED_H100();
  const auto bytes_written = [](std::int64_t rows, bool is_shared) {
    Array x = stored({1024, 1024});
    const Array other = is_shared ? x : Array();
    x.at(Slice{0, rows}) = 1;
    return plan_of(x, {kernel})[0].bytes_written;
  };
  constexpr std::size_t row = 1024 * sizeof(float);
  CHECK(bytes_written(256, false) == 256 * row);
  CHECK(bytes_written(257, false) == 1024 * row);
  CHECK(bytes_written(256, true) == 1024 * row);
}

TEST_CASE("up to eight pieces are joined in one kernel, and more are written one by one") {
  ON_PLANNED_H100();
  const Array piece = stored({1000});
  plan_of(lz::concatenate(std::vector(8, piece)), {kernel});
  CHECK(plan_of(lz::concatenate(std::vector(9, piece)), Steps(9, kernel))[0].reason ==
        "is part of an update in place");
}

TEST_CASE("a transposed input goes through tiles") {
  ON_PLANNED_H100();
  const Array x = stored({4096, 4096});
  CHECK(mentions(route_of_one_kernel(x + x), "elementwise"));
  CHECK(mentions(route_of_one_kernel(x.T() + x), "tiles of"));
}

TEST_CASE("rows stay on chip while they fit, and are streamed otherwise") {
  ON_PLANNED_H100();
  CHECK(mentions(route_of_one_kernel(softmax_of(1024, 32768)), "rows on chip"));
  const lz::Report report = lz::explain({softmax_of(1024, 32769)});
  INFO(report);
  CHECK(mentions(report.steps[0].route, "rows streamed"));
  CHECK(mentions(report.steps.back().route, "elementwise"));
  CHECK(mentions(lz::explain({lz::sum(stored({4096, 4096}), 0)}).steps[0].route, "strided rows"));
}

TEST_CASE("a value is stored only where that is cheaper than computing it again") {
  ON_PLANNED_H100();
  const Array x = stored({2048, 2048});
  const auto stencil = [](const Array& u) { return u + lz::roll(u, 1, 0) + lz::roll(u, -1, 0); };
  plan_of(stencil(x * 2), {kernel});
  CHECK(plan_of(stencil(lz::sin(lz::exp(x)) * lz::log(x)), {kernel, kernel})[0].reason ==
        "would cost more to recompute");

  // A costly window is worth a launch of its own only over many rows.
  const Array window = lz::cos(lz::exp(stored({4096})));
  plan_of(stored({16, 4096}) * window, {kernel});
  CHECK(plan_of(stored({65536, 4096}) * window, {kernel, kernel})[0].reason ==
        "would cost more to recompute");
}

TEST_CASE("a time loop on a large grid takes many steps a pass") {
  ON_PLANNED_H100();
  const auto after_24_steps = [](Array u) {
    for (int step = 0; step < 24; ++step) u = lz::roll(u, 1, 0) + lz::roll(u, -1, 1);
    return u;
  };
  const Array large = stored({5000, 7001}), small = stored({1000, 1000});
  CHECK(passes_over(large, after_24_steps(large)) == 1);
  CHECK_FALSE(mentions(lz::explain({after_24_steps(small)}).steps[0].route, "updates a pass"));
  // A narrow grid is mostly frame.
  for (const lz::Shape& shape : {lz::Shape{100000, 128}, lz::Shape{511, 100000}})
    CHECK_FALSE(
        mentions(lz::explain({after_24_steps(stored(shape))}).steps[0].route, "updates a pass"));
}

TEST_CASE("a draw is made where it is read, or by the library") {
  ON_PLANNED_H100();
  lz::Generator generator(1);
  CHECK(mentions(route_of_one_kernel(generator.normal({1000}) * 2), "drawn where it is read"));
  plan_of(generator.normal({1000}), {StepKind::random});
  const ScopedOptions unfused({.fuse_random = false});
  CHECK(plan_of(generator.normal({1000}) * 2, {StepKind::random, kernel})[0].route ==
        "cuRAND: fusion of draws is off");
}

TEST_CASE("a route does not depend on the options or the device at the time of planning") {
  ON_PLANNED_H100();
  const Array x = lz::irfft2(stored({8, 34, 18}, lz::complex64) * 2);
  const auto sources = [&] {
    std::string all;
    for (const lz::Step& step : lz::explain({x}).steps) all += step.summary + step.source;
    return all;
  };
  const std::string usual = sources();
  const ScopedOptions unfused({.fuse = false, .fft_batch_size = 1});
  const lz::DeviceScope elsewhere(planning_device(h100()));
  CHECK(sources() == usual);
}

TEST_CASE("a product is routed by its sizes, whichever way it was written") {
  ON_PLANNED_H100();
  const auto batch = [](std::int64_t count, std::int64_t side, lz::DType dtype = lz::float32) {
    return lz::matmul(stored({count, side, side}, dtype), stored({count, side, side}, dtype));
  };
  CHECK(mentions(route_of_one_kernel(batch(100000, 4)), "inputs in tiles"));
  CHECK(mentions(route_of_one_kernel(batch(5000, 96)), "small matrices"));
  plan_of(batch(5000, 97), {StepKind::gemm});
  for (const auto& [dtype, side] :
       {std::pair{lz::float16, 32}, {lz::float64, 40}, {lz::complex64, 56}, {lz::complex128, 32}}) {
    plan_of(batch(5000, side, dtype), {kernel});
    plan_of(batch(5000, side + 1, dtype), {StepKind::gemm});
  }
  plan_of(batch(10, 4), {StepKind::gemm});
  plan_of(lz::exp(lz::matmul(stored({4000, 48}), stored({48, 4000}))), {kernel});
  plan_of(lz::matmul(stored({4000, 49}), stored({49, 4000})), {StepKind::gemm});
  plan_of(lz::matmul(lz::exp(stored({4000, 4000})), stored({4000})), {kernel});
  plan_of(lz::matmul(stored({4000, 4000}), stored({4000})), {StepKind::gemm});

  const auto written_out = [](std::int64_t inner) {
    return lz::sum(stored({1000, inner, 1}) * stored({inner, 1000}), 1);
  };
  CHECK(mentions(route_of_one_kernel(written_out(48)), "inputs in tiles"));
  plan_of(written_out(49), {StepKind::gemm});
}

TEST_CASE("the products of a loop are kernels, unless each outlasts a call of the library") {
  ON_PLANNED_H100();
  const auto library_calls = [](const lz::Shape& state, int turns) {
    Array h = stored(state);
    const Array weights = stored({state[-1], state[-1]});
    for (int turn = 0; turn < turns; ++turn) h = lz::tanh(lz::matmul(h, weights));
    return std::ranges::count(lz::explain({h}).steps, StepKind::gemm, &lz::Step::kind);
  };
  CHECK(library_calls({100}, 10) == 0);
  CHECK(library_calls({300, 300}, 10) == 0);
  CHECK(library_calls({300, 300}, 1) == 1);
  CHECK(library_calls({500, 500}, 10) == 10);
  CHECK(library_calls({20, 150}, 10) == 0);
}

TEST_CASE("an activation is computed where its product is, and not in the next one") {
  ON_PLANNED_H100();
  const Array weights = stored({200, 200});
  Array h = stored({200, 200});
  for (int turn = 0; turn < 4; ++turn) h = lz::tanh(lz::matmul(h, weights));
  for (const lz::Step& step : lz::explain({h}).steps) CHECK(mentions(step.summary, "sum, tanh"));
}

TEST_CASE("a row with much work for each element is split sooner") {
  ON_PLANNED_H100();
  const Array x = stored({20000});
  CHECK(lz::explain({lz::sum(x * x)}).steps.size() == 1);
  CHECK(lz::explain({lz::sum(lz::sqrt(x / (1 + x)))}).steps.size() == 2);
}

TEST_CASE("a reduction gets tiles where it reuses its inputs and fills the device") {
  ON_PLANNED_H100();
  const auto filter = [](std::int64_t length, std::int64_t step) {
    return route_of_one_kernel(
        lz::sum(lz::sliding_window(stored({length}), 32, step) * stored({32}), 1));
  };
  CHECK(mentions(filter(1 << 24, 1), "inputs in tiles"));
  CHECK(mentions(filter(1 << 24, 31), "inputs in tiles"));
  CHECK(mentions(filter(1 << 24, 32), "rows on chip"));
  CHECK(mentions(filter(1000, 1), "rows on chip"));
  const Array few_long_rows = lz::sum(lz::abs(stored({8, 1}) - stored({1 << 24})), 1);
  CHECK(mentions(plan_of(few_long_rows, {kernel, kernel})[0].route, "rows streamed"));
}

TEST_CASE("the CPU stores a padding that many taps read, and a GPU puts it in a tile") {
  const auto filter = [](const Array& x, const Array& taps) {
    return lz::sum(lz::sliding_window(lz::pad(x, {{63, 0}}), 64) * taps, 1);
  };
  {
    const lz::DeviceScope scope(lz::Device::cpu());
    const Array x = lz::copy(lz::ones({1 << 14})), taps = lz::copy(lz::ones({64}));
    plan_of(filter(x, taps), {kernel, kernel});
    plan_of(filter(x(Slice{0, 100}), taps), {kernel});
    // Windows are not stored, even where they are padded.
    const Array padded = lz::pad(lz::sliding_window(x, 64), {{7, 0}}, {.axes = 0});
    const Array sums = lz::sum(lz::abs(lz::sliding_window(padded, 8, 1, 0)), {1, 2});
    CHECK(lz::explain({sums}).peak_bytes < padded.size() * sizeof(float));
    const Array image = lz::copy(lz::ones({512, 512})), box = lz::copy(lz::ones({4, 4}));
    CHECK(lz::explain({lz::dsp::convolve(image, box, lz::dsp::Mode::same)}).peak_bytes < 3 << 20);
    CHECK(equal(filter(x, taps), lz::minimum(lz::arange(1 << 14, lz::float32) + 1, 64)));
  }
  ON_PLANNED_H100();
  plan_of(filter(stored({1 << 24}), stored({64})), {kernel});
}

TEST_CASE("a few long sums of products are cut into parts") {
  ON_PLANNED_H100();
  const auto first_route = [](const Array& x) { return lz::explain({x}).steps[0].route; };
  const auto gram = [&](std::int64_t length, std::int64_t side, lz::DType dtype = lz::float32) {
    return first_route(
        lz::matmul(stored({length, side}, dtype).T(), stored({length, side}, dtype)));
  };
  CHECK(mentions(gram(1000003, 20), "inputs in tiles"));
  CHECK(mentions(gram(1024, 64), "cut into parts"));
  CHECK(mentions(gram(1023, 64), "cuBLAS"));
  CHECK(mentions(gram(1024, 65), "cuBLAS"));
  CHECK(mentions(gram(1000000, 96), "cut into parts"));
  CHECK(mentions(gram(1000000, 97), "cuBLAS"));
  CHECK(mentions(gram(1000000, 32, lz::float16), "cut into parts"));
  CHECK(mentions(gram(1000000, 40, lz::float16), "cuBLAS"));

  const Array y = stored({1000000});
  const auto lags = [&](std::int64_t count) {
    return first_route(lz::sum(lz::sliding_window(stored({999999 + count}), 1000000) * y, 1));
  };
  CHECK(mentions(lags(50000), "cut into parts"));
  CHECK_FALSE(mentions(lags(51000), "cut into parts"));
  // Each element of a stored matrix is read once, so tiles have nothing to save.
  CHECK(mentions(first_route(lz::sum(stored({20, 1000000}) * y, 1)), "rows streamed"));
}

TEST_CASE("a long product of a half type is padded to whole vectors for the library") {
  ON_PLANNED_H100();
  const auto product = [](std::int64_t side, std::int64_t inner) {
    return lz::matmul(stored({side, inner}, lz::float16), stored({inner, side}, lz::float16));
  };
  const Steps padded = {kernel, kernel, StepKind::gemm, kernel};
  CHECK(mentions(plan_of(product(90, 200000), padded)[2].route, "padded to whole vectors"));
  plan_of(product(49, 200000), padded);
  CHECK(mentions(lz::explain({product(47, 200000)}).steps[0].route, "cut into parts"));
  plan_of(product(96, 200000), {StepKind::gemm});
  plan_of(product(90, 1023), {StepKind::gemm});
  plan_of(product(1501, 200000), {StepKind::gemm});
}

TEST_CASE("a separable filter of a few taps is one kernel, unless it is padded") {
  ON_PLANNED_H100();
  const auto blur = [](const Array& image, std::int64_t size) {
    const Array taps = stored({size});
    const Array along_rows = lz::sum(lz::sliding_window(image, size, 1, 1) * taps, 2);
    return lz::sum(lz::sliding_window(along_rows, size, 1, 0) * taps, 2);
  };
  const Array image = stored({3000, 2000});
  CHECK(mentions(route_of_one_kernel(blur(image, 7)), "inputs in tiles"));
  plan_of(blur(image, 8), {kernel, kernel});
  plan_of(blur(lz::pad(image, 3, {.mode = lz::PadMode::reflect}), 7), {kernel, kernel});
  plan_of(blur(lz::exp(image), 7), {kernel, kernel});
}

TEST_CASE("windows are copied for the library only if many columns read them") {
  ON_PLANNED_H100();
  const auto bank = [](std::int64_t hop, std::int64_t columns) {
    return lz::matmul(lz::sliding_window(stored({4000000}), 200, hop), stored({200, columns}));
  };
  CHECK(mentions(route_of_one_kernel(bank(1, 288)), "inputs in tiles"));
  plan_of(bank(1, 289), {kernel, StepKind::gemm});
  plan_of(bank(20, 96), {kernel});
  plan_of(bank(20, 97), {kernel, StepKind::gemm});
  plan_of(bank(150, 32), {kernel});
  plan_of(bank(50, 1), {kernel});
  const Array patches =
      lz::sliding_window(lz::sliding_window(stored({999, 999}), 15, 1, 0), 15, 1, 1);
  CHECK(mentions(route_of_one_kernel(lz::tensordot(patches, stored({15, 15}))), "inputs in tiles"));
}

TEST_CASE("a product takes the work after it, where that saves a pass") {
  ON_PLANNED_H100();
  constexpr StepKind gemm = StepKind::gemm;
  const Array x = stored({8, 512, 256}), w = stored({256, 256}), bias = stored({256});
  const auto layer = [&](const Array& in, double least) {
    return lz::maximum(lz::matmul(in, w) * 0.5 + bias, least);
  };
  const Array one = layer(x, 0), two = layer(layer(x, 0), 0), other_limit = layer(x, 1);
  plan_of(one, {gemm});
  plan_of(two, {gemm, gemm});
  plan_of(other_limit, {gemm, kernel});
  const Array by_row = lz::matmul(x, w) + stored({512, 1}), by_zero = lz::matmul(x, w) * 0;
  plan_of(by_row, {gemm, kernel});
  plan_of(by_zero, {gemm, kernel});
  const Array held = lz::matmul(x, w);
  plan_of(held + bias, {gemm, kernel});
}

TEST_CASE("a large stencil gets register tiles, and holds an inner stencil that is cheap") {
  ON_PLANNED_H100();
  const auto smooth = [](const Array& u) { return lz::roll(u, 1, 0) + lz::roll(u, -1, 1) + u; };
  const Array large = stored({2048, 2048}), small = stored({64, 64});
  CHECK(mentions(route_of_one_kernel(smooth(large)), "stencil"));
  CHECK(!mentions(route_of_one_kernel(smooth(small)), "stencil"));
  const Array cheap = smooth(smooth(large)), dear = smooth(lz::pow(smooth(large), large));
  CHECK(mentions(route_of_one_kernel(cheap), "stencil"));
  plan_of(dear, {kernel, kernel});
}

TEST_CASE("einsum takes the cheapest order, and tiny determinants are one kernel") {
  ON_PLANNED_H100();
  const Array a = stored({4096, 4096}), v = stored({4096, 16});
  const lz::Report chain = lz::explain({lz::einsum("ij,kj,kl->il", {a, a, v})});
  INFO(chain);
  for (const lz::Step& step : chain.steps) CHECK(step.bytes_written < 4096 * 4096);
  CHECK(lz::explain({lz::det(stored({1 << 20, 4, 4}))}).steps.size() == 1);
}
