// The same function over many processes, each with its part of the arrays. This is the library
// lazuli::mpi, the component `mpi` of the package.
//
// Every rank runs the same program, from one thread at a time. All but the accessors are
// collective. An error on one rank is thrown on all, and so is a disagreement about what they are
// doing.
#pragma once

#include <mpi.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "lazuli/function.hpp"

#pragma GCC visibility push(default)
namespace lazuli::mpi {

class Group {
 public:
  /// Starts MPI if the program has not, and gives each rank a GPU of its machine as its default
  /// device. With no launcher it is a group of one.
  static Group world();
  /// Over a copy of the caller's communicator. It leaves the choice of device to the caller.
  explicit Group(MPI_Comm communicator);

  int rank() const;
  int size() const;

 private:
  friend struct Access;
  class State;
  std::shared_ptr<State> state_;
};

/// An array cut along one axis, as evenly as can be; or, with no axis, whole on every rank.
class Sharded {
 public:
  Shape shape() const { return shape_; }
  DType dtype() const { return local_.dtype(); }
  std::optional<int> axis() const { return axis_; }
  Array local() const { return local_; }
  /// Where `local()` starts along `axis()`.
  std::int64_t offset() const { return offset_; }
  /// The whole array, on every rank.
  Array gather() const;

 private:
  friend struct Access;
  explicit Sharded(Group group) : group_(std::move(group)) {}

  Group group_;
  Array local_;
  Shape shape_;
  std::optional<int> axis_;
  std::int64_t offset_ = 0;
};

/// Each rank computes only its piece of a lazy `whole`, such as a draw or `open_npy`.
Sharded shard(const Array& whole, std::optional<int> axis, const Group& group = Group::world());
/// The ranks' pieces, joined in order. Uneven ones are evened out.
Sharded from_local(const Array& piece, int axis, const Group& group = Group::world());
/// One file, in a folder that every rank sees. It is replaced atomically.
void save_npy(const std::filesystem::path& path, const Sharded& x);

/// `f` is traced on the whole shapes. A result with the shape of a sharded argument is cut as the
/// first such argument is, and one with no axes is on every rank.
std::vector<Sharded> call(const Function& f, const std::vector<Sharded>& arguments);
std::vector<Sharded> call(const Function& f, const std::vector<Sharded>& arguments,
                          Generator& generator);
/// This rank's steps. An exchange is a `copy`, whose `bytes_written` are those that it sends.
Report explain(const Function& f, const std::vector<Sharded>& arguments);

}  // namespace lazuli::mpi
#pragma GCC visibility pop
