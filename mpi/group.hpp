// A group's communicators: MPI's for the host, and NCCL's for a GPU.
#pragma once

#include "lazuli/mpi.hpp"
#include "runtime/ranks/ranks.hpp"

struct ncclComm;

namespace lazuli::mpi {

class Group::State final : public detail::Network {
 public:
  explicit State(MPI_Comm original);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() override;

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  std::vector<std::string> all_gather(const std::string& own) override;
  void exchange(const Messages& sends, const Messages& receives) override;
  // nccl.cpp or no_nccl.cpp has this.
  bool exchange_on_gpu(const Messages& sends, const Messages& receives,
                       CUstream_st* stream) override;

 private:
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0, size_ = 1;
  /// Unset until it is first needed; null if NCCL cannot serve these ranks.
  std::optional<std::shared_ptr<ncclComm>> nccl_;
};

}  // namespace lazuli::mpi
