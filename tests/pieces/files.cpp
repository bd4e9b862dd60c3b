// Arrays that stay in their files, under memory limits far below their size.
#include <sys/resource.h>

#include <fstream>
#include <sstream>

#include "tests/programs/generator/random_program.hpp"
#include "tests/runtime/gpu.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/oracle.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/scoped_options.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

namespace fs = std::filesystem;

Options with_room(std::size_t bytes) { return {.memory_limit = stats().bytes_in_use + bytes}; }

/// Each result of `f`, saved from a file in pieces, against the same from memory.
void check_in_pieces(const Body& f, const Array& x, std::size_t room) {
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", x);
  const Arrays expected = f({x});
  eval(expected);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CAPTURE(i);
    int pieces = 0;
    double done = 0;
    {
      const ScopedOptions limit(with_room(room));
      const ProgressScope progress([&](double share) {
        ++pieces;
        done = share;
      });
      const Array result = f({open_npy(folder / "x.npy")})[i];
      save_npy(folder / "y.npy", result);
    }
    CHECK(pieces > 3);
    CHECK(done == 1);
    const Array saved = load_npy(folder / "y.npy");
    CHECK(saved.shape() == expected[i].shape());
    CHECK(relative_error(saved, expected[i]) < 1e-12);
  }
}

}  // namespace

TEST_CASE("work on a long signal runs a piece at a time") {
  ON_EACH_LIBRARY_BACKEND();
  const Array taps = noise({31}, float64), sections = dsp::butter(4, {0.1});
  check_in_pieces(
      [&](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        return {(x - mean(x)) / stddev(x),
                argmax(x),
                vector_norm(x),
                dsp::convolve(x, taps, dsp::Mode::same),
                roll(x, 5, 0) + flip(x),
                pad(x, 9, {.mode = PadMode::reflect}),
                diff(cumsum(x, 0), {.n = 2}),
                flip(cummax(x, 0)),
                linear_recurrence(0.9, x),
                dsp::sosfilt(sections, x).output,
                dsp::sosfiltfilt(sections, x),
                dsp::welch(x).power,
                dsp::resample_poly(x, 2, 3),
                histogram(x, 20).counts,
                x + Generator(1).normal(x.shape()),
                x.view(int16)};
      },
      noise({300007}, float64), 1 << 20);
}

TEST_CASE("a matrix is cut along whichever axis its work allows") {
  ON_EACH_LIBRARY_BACKEND();
  const Array weights = noise({512, 3}, float64);
  check_in_pieces(
      [&](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        return {abs(rfft(x)),
                sort(x, {.axis = 0}),
                x.T(),
                sum(x, 0),
                argmin(x),
                softmax(x),
                matmul(x, weights),
                matmul(x.T(), x(ellipsis, Slice{0, 2})),
                cumsum(x, 0)};
      },
      noise({600, 512}, float64), 1 << 20);
}

TEST_CASE("a few long rows are flattened, searched and printed without being held") {
  ON_EACH_LIBRARY_BACKEND();
  const Array x = noise({2, 100003, 2}, float64);
  check_in_pieces(
      [](const Arrays& in) -> Arrays {
        return {flatten(in[0]), in[0].reshape({-1, 4}), histogram(in[0], 20).counts};
      },
      x, 1 << 20);

  const TemporaryFolder folder;
  save_npy(folder / "x.npy", x);
  const auto described = [](const Array& own) {
    const Array found = flatnonzero(abs(own) < 1e-3);
    std::ostringstream printed;
    printed << own;
    return std::pair(printed.str(), found.to_vector<std::int64_t>());
  };
  const auto expected = described(x);
  CHECK(expected.second.size() > 100);
  const ScopedOptions limit(with_room(1 << 20));
  CHECK(described(open_npy(folder / "x.npy")) == expected);
}

TEST_CASE("the random programs give the same from files") {
  ON_EACH_LIBRARY_BACKEND();
  const TemporaryFolder folder;
  int compared = 0;
  for (const std::uint64_t seed : seeds(16)) {
    CAPTURE(seed);
    const auto [arguments, body] = random_function(seed);
    const Array expected = body(arguments).back();
    eval(expected);
    Arrays opened;
    std::size_t bytes = 0;
    for (const Array& x : arguments) {
      const fs::path path = folder / (std::to_string(opened.size()) + ".npy");
      save_npy(path, x);
      opened.push_back(open_npy(path).astype(x.dtype()));
      bytes += static_cast<std::size_t>(x.size()) * itemsize(x.dtype());
    }
    for (std::size_t room = bytes / 2 + 4096;; room *= 4) {
      try {
        const ScopedOptions limit(with_room(room));
        save_npy(folder / "y.npy", body(opened).back());
        break;
      } catch (const OutOfMemory&) {
        REQUIRE(room < 1 << 30);
      }
    }
    CHECK(equal(load_npy(folder / "y.npy").astype(expected.dtype()), expected));
    ++compared;
  }
  CHECK(compared > 0);
}

#ifdef LAZULI_HAS_CUDA
TEST_CASE("a file's pieces keep their order on a caller's stream", "[gpu]") {
  ON_GPU();
  constexpr std::int64_t count = 40'000'003;
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", arange(count));
  const CallersGpu gpu;
  const auto own = gpu.make_stream();
  for (CUstream stream : {own.get(), CU_STREAM_PER_THREAD}) {
    const StreamScope scope(stream);
    const ScopedOptions limit(with_room(128 << 20));
    // The kernels fall behind, so a copy that did not wait would overwrite their input.
    const ProgressScope progress([&](double) { gpu.delay(stream); });
    CHECK(all(open_npy(folder / "x.npy") == arange(count)).item<bool>());
  }
}
#endif

TEST_CASE("files open as NumPy wrote them") {
  ON_EACH_BACKEND();
  const TemporaryFolder folder;
  Oracle numpy;
  for (const char* made :
       {"np.asfortranarray(sample((5, 7), 'float32'))",
        "sample((3, 4), 'complex128').astype('>c16')", "np.array([0, 2, 255], 'uint8').view(bool)",
        "np.zeros((0, 3))", "np.array(2.5)"}) {
    numpy.run("x = " + std::string(made) + "; np.save('" + (folder / "x.npy").string() + "', x)");
    CHECK(equal(open_npy(folder / "x.npy"), load_npy(folder / "x.npy")));
  }
  std::ofstream(folder / "raw") << "abc" << '\1' << '\2' << '\3' << '\0';
  CHECK(equal(open_raw(folder / "raw", int16, 3), {513, 3}));
  CHECK_THROWS_SAYING(open_raw(folder / "raw", int16), FileError, "end 1 into an element of int16");
  CHECK_THROWS_SAYING(open_raw(folder / "raw", int16, 8), FileError, "only 7 bytes");
  CHECK_THROWS_SAYING(open_npy(folder / "raw"), FileError, "open_npy: cannot open");
  CHECK_THROWS_SAYING(open_npy(folder.path()), FileError, "not a regular file");
  REFUSED(open_raw(folder / "raw", int16, -1), "at least 0");
}

TEST_CASE("a save may replace its own input, and a failure leaves the old output whole") {
  ON_EACH_BACKEND();
  const TemporaryFolder folder;
  const fs::path in = folder / "in.npy", out = folder / "out.npy";
  constexpr std::int64_t count = 200000;
  save_npy(in, arange(count));
  save_npy(out, array({7}));
  const ScopedOptions limit(with_room(1 << 20));
  const Array old = open_npy(in);
  save_npy(in, flip(old));
  const Array x = open_npy(in);
  CHECK(equal(max(abs(x + old - (count - 1))), {0}));

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1 << 20, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  CHECK_THROWS_SAYING(save_npy(out, x), FileError, "too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  CHECK_THROWS_SAYING(save_npy("/dev/full", x), FileError, "No space left");
  {
    const ProgressScope cancel([](double) { throw std::logic_error("cancelled"); });
    CHECK_THROWS_SAYING(save_npy(out, x), std::logic_error, "cancelled");
  }
  fs::resize_file(in, count * 4);
  CHECK_THROWS_SAYING(save_npy(out, x), FileError, "it has shrunk");
  CHECK_THROWS_SAYING(open_npy(in), FileError, "truncated");
  fs::remove(in);
  CHECK_THROWS_SAYING(eval(sum(x)), FileError, "it has been removed");
  CHECK(equal(load_npy(out), {7}));
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("what cannot be cut, and does not fit, is named") {
  ON_EACH_LIBRARY_BACKEND();
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", ones({1 << 19}));
  const ScopedOptions limit(with_room(1 << 20));
  const Array x = open_npy(folder / "x.npy");
  CHECK_THROWS_SAYING(eval(max(abs(fft(x)))), OutOfMemory,
                      "fft: complex64 (524288,) cannot be computed a piece");
  CHECK_THROWS_SAYING(eval(sum(x + Generator(1).poisson(x.shape()))), OutOfMemory, "poisson");
  CHECK_THROWS_SAYING(eval(x + 1), OutOfMemory, "save_npy would write it");
  CHECK(equal(sum(x), {1 << 19}));
  CHECK(explain({sum(x)}).steps[0].bytes_read == 2 << 20);
}

TEST_CASE("lazy values and host arrays that do not fit are cut too") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr std::int64_t rows = 2000, length = 500;
  const auto peaks = [](const Array& x) { return sum(sort(x)(ellipsis, -1)); };
  const auto ramps = [] { return reshape(arange(rows * length), {rows, length}); };
  constexpr std::int64_t expected = length * rows * (rows + 1) / 2 - rows;
  {
    const ScopedOptions limit(with_room(1 << 20));
    CHECK(equal(peaks(ramps()), std::vector{expected}));
  }
  if (default_device() == Device::cpu()) return;
  const Array on_host = ramps().to(Device::cpu());
  const ScopedOptions limit(with_room(1 << 20));
  CHECK(equal(peaks(on_host.to(default_device())), std::vector{expected}));
}

TEST_CASE("work along rows is flattened, however short the last piece") {
  ON_EACH_LIBRARY_BACKEND();
  const Shape shape = GENERATE(Shape{9, 3641}, Shape{32, 2048});
  check_in_pieces(
      [](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        return {flatten(x - mean(x, 1, {.keepdims = true})), flatten(sort(x)),
                flatten(abs(rfft(x)))};
      },
      noise(shape, float64), 1 << 19);
  check_in_pieces(
      [](const Arrays& in) { return Arrays{flatten(in[0] - mean(in[0], 1, {.keepdims = true}))}; },
      noise({2, 100003}, float64), 1 << 19);
}

TEST_CASE("a loop is not cut along an axis on which its state moves") {
  ON_EACH_LIBRARY_BACKEND();
  const std::vector<std::function<Array(const Array&)>> steps{
      [](Array u) {
        u.at(Slice{1, -1}) = 0.5 * (u(Slice{2, {}}) + u(Slice{0, -2}));
        return u;
      },
      [](const Array& u) {
        return u + pad(u, {{1, 0}}, {.axes = 0})(Slice{0, -1});
      },
      [](const Array& u) {
        return u + pad(u, {{1, 0}}, {.mode = PadMode::edge, .axes = 0})(Slice{0, -1});
      },
      [](const Array& u) { return u + roll(flip(u, 0), 1, 0); },
      [](Array u) {
        u.at(7) = u(3);
        return u;
      }};
  for (const auto& step : steps) {
    const Body loop = [&](const Arrays& in) {
      return fori_loop(3, in, [&](const Array&, const Arrays& s) { return Arrays{step(s[0])}; });
    };
    check_in_pieces(loop, noise({600, 512}, float64), 1 << 20);
    const TemporaryFolder folder;
    save_npy(folder / "x.npy", ones({1 << 19}));
    const ScopedOptions limit(with_room(1 << 20));
    CHECK_THROWS_SAYING(save_npy(folder / "y.npy", loop({open_npy(folder / "x.npy")})[0]),
                        OutOfMemory, "loop");
  }
}

TEST_CASE("a part of a product may overflow a half type") {
  ON_EACH_LIBRARY_BACKEND();
  constexpr std::int64_t count = 400000;
  const TemporaryFolder folder;
  save_npy(folder / "x.npy", where(arange(count) < count / 2, 8, -8).astype(float16));
  const ScopedOptions limit(with_room(1 << 19));
  const Array x = open_npy(folder / "x.npy");
  CHECK(equal(matmul(x, abs(x)), {0}));
}

TEST_CASE("eval_into goes a piece at a time too") {
  ON_EACH_LIBRARY_BACKEND();
  const Array x = copy(reshape(arange(256 * 1024), {256, 1024}));
  const Array out = copy(zeros({256}, int64));
  const ScopedOptions limit(with_room(600 << 10));
  eval_into({const_cast<void*>(out.data()), {256}, int64}, max(sort(-x) + sort(x + 1), 1));
  CHECK(equal(out, std::vector(256, 1024)));
}

}  // namespace lazuli::test
