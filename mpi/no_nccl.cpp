// In a build without NCCL, a GPU's data goes through the host.
#include "mpi/group.hpp"

namespace lazuli::mpi {

bool Group::State::exchange_on_gpu(const Messages& /*sends*/, const Messages& /*receives*/,
                                   CUstream_st* /*stream*/) {
  return false;
}

}  // namespace lazuli::mpi
