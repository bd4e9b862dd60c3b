// Getting each rank the parts that it needs of an array that is cut among them all.
//
// A part along the cut axis is a halo: its neighbours send slices. A part along another axis is an
// all-to-all. Each rank stores its piece with that axis first, so that what goes to each other rank
// lies together, and reads what it receives through a view. Neither takes a kernel of its own.
#pragma once

#include "graph/partition/cut.hpp"
#include "runtime/ranks/agreement.hpp"

namespace lazuli::runtime {

struct Distributed {
  Array local;
  Shape shape;
  std::vector<graph::Part> owned{};  ///< by rank; empty if it is whole on every rank

  static Distributed evenly(const Array& local, const Shape& shape, int axis, int ranks);
};

class Exchanger {
 public:
  /// With a `report`, nothing runs, and the steps are added there.
  Exchanger(Agreement& agreement, Device device, Report* report = nullptr)
      : agreement_(agreement), device_(device), report_(report) {}

  /// `wanted` has the parts of each rank. Gives this one's. `why` is for the report.
  Arrays fetch(Distributed& x, const std::vector<std::vector<graph::Part>>& wanted,
               const std::string& why);
  Array gather(Distributed x, const std::string& why);

  void evaluate(Arrays& arrays);

 private:
  /// Elements of an array of `stored_`.
  struct Block {
    int peer;
    std::size_t array;
    std::int64_t first, count;
  };

  void send_slice(const Distributed& x, const graph::Part& part, int peer);
  Array receive_slices(const Distributed& x, const graph::Part& part);
  void send_rows(const Distributed& x, const graph::Part& part, int peer);
  Array receive_rows(const Distributed& x, const graph::Part& part);
  std::size_t keep(const Array& x);
  Array allocate(const Shape& shape, const Array& like) const;
  void transfer(const std::string& what, const std::string& why);
  void move_bytes();

  int rank() const { return agreement_.network.rank(); }
  int ranks() const { return agreement_.network.size(); }

  Agreement& agreement_;
  Device device_;
  Report* report_;
  // Of the present fetch.
  Arrays stored_;
  std::map<int, std::size_t> packed_;  // by the axis that comes first
  std::vector<Block> sends_, receives_;
};

}  // namespace lazuli::runtime
