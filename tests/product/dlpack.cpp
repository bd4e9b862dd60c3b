#include "tests/support/test.hpp"

#if __has_include(<dlpack/dlpack.h>)
#include "lazuli/dlpack.hpp"

namespace lazuli::test {
namespace {

/// A tensor of two floats that counts the calls of its deleter.
struct Counted {
  Counted() {
    managed.dl_tensor = {values.data(), {kDLCPU, 0},  1, {kDLFloat, 32, 1}, &extent,
                         nullptr,       sizeof(float)};
    managed.manager_ctx = &deletions;
    managed.deleter = [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); };
  }
  std::array<float, 3> values{1, 2, 3};
  std::int64_t extent = 2;
  int deletions = 0;
  DLManagedTensor managed{};
};

}  // namespace

TEST_CASE("every dtype goes out and back through DLPack without a copy") {
  for (int code = 0; code <= static_cast<int>(complex128); ++code) {
    const Array x = array({{1, 0, 1}, {0, 1, 1}}).astype(static_cast<DType>(code));
    const Array back = from_dlpack(to_dlpack(x));
    CHECK(back.data() == x.data());
    CHECK(equal(back, x));
  }
}

TEST_CASE("an exported tensor keeps its values when the array moves on") {
  Array x = array({1.0F, 2.0F});
  DLManagedTensor* tensor = to_dlpack(x);
  x += 1;
  eval(x);
  CHECK(equal(from_dlpack(tensor), {1, 2}));
}

TEST_CASE("an imported tensor is deleted once, after its last read") {
  Counted tensor;
  Array doubled = 2 * from_dlpack(&tensor.managed);
  CHECK(tensor.deletions == 0);
  CHECK(equal(doubled, {4, 6}));
  doubled = Array();
  synchronize();
  CHECK(tensor.deletions == 1);
}

TEST_CASE("a tensor that is refused is deleted too") {
  Counted lanes, device, axes;
  lanes.managed.dl_tensor.dtype.lanes = 4;
  device.managed.dl_tensor.device.device_type = kDLOpenCL;
  axes.managed.dl_tensor.ndim = 9;
  CHECK_THROWS_SAYING(from_dlpack(&lanes.managed), ArgumentError, "32 bits and 4 lanes");
  CHECK_THROWS_SAYING(from_dlpack(&device.managed), ArgumentError, "device type 4");
  CHECK_THROWS_SAYING(from_dlpack(&axes.managed), ArgumentError, "9 axes");
  CHECK(std::array{lanes.deletions, device.deletions, axes.deletions} == std::array{1, 1, 1});
  CHECK_THROWS_SAYING(from_dlpack(static_cast<DLManagedTensor*>(nullptr)), ArgumentError, "null");
}

}  // namespace lazuli::test
#else
TEST_CASE("DLPack") { SKIP("<dlpack/dlpack.h> is not installed"); }
#endif
