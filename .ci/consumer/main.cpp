#include <iostream>
#include <lazuli/lazuli.hpp>

namespace lz = lazuli;

static_assert(LAZULI_VERSION >= 100);

int main() {
  const lz::Array x = lz::array({1.0F, 2.0F, 3.0F, 4.0F});
  const lz::Array energy = lz::sum(lz::abs2(lz::fft(x, {.norm = lz::Norm::ortho})));
  std::cout << "the energy on " << x.device() << " is " << energy << '\n';
  try {
    static_cast<void>(x + lz::zeros({3}));
  } catch (const lz::ArgumentError&) {  // its type must cross the library's boundary
    return lz::allclose(energy, 30) ? 0 : 1;
  }
  return 1;
}
