#include "mpi/group.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "lazuli/errors.hpp"

namespace lazuli::mpi {
namespace {

/// MPI counts in an int.
constexpr std::size_t most_message_bytes = 1 << 30;

bool holds(int (*question)(int*)) {
  int answer = 0;
  question(&answer);
  return answer != 0;
}

void start_mpi() {
  if (holds(MPI_Initialized)) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  // A rank that fails must not wait for the others here: the launcher ends them.
  on_exit(
      [](int status, void* /*unused*/) {
        if (status == 0 && !holds(MPI_Finalized)) MPI_Finalize();
      },
      nullptr);
}

void choose_gpu() {
  MPI_Comm machine = MPI_COMM_NULL;
  int place = 0, neighbours = 1;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &place);
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  if (neighbours == 1 || !default_device().is_cuda() || default_device().index() != 0) return;
  std::vector<Device> gpus = devices();
  std::erase_if(gpus, [](Device device) { return !device.is_cuda(); });
  set_default_device(gpus[static_cast<std::size_t>(place) % gpus.size()]);
}

}  // namespace

Group::State::State(MPI_Comm original) {
  if (!holds(MPI_Initialized) || holds(MPI_Finalized) || original == MPI_COMM_NULL)
    throw ArgumentError("mpi::Group: it needs a communicator, between MPI_Init and MPI_Finalize");
  MPI_Comm_dup(original, &communicator_);
  MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(communicator_, &rank_);
  MPI_Comm_size(communicator_, &size_);
}

Group::State::~State() {
  if (!holds(MPI_Finalized)) MPI_Comm_free(&communicator_);
}

std::vector<std::string> Group::State::all_gather(const std::string& own) {
  const auto length = static_cast<int>(own.size());
  std::vector<int> lengths(static_cast<std::size_t>(size_)), starts(lengths.size());
  MPI_Allgather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, communicator_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string joined(static_cast<std::size_t>(starts.back()) + lengths.back(), ' ');
  MPI_Allgatherv(own.data(), length, MPI_CHAR, joined.data(), lengths.data(), starts.data(),
                 MPI_CHAR, communicator_);
  std::vector<std::string> all(lengths.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = joined.substr(starts[i], lengths[i]);
  return all;
}

void Group::State::exchange(const Messages& sends, const Messages& receives) {
  std::vector<MPI_Request> requests;
  const auto start = [&](const Messages& messages, auto operation) {
    for (const auto& [peer, bytes] : messages) {
      for (std::size_t done = 0; done < bytes.size(); done += most_message_bytes) {
        const auto count = static_cast<int>(std::min(bytes.size() - done, most_message_bytes));
        operation(bytes.data() + done, count, MPI_BYTE, peer, 0, communicator_,
                  &requests.emplace_back());
      }
    }
  };
  start(receives, MPI_Irecv);
  start(sends, MPI_Isend);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

Group::Group(MPI_Comm communicator) : state_(std::make_shared<State>(communicator)) {}

Group Group::world() {
  // Never destroyed, since MPI and the driver may have ended by then.
  static const Group* const group = [] {
    start_mpi();
    choose_gpu();
    return new Group(MPI_COMM_WORLD);
  }();
  return *group;
}

int Group::rank() const { return state_->rank(); }
int Group::size() const { return state_->size(); }

}  // namespace lazuli::mpi
