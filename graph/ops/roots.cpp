// A phase is a fraction of a turn in fixed point, so whole turns drop out as the product wraps.
#include "graph/ops/roots.hpp"

#include "graph/ops/promotion.hpp"

namespace lazuli::graph {

Array roots_of_unity(const Array& k, std::int64_t largest, std::int64_t n, int sign, DType dtype) {
  // It is rounded up, so that cutting a product short leaves a whole quarter turn exact.
  __extension__ using Wide = unsigned __int128;
  const Wide below = ~Wide{0} / static_cast<Wide>(n);
  const Wide step = sign > 0 ? below + 1 : Wide{0} - below;
  const auto high = static_cast<std::uint64_t>(step >> 64), low = static_cast<std::uint64_t>(step);

  const Array count = cast(k, uint64);
  const auto word = [&](std::uint64_t bits) { return constant(bits, uint64, device_of(k)); };
  const auto phasor = [&](const Array& phase) {
    return map(Op::phasor, dtype, shape_of(k), {&phase});
  };
  if (dtype == complex64 && largest <= INT32_MAX)
    return phasor(cast((count * word(high + (low != 0 ? 1 : 0))) >> word(32), uint32));
  const Array fraction = word(low);
  const Array phase =
      count * word(high) + map(Op::multiply_high, uint64, shape_of(k), {&count, &fraction});
  return phasor(dtype == complex64 ? cast(phase >> word(32), uint32) : phase);
}

}  // namespace lazuli::graph
