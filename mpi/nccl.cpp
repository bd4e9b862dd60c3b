// Moving a GPU's memory with NCCL.
#include <nccl.h>

#include <algorithm>
#include <cstring>

#include "lazuli/errors.hpp"
#include "mpi/group.hpp"

namespace lazuli::mpi {
namespace {

void check(ncclResult_t result) {
  if (result != ncclSuccess)
    throw DeviceError(std::string("NCCL: ") + ncclGetErrorString(result) +
                      "; NCCL_DEBUG=WARN says more");
}

/// Null on every rank if it fails on any, as it does where two ranks share a GPU.
std::shared_ptr<ncclComm> connect(detail::Network& network) {
  ncclUniqueId id{};
  const bool has_id = network.rank() == 0 && ncclGetUniqueId(&id) == ncclSuccess;
  const std::string first = network.all_gather({id.internal, has_id ? sizeof id.internal : 0})[0];
  if (first.empty()) return nullptr;
  std::memcpy(id.internal, first.data(), sizeof id.internal);
  ncclComm_t made = nullptr;
  const bool works = ncclCommInitRank(&made, network.size(), id, network.rank()) == ncclSuccess;
  if (std::ranges::count(network.all_gather(works ? "yes" : "no"), "no") == 0)
    return {made, ncclCommDestroy};
  if (works) ncclCommAbort(made);
  return nullptr;
}

}  // namespace

bool Group::State::exchange_on_gpu(const Messages& sends, const Messages& receives,
                                   CUstream_st* stream) {
  if (!nccl_) nccl_ = connect(*this);
  ncclComm* const communicator = nccl_->get();
  if (communicator == nullptr) return false;
  check(ncclGroupStart());
  for (const auto& [peer, bytes] : sends)
    check(ncclSend(bytes.data(), bytes.size(), ncclChar, peer, communicator, stream));
  for (const auto& [peer, bytes] : receives)
    check(ncclRecv(bytes.data(), bytes.size(), ncclChar, peer, communicator, stream));
  check(ncclGroupEnd());
  return true;
}

}  // namespace lazuli::mpi
