// A program that uses the installed lazuli::mpi, with no launcher.
#include <lazuli/lazuli.hpp>
#include <lazuli/mpi.hpp>

int main() {
  const lazuli::mpi::Sharded x = lazuli::mpi::shard(lazuli::arange(5), 0);
  return lazuli::sum(x.gather()).item<int>() == 10 ? 0 : 1;
}
