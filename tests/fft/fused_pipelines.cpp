// Seeded random pipelines of transforms, views and reductions: the fused route against the library.
#include <random>
#include <string>

#include "graph/base/dtypes.hpp"
#include "graph/base/text.hpp"
#include "tests/support/library_routes.hpp"
#include "tests/support/test.hpp"

namespace lazuli::test {
namespace {

/// The same seed writes the same expression, under whatever options are in force.
class Pipeline {
 public:
  explicit Pipeline(unsigned seed) : engine_(seed) {
    Shape shape;
    for (int rank = pick({1, 2, 2, 3}); rank > 0; --rank) {
      shape.push_back(shape.size() == 0 && rank == 1 ? pick({96, 1000, 2048}) : length());
    }
    x_ = noise(shape, pick({float32, float32, complex64, complex64, float64, complex128}), seed);
    note(x_.dtype(), shape);
    for (int stages = pick({1, 2, 2, 3}); stages > 0; --stages) {
      between();
      transform();
    }
    between();
    finish();
  }

  const Array& result() const { return x_; }
  const std::string& description() const { return description_; }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[engine_() % choices.size()];
  }
  int length() { return pick({3, 8, 9, 10, 12, 15, 16, 21, 26, 32, 33, 37, 49, 50, 64}); }
  /// The last axis half of the time.
  int axis() {
    return pick({true, false}) ? x_.ndim() - 1 : static_cast<int>(engine_() % x_.ndim());
  }
  template <class... Parts>
  void note(const Parts&... parts) {
    description_ += graph::text(parts..., "; ");
  }

  void transform() {
    const bool is_real = pick({true, false});
    const bool is_forward = is_real ? !is_complex(x_.dtype()) : pick({true, false});
    const Norm norm = pick({Norm::backward, Norm::ortho, Norm::forward});
    FftnOptions options{.axes = axis(), .norm = norm};
    if (x_.ndim() > 1 && pick({true, false, false})) options.axes = {pick({0, -2}), -1};
    if (pick({true, false, false})) {
      for (std::size_t i = 0; i < options.axes.size(); ++i) options.s.push_back(length());
    }
    note(is_forward ? "" : "i", is_real ? "r" : "", "fftn s=", options.s, " axes=", options.axes);
    x_ = (is_real ? (is_forward ? rfftn : irfftn) : (is_forward ? fftn : ifftn))(x_, options);
  }

  void between() {
    const int along = axis();
    const int choice = pick({0, 0, 1, 2, 3, 4, 5, 6, 7, 8});
    note("step ", choice, " along ", along);
    const Array weights = noise({x_.shape(-1)}, x_.dtype(), static_cast<unsigned>(engine_()));
    if (choice == 0) x_ = x_ * weights;
    if (choice == 1) x_ = fftshift(x_, along);
    if (choice == 2) x_ = flip(x_, along) + weights;
    if (choice == 3) x_ = x_ - 0.5 * mean(x_, along, {.keepdims = true});
    if (choice == 4) x_ = x_ * sqrt(max(abs(x_), along, {.keepdims = true}));
    if (choice == 5) x_ = real(x_) + imag(x_);
    if (choice == 6) x_ = cumsum(x_, along);
    if (choice == 7 && x_.ndim() < 3 && x_.shape(along) >= 32)
      x_ = sliding_window(x_, 16, 5, along);
    if (choice == 8) x_ = swapaxes(x_, along, 0);
  }

  void finish() {
    const int along = axis();
    const int choice = pick({0, 1, 2, 3, 4});
    note("end ", choice, " along ", along);
    if (choice == 1) x_ = abs2(x_);
    if (choice == 2) x_ = mean(abs2(x_), 0);
    if (choice == 3) x_ = max(abs(x_), along);
    if (choice == 4) x_ = x_(ellipsis, Slice{1, {}, 2});
  }

  std::mt19937 engine_;
  Array x_;
  std::string description_;
};

/// Returns how many of the pipelines fused a transform.
int check_routes_agree(unsigned first_seed, unsigned count) {
  std::vector<Pipeline> fused;
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) fused.emplace_back(seed);
  int fusing = 0;
  for (unsigned i = 0; i < count; ++i) {
    INFO("seed " << first_seed + i << ": " << fused[i].description());
    // The library route runs on the CPU, so that the two sides share no kernel.
    const Array& actual = fused[i].result();
    const DeviceScope on_cpu(Device::cpu());
    const Array expected = Pipeline(first_seed + i).result();
    fusing += calls_of(StepKind::fft, {actual}) < calls_of(StepKind::fft, {expected}) ? 1 : 0;
    CHECK(actual.shape() == expected.shape());
    CHECK(relative_error(actual, expected) <
          (graph::real_type(actual.dtype()) == float32 ? 2e-5 : 4e-14));
  }
  return fusing;
}

}  // namespace

TEST_CASE("fused transforms agree with the CPU's library on random pipelines") {
  ON_EACH_BACKEND();
  if (default_device() == Device::cpu()) return;
  CHECK(check_routes_agree(0, 10) >= 5);
}

TEST_CASE("both routes of a GPU agree with the CPU on random pipelines", "[gpu]") {
  ON_GPU();
  SECTION("fused") { CHECK(check_routes_agree(100, 40) >= 20); }
  SECTION("cuFFT") {
    const ScopedOptions unfused({.fuse_fft = false});
    CHECK(check_routes_agree(100, 40) == 0);
  }
  SECTION("cuFFT by sub-batch") {
    const ScopedOptions capped({.fft_batch_size = 5});
    check_routes_agree(100, 20);
  }
}

TEST_CASE("a long campaign of random pipelines", "[.][campaign]") {
  ON_EACH_BACKEND();
  if (default_device() == Device::cpu()) return;
  CHECK(check_routes_agree(1000, 200) >= 100);
}

}  // namespace lazuli::test
