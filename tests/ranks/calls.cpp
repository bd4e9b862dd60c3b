// Functions over ranks, against the same on one device. Every rank runs every case.
#include <cstdlib>

#include "lazuli/mpi.hpp"
#include "tests/programs/generator/random_program.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/scoped_options.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

/// Ranks that share a GPU pass for several machines, which NCCL then joins over loopback.
mpi::Group world() {
  const mpi::Group group = mpi::Group::world();
  setenv("NCCL_HOSTID", ("rank" + std::to_string(group.rank())).c_str(), 0);
  setenv("NCCL_SOCKET_IFNAME", "lo", 0);
  setenv("NCCL_NET", "Socket", 0);
  setenv("NCCL_IB_DISABLE", "1", 0);
  return group;
}

void check_on_ranks(const Body& body, const Array& x, int axis) {
  const Arrays expected = body({x});
  eval(expected);
  const auto results = mpi::call(compile(body), {mpi::shard(x, axis, world())});
  for (std::size_t i = 0; i < results.size(); ++i) {
    CAPTURE(i, axis);
    CHECK(results[i].shape() == expected[i].shape());
    CHECK(relative_error(results[i].gather(), expected[i]) < 1e-12);
    if (results[i].shape() == x.shape()) CHECK(results[i].axis() == axis);
    if (results[i].shape().size() == 0) CHECK(!results[i].axis());
  }
}

/// The bytes that each exchange sends.
std::vector<std::size_t> bytes_sent(const Body& body, const std::vector<mpi::Sharded>& arguments) {
  std::vector<std::size_t> all;
  for (const Step& step : mpi::explain(compile(body), arguments).steps) {
    if (step.route.starts_with("sends")) all.push_back(step.bytes_written);
  }
  return all;
}

Array diffused(const Array& u) {
  return u + 0.1 * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 1, 1) + roll(u, -1, 1) - 4 * u);
}

}  // namespace

TEST_CASE("stencils, transforms and sums", "[transport]") {
  ON_EACH_LIBRARY_BACKEND();
  const auto [shape, axis] =
      GENERATE(table<Shape, int>({{{12, 12, 8}, 0}, {{5, 3, 10}, 1}, {{7, 6, 10}, 2}}));
  check_on_ranks(
      [](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        return {diffused(diffused(x)), irfftn(square(rfftn(x))), fftn(x), x / vector_norm(x)};
      },
      noise(shape, float64), axis);
}

TEST_CASE("reductions, scans, products, filters, and what has no rule") {
  ON_EACH_LIBRARY_BACKEND();
  const Array sections = dsp::butter(2, {0.2});
  check_on_ranks(
      [&](const Arrays& in) -> Arrays {
        const Array& x = in[0];
        Array edged = x;
        edged.at(0) = x(-2);
        return {mean(x, 0),
                argmax(x),
                cumsum(x, 0),
                linear_recurrence(0.5, x, 0),
                matmul(x.T(), x),
                matmul(x, x(Slice{0, 3})),
                edged,
                sort(x(ellipsis, 1)),
                dsp::sosfilt(sections, x, {.axis = 0}).output,
                histogram(x, 5).counts};
      },
      noise({301, 3}, float64), 0);
  check_on_ranks(
      [](const Arrays& in) {
        return Arrays{cumprod(in[0], 0), min(in[0]), flip(in[0])};
      },
      noise({2}, float64), 0);
}

TEST_CASE("the random programs give what one device gives") {
  ON_EACH_LIBRARY_BACKEND();
  for (const std::uint64_t seed : seeds(10)) {
    CAPTURE(seed);
    const auto [arguments, body] = random_function(seed);
    std::vector<mpi::Sharded> cut;
    for (const Array& x : arguments) {
      const auto axis = static_cast<int>((seed + cut.size()) % (x.ndim() + 1));
      cut.push_back(mpi::shard(x, axis < x.ndim() ? std::optional(axis) : std::nullopt, world()));
    }
    const Arrays expected = body(arguments);
    eval(expected);
    const auto results = mpi::call(compile(body), cut);
    for (std::size_t i = 0; i < results.size(); ++i) CHECK(equal(results[i].gather(), expected[i]));
  }
}

TEST_CASE("draws are those of one device, in loops too") {
  ON_EACH_LIBRARY_BACKEND();
  const Function walk = compile([](const Arrays& in, Generator& generator) {
    const auto step = [&](const Array&, const Arrays& s) {
      return Arrays{s[0] + generator.uniform({101})};
    };
    return fori_loop(3, {in[0] * generator.uniform({101})}, step);
  });
  Generator one(5), many(5);
  const Array start = Generator(2).normal({101});
  CHECK(equal(mpi::call(walk, {mpi::shard(start, 0, world())}, many)[0].gather(),
              walk({start}, one)[0]));
  CHECK(many.offset() == one.offset());
}

TEST_CASE("a stencil sends its edges, a filter exchanges twice, and memory falls with the ranks") {
  ON_EACH_LIBRARY_BACKEND();
  const auto ranks = static_cast<std::size_t>(world().size());
  if (ranks == 1) SKIP("one rank sends nothing");
  const std::size_t before = stats().bytes_in_use;
  const mpi::Sharded x = mpi::shard(Generator(1).uniform({96, 96, 62}), 0, world());
  const Array gain = Generator(2).uniform({96, 96, 32});
  const Body stencil = [](const Arrays& in) { return Arrays{diffused(in[0])}; };
  const Body filter = [&](const Arrays& in) { return Arrays{irfftn(rfftn(in[0]) * gain)}; };
  CHECK(bytes_sent(stencil, {x}) == std::vector<std::size_t>{std::size_t{2} * 96 * 62 * 4});
  constexpr std::size_t spectrum = std::size_t{96} * 96 * 32 * 8;
  CHECK(bytes_sent(filter, {x}) == std::vector(2, spectrum * (ranks - 1) / ranks / ranks));
  const Report sorted =
      mpi::explain(compile([](const Arrays& in) { return Arrays{sort(flatten(in[0]))}; }), {x});
  CHECK(std::ranges::count(sorted.steps,
                           "sort has no rule for a cut input, and runs whole on every rank",
                           &Step::reason) == 1);

  reset_stats();
  const Array first = mpi::call(compile(filter), {x})[0].local();
  CHECK(stats().peak_bytes_in_use - before < 6 * spectrum / ranks);
  CHECK(identical(mpi::call(compile(filter), {x})[0].local(), first));
}

TEST_CASE("uneven pieces are evened out, and saved as one file") {
  ON_EACH_LIBRARY_BACKEND();
  const int rank = world().rank(), ranks = world().size();
  const int first = rank * (rank - 1) / 2 * 3, count = ranks * (ranks - 1) / 2 * 3;
  const mpi::Sharded x =
      mpi::from_local(broadcast_to(arange(first, first + 3 * rank), {2, 3 * rank}), 1, world());
  const Array whole = broadcast_to(arange(count), {2, count});
  CHECK(equal(x.local(), whole(Slice{}, Slice{x.offset(), x.offset() + x.local().shape(1)})));
  CHECK(std::abs(x.local().shape(1) * ranks - count) < ranks);
  const std::filesystem::path path = binary_dir() / ("ranks-" + std::to_string(ranks) + ".npy");
  mpi::save_npy(path, x);
  CHECK(equal(load_npy(path), whole));
  CHECK(equal(mpi::shard(open_npy(path), 0, world()).gather(), whole));
  CHECK_THROWS_SAYING(mpi::save_npy(path / "inside", x), FileError, "cannot write");
}

TEST_CASE("an error or a disagreement reaches every rank, and they carry on") {
  ON_EACH_LIBRARY_BACKEND();
  const int rank = world().rank();
  if (world().size() == 1) SKIP("one rank agrees with itself");
  const mpi::Sharded x = mpi::shard(ones({512, 512}), 0, world());
  const auto scaled_by = [](double factor) {
    return compile([factor](const Arrays& in) { return Arrays{sum(abs(fft2(in[0] * factor)))}; });
  };
  REFUSED(mpi::call(scaled_by(rank), {x}), "the ranks disagree");
  REFUSED(mpi::shard(ones({4 + rank}), 0),
          "rank 0 is at mpi::shard of float32 (4,) along axis 0, but rank 1");
  REFUSED(rank == 0 ? x.gather() : mpi::call(scaled_by(1), {x})[0].local(), "the ranks disagree");
  REFUSED(mpi::shard(ones({4}), rank == 1 ? 5 : 0), "axis 5");
  {
    const ScopedOptions limit({.memory_limit = rank == 1 ? stats().bytes_in_use + 4096 : SIZE_MAX});
    CHECK_THROWS_AS(mpi::call(scaled_by(1), {x}), OutOfMemory);
  }
  CHECK(equal(mpi::call(scaled_by(1), {x})[0].local(), {512 * 512}));
}

TEST_CASE("a loop whose state moves along the cut axis is gathered") {
  ON_EACH_LIBRARY_BACKEND();
  const auto fixed_ends = [](const Array&, Arrays s) {
    s[0].at(Slice{1, -1}) = 0.5 * (s[0](Slice{2, {}}) + s[0](Slice{0, -2}));
    return s;
  };
  const auto upwind = [](const Array&, const Arrays& s) {
    return Arrays{0.5 * (s[0] + pad(s[0], {{1, 0}})(Slice{0, -1}))};
  };
  check_on_ranks(
      [&](const Arrays& in) {
        return Arrays{fori_loop(3, in, fixed_ends)[0], fori_loop(3, in, upwind)[0]};
      },
      noise({12}, float64), 0);
}

TEST_CASE("ranks agree on a user's function, whatever others each has used") {
  ON_EACH_LIBRARY_BACKEND();
  const auto by = [](const std::string& body) {
    return [body](const Arrays& in) {
      return Arrays{map({.name = "own", .parameters = {"x"}, .body = body}, in, float64)};
    };
  };
  const Array x = noise({12}, float64);
  if (world().rank() == 0) by("return 5;")({x});
  check_on_ranks(by("return x * 3;"), x, 0);
  if (world().size() == 1) return;
  REFUSED(mpi::call(compile(by(world().rank() == 0 ? "return 1;" : "return 2;")),
                    {mpi::shard(x, 0, world())}),
          "the ranks disagree");
}

}  // namespace lazuli::test
