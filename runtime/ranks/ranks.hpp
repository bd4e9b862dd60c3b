// What lazuli::mpi needs of the core: everything but the transport. The two libraries are built
// together, so this is exported, but is no part of the public API.
//
// Every function here is collective. Before any data moves, the ranks agree that all are well and
// are doing the same thing. So an error on one is thrown on all, and none is left waiting.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "lazuli/function.hpp"

#pragma GCC visibility push(default)
namespace lazuli::detail {

class Network {
 public:
  virtual ~Network() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Every rank's text.
  virtual std::vector<std::string> all_gather(const std::string& own) = 0;

  /// Those between two ranks match in order.
  struct Message {
    int peer;
    std::span<std::byte> bytes;
  };
  using Messages = std::vector<Message>;
  /// Of host memory. It waits.
  virtual void exchange(const Messages& sends, const Messages& receives) = 0;
  /// Of the current GPU's memory, in stream order. False on every rank if that cannot be done.
  virtual bool exchange_on_gpu(const Messages& sends, const Messages& receives,
                               CUstream_st* stream) = 0;
};

/// One rank's view of an array that is cut as evenly as can be.
struct Shard {
  Array local;
  Shape shape;
  std::optional<int> axis;
  std::int64_t offset = 0;
};

Shard shard_of(Network& network, const Array& whole, std::optional<int> axis);
Shard join_pieces(Network& network, const Array& piece, int axis);
Array gather_shards(Network& network, const Shard& x);
void save_shards(Network& network, const std::filesystem::path& path, const Shard& x);
/// With a `report`, it runs nothing, and adds the steps there.
std::vector<Shard> call_on_shards(Network& network, const Body& body,
                                  const std::vector<Shard>& arguments, Report* report);

}  // namespace lazuli::detail
#pragma GCC visibility pop
