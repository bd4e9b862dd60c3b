// `compile`: tracing, signatures, constants, draws and destinations.
#include "tests/runtime/gpu.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {

TEST_CASE("a body is traced once for each set of shapes and types") {
  ON_EACH_BACKEND();
  int traces = 0;
  const Function f = compile([&](const Arrays& in) -> Arrays {
    ++traces;
    return {in[0] * in[1] + 1, sum(in[0])};
  });
  const Array x = array({1, 2, 3});
  for (int gain = 0; gain < 40; ++gain) {
    const Arrays y = f({x, array({gain}).reshape({})});
    CHECK(equal(y[0], std::vector{gain + 1, 2 * gain + 1, 3 * gain + 1}));
    CHECK(equal(y[1], {6}));
  }
  CHECK(traces == 1);
  CHECK(equal(f({x, x})[0], {2, 5, 10}));
  CHECK(equal(x, {1, 2, 3}));
  CHECK(f.explain({x, x}).steps.size() <= 2);
  CHECK(traces == 2);
}

TEST_CASE("a function keeps its latest 32 signatures") {
  const DeviceScope scope(Device::cpu());
  int traces = 0;
  const Function f = compile([&](const Arrays& in) {
    ++traces;
    return in;
  });
  for (const int last : {32, 32, 33, 1}) {
    for (int n = 1; n <= last; ++n) CHECK(f({zeros({n, 0})})[0].shape() == Shape{n, 0});
  }
  CHECK(traces == 34);
}

TEST_CASE("results may be arguments, constants, repeats or empty") {
  ON_EACH_BACKEND();
  const Array constant = array({7, 8});
  const Function f = compile([&](const Arrays& in) -> Arrays {
    const Array twice = in[0] * 2;
    return {in[0], constant, twice, twice, in[0].reshape({2, 1}), in[1], arange(2)};
  });
  for (int call = 0; call < 5; ++call) {
    const Arrays y = f({array({call, 1}), zeros({0, 4})});
    for (const int i : {0, 4}) CHECK(equal(y[i], std::vector{call, 1}));
    for (const int i : {2, 3}) CHECK(equal(y[i], std::vector{2 * call, 2}));
    CHECK(equal(y[1], constant));
    CHECK(y[5].shape() == Shape{0, 4});
    CHECK(equal(y[6], {0, 1}));
  }
}

TEST_CASE("costly constants are computed once, and library calls in every call") {
  ON_EACH_LIBRARY_BACKEND();
  const Array taps = noise({40}, complex64, 2), mix = noise({300, 300}, complex64, 3);
  const Body body = [&](const Arrays& in) -> Arrays {
    const FftOptions library{.n = 300, .batch_size = 1000};
    return {abs2(matmul(fft(in[0], library) * fft(taps, library), mix))};
  };
  const Function f = compile(body);
  const Array x = noise({200, 300}, complex64);
  const Array expected = copy(body({x})[0]);
  f({x});
  reset_stats();
  for (int call = 0; call < 12; ++call) CHECK(relative_error(f({x})[0], expected) < 1e-5);
  CHECK(stats().fft_calls == 12);
  CHECK(stats().gemm_calls == 12);
  CHECK(stats().plans_built == 0);
}

TEST_CASE("a function draws what its body would have drawn") {
  ON_EACH_LIBRARY_BACKEND();
  const RandomBody body = [](const Arrays& in, Generator& random) -> Arrays {
    const Array first = in[0] + random.uniform({5});
    const Array walk = fori_loop(3, {first}, [&](const Array&, const Arrays& s) -> Arrays {
      return {s[0] + random.normal({5})};
    })[0];
    const Array few = random.poisson({5}, {.lambda = 4}),
                many = random.poisson({5}, {.lambda = 1e6});
    return {walk, few, many, random.bits({3})};
  };
  const Function f = compile(body);
  const Array x = noise({5}, float32);
  for (const std::uint64_t seed : {1, 2}) {
    Generator plain(seed, 6), given(seed, 6);
    for (int call = 0; call < 5; ++call) {
      const Arrays expected = body({x}, plain), y = f({x}, given);
      eval(expected);
      for (int i = 0; i < 4; ++i) CHECK(identical(y[i], expected[i]));
      CHECK(given.offset() == plain.offset());
    }
  }
}

TEST_CASE("inside another body, a function is traced as part of it") {
  ON_EACH_BACKEND();
  const Function twice = compile([](const Arrays& in) -> Arrays { return {2 * in[0]}; });
  const Function f = compile([&](const Arrays& in) {
    return fori_loop(10, twice(in), [&](const Array&, const Arrays& s) { return twice(s); });
  });
  CHECK(equal(f({array({1, 3})})[0], {2048, 6144}));
}

TEST_CASE("a function reads and writes the caller's memory, however it lies") {
  ON_EACH_BACKEND();
  const Function f = compile([](const Arrays& in) -> Arrays { return {flip(in[0]) + in[0] * 2}; });
  std::vector<float> values(72);
  for (int i = 0; i < 72; ++i) values[i] = static_cast<float>(i);
  for (const auto& [from, to] : {std::pair(0, 32), {1, 32}, {0, 33}, {0, 0}, {4, 8}}) {
    const Array memory = array(values);
    auto* const start = static_cast<float*>(const_cast<void*>(memory.data()));
    f.into({{start + to, {32}, float32}}, {wrap(start + from, {32}, float32, default_device())});
    synchronize();
    std::vector<float> expected = values;
    for (int i = 0; i < 32; ++i) expected[to + i] = values[from + 31 - i] + 2 * values[from + i];
    CHECK(equal(memory, expected));
  }
  std::vector<float> on_host(32);
  f.into({{on_host.data(), {32}, float32}}, {ones({32})});
  synchronize();
  CHECK(on_host == std::vector<float>(32, 3));
}

TEST_CASE("a function's mistakes are named, and lose nothing") {
  const Array x = array({1.0F, 2.0F});
  Generator random(1);
  const auto call = [&](const RandomBody& body) { return compile(body)({x}, random); };
  CHECK_THROWS_WITH(
      call([](const Arrays& in, Generator&) { return sum(in[0]) > 0 ? in : Arrays{}; }),
      ContainsSubstring("has no value"));
  CHECK_THROWS_WITH(
      call([](const Arrays&, Generator&) -> Arrays { return {Generator(2).uniform({2})}; }),
      ContainsSubstring("a generator that it was not given"));
  CHECK_THROWS_WITH(call([](const Arrays& in, Generator& own) {
                      own = Generator(2);
                      return in;
                    }),
                    ContainsSubstring("not assign to it"));
  CHECK(random.offset() == 0);
  CHECK_THROWS_WITH(compile([](const Arrays& in, Generator&) { return in; })({x}),
                    ContainsSubstring("needs one"));
  CHECK_THROWS_WITH(compile(Body{}), ContainsSubstring("the body is empty"));

  const Function same = compile([](const Arrays& in) { return in; });
  std::array<float, 3> out{};
  CHECK_THROWS_WITH(same.into({}, {x}), ContainsSubstring("0 destinations for 1 results"));
  CHECK_THROWS_WITH(same.into({{out.data(), {3}, float32}}, {x}),
                    ContainsSubstring("float32 (3,)"));
  CHECK(equal(same({x})[0], {1, 2}));
}

#ifdef LAZULI_HAS_CUDA
TEST_CASE("a function is recorded into the caller's graph", "[gpu]") {
  ON_GPU();
  const CallersGpu gpu;
  const Array mix = noise({300, 300}, float32, 3);
  const Body body = [&](const Arrays& in) -> Arrays {
    const Array mixed = matmul(real(fft(in[0], {.batch_size = 200})), mix);
    return while_loop([](const Arrays& s) { return max(abs(s[0])) > 1; }, {mixed},
                      [](const Arrays& s) -> Arrays { return {roll(s[0], 1, 1) / 2}; }, 40);
  };
  const Function f = compile(body);
  const Shape shape{200, 300};
  const auto in = gpu.device_floats(60000), out = gpu.device_floats(60000);
  const auto stream = gpu.make_stream();
  const Array argument = wrap(in.get(), shape, float32, default_device());
  const auto fill = [&](const Array& x) {
    synchronize(x);
    gpu.copy(in.get(), x.data(), 240000, stream.get());
    gpu.finish(stream.get());
  };
  const auto capture = [&](const std::function<void()>& work) {
    CUgraph graph = nullptr;
    REQUIRE(gpu.api.cuStreamBeginCapture(stream.get(), CU_STREAM_CAPTURE_MODE_GLOBAL) ==
            CUDA_SUCCESS);
    {
      const StreamScope scope(stream.get());
      work();
    }
    REQUIRE(gpu.api.cuStreamEndCapture(stream.get(), &graph) == CUDA_SUCCESS);
    return std::shared_ptr<CUgraph_st>(graph, gpu.api.cuGraphDestroy);
  };
  const auto call = [&] { f.into({{out.get(), shape, float32}}, {argument}); };
  capture([&] { CHECK_THROWS_WITH(call(), ContainsSubstring("once before the capture")); });
  fill(noise(shape, float32));
  call();
  synchronize();

  const std::size_t bytes = stats().bytes_in_use;
  const auto graph = capture(call);
  CHECK(stats().bytes_in_use == bytes);
  clear_caches();
  CUgraphExec instance = nullptr;
  REQUIRE(gpu.api.cuGraphInstantiateWithFlags(&instance, graph.get(), 0) == CUDA_SUCCESS);
  for (const unsigned seed : {5, 6}) {
    const Array x = noise(shape, float32, seed);
    fill(x);
    REQUIRE(gpu.api.cuGraphLaunch(instance, stream.get()) == CUDA_SUCCESS);
    gpu.finish(stream.get());
    CHECK(relative_error(wrap(out.get(), shape, float32, default_device()), body({x})[0]) < 1e-5);
  }
  gpu.api.cuGraphExecDestroy(instance);
}
#endif

TEST_CASE("wrapped memory is not released inside another function's trace") {
  const DeviceScope on_cpu(Device::cpu());
  const std::vector<float> values(4, 1);
  Generator generator(1);
  const auto draws = [&] { eval(generator.normal({4})); };
  eval(wrap(values.data(), {4}, float32, Device::cpu(), {.release = draws}).reshape({4}));
  const Function f = compile([](const Arrays& in) { return Arrays{in[0] * array({2.0F})}; });
  CHECK(equal(f({ones({2})})[0], {2, 2}));
  synchronize();
  CHECK(generator.offset() == 4);
}

}  // namespace lazuli::test
