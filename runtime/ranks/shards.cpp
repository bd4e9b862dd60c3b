// Making, gathering and saving arrays that are cut among ranks.
#include <fcntl.h>
#include <unistd.h>

#include "graph/ops/checks.hpp"
#include "graph/partition/cutter.hpp"
#include "graph/partition/layout.hpp"
#include "runtime/io/npy.hpp"
#include "runtime/io/on_file.hpp"
#include "runtime/ranks/exchange.hpp"
#include "runtime/system/replace_file.hpp"

namespace lazuli::detail {
namespace {

using graph::Part;
using graph::text;

std::string describe(std::string_view name, DType dtype, const Shape& shape,
                     std::optional<int> axis) {
  return text(name, " of ", dtype, " ", shape, axis ? text(" along axis ", *axis) : "");
}

/// Rank 0 makes the new file, and puts it in place once all have written their parts.
void write_together(runtime::Agreement& agreement, const std::filesystem::path& path,
                    const Shard& x) {
  const std::string step =
      describe("mpi::save_npy", x.local.dtype(), x.shape, x.axis) + " to " + path.string();
  runtime::Box box{x.shape, {}, x.local.shape()};
  if (x.axis) box.corner[*x.axis] = x.offset;
  if (agreement.network.rank() == 0) {
    return runtime::replace_file(
        path, [&](const runtime::Descriptor& file, const std::filesystem::path& draft) {
          agreement.reach(step, std::filesystem::absolute(draft).string());
          runtime::npy::write_box(file, x.local, box, true);
          agreement.reach(step);
        });
  }
  const std::string draft = agreement.reach(step)[0];
  if (x.axis) {
    const runtime::Descriptor file(open(draft.c_str(), O_WRONLY | O_CLOEXEC));
    if (!file)
      throw FileError("every rank must see the same folder: " + runtime::last_system_error());
    runtime::npy::write_box(file, x.local, box, false);
    if (fsync(file.number()) != 0) throw FileError(runtime::last_system_error());
  }
  agreement.reach(step);
}

}  // namespace

Shard shard_of(Network& network, const Array& whole, std::optional<int> axis) {
  Shard x{whole, whole.shape(), {}};
  runtime::Agreement agreement(network);
  agreement.run("mpi::shard", [&] {
    if (axis) x.axis = graph::checked_axis("mpi::shard", *axis, x.shape);
    agreement.reach(describe("mpi::shard", whole.dtype(), x.shape, x.axis));
    if (!x.axis) return;
    const Part own =
        graph::share_of({*x.axis, 0, x.shape[*x.axis]}, network.rank(), network.size());
    x.offset = own.begin;
    graph::rebind(x.local, graph::lazy_part_of(whole, own));
  });
  return x;
}

Shard join_pieces(Network& network, const Array& piece, int axis) {
  Shard x{piece, piece.shape(), {}};
  runtime::Agreement agreement(network);
  agreement.run("mpi::from_local", [&] {
    const int along = graph::checked_axis("mpi::from_local", axis, x.shape);
    const std::string step =
        describe("mpi::from_local", piece.dtype(), graph::with_extent(x.shape, along, -1), along);
    runtime::Distributed given{piece, {}};
    std::int64_t end = 0;
    for (const std::string& extent : agreement.reach(step, std::to_string(piece.shape(along)))) {
      given.owned.push_back({along, end, end + std::stoll(extent)});
      end = given.owned.back().end;
    }
    x.axis = along;
    given.shape = x.shape = graph::with_extent(x.shape, along, end);
    std::vector<std::vector<Part>> even;
    for (int rank = 0; rank < network.size(); ++rank)
      even.push_back({graph::share_of({along, 0, end}, rank, network.size())});
    x.offset = even[network.rank()][0].begin;
    graph::rebind(x.local, runtime::Exchanger(agreement, piece.device()).fetch(given, even, {})[0]);
  });
  return x;
}

Array gather_shards(Network& network, const Shard& x) {
  Array whole;
  runtime::Agreement agreement(network);
  agreement.run("a gather", [&] {
    agreement.reach(describe("a gather", x.local.dtype(), x.shape, x.axis));
    const auto cut = runtime::Distributed::evenly(x.local, x.shape, x.axis.value_or(graph::none),
                                                  network.size());
    whole = runtime::Exchanger(agreement, x.local.device()).gather(cut, {});
  });
  return whole;
}

void save_shards(Network& network, const std::filesystem::path& path, const Shard& x) {
  runtime::Agreement agreement(network);
  agreement.run("mpi::save_npy", [&] {
    runtime::on_file("mpi::save_npy: cannot write", path,
                     [&] { write_together(agreement, path, x); });
  });
}

}  // namespace lazuli::detail
