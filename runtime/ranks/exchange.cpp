#include "runtime/ranks/exchange.hpp"

#include "graph/ops/checks.hpp"
#include "graph/partition/cutter.hpp"
#include "graph/partition/layout.hpp"
#include "lazuli/eval.hpp"
#include "lazuli/rearrange.hpp"
#include "runtime/exec/context.hpp"
#include "runtime/pieces/download.hpp"
#include "runtime/pieces/source.hpp"

namespace lazuli::runtime {
namespace {

using graph::Part;
using Messages = detail::Network::Messages;

Part overlap_of(const Part& a, const Part& b) {
  return {a.axis, std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

Part within(const Part& part, const Part& outer) {
  return {part.axis, part.begin - outer.begin, part.end - outer.begin};
}

/// An array that `explain` takes for an input.
Array stand_in(const Shape& shape, const Array& like) {
  const auto source = std::make_shared<Source>();
  source->shape = shape;
  source->dtype = like.dtype();
  return array_of(source, like.device());
}

/// For a GPU that the network cannot reach.
void exchange_through_host(detail::Network& network, Backend& backend, const Messages& sends,
                           const Messages& receives, Stream stream) {
  std::vector<std::vector<std::byte>> copies;
  const auto on_host = [&copies](Messages messages) {
    for (auto& message : messages) message.bytes = copies.emplace_back(message.bytes.size());
    return messages;
  };
  const Messages outgoing = on_host(sends), incoming = on_host(receives);
  backend.wait_on_host(backend.record(stream, true));
  for (std::size_t i = 0; i < sends.size(); ++i)
    backend.download(outgoing[i].bytes.data(), sends[i].bytes.data(), sends[i].bytes.size());
  network.exchange(outgoing, incoming);
  for (std::size_t i = 0; i < receives.size(); ++i)
    backend.upload(receives[i].bytes.data(), incoming[i].bytes.data(), incoming[i].bytes.size(),
                   stream);
}

}  // namespace

Distributed Distributed::evenly(const Array& local, const Shape& shape, int axis, int ranks) {
  Distributed x{local, shape};
  for (int rank = 0; axis != graph::none && rank < ranks; ++rank)
    x.owned.push_back(graph::share_of({axis, 0, shape[axis]}, rank, ranks));
  return x;
}

Arrays Exchanger::fetch(Distributed& x, const std::vector<std::vector<Part>>& wanted,
                        const std::string& why) {
  Arrays parts;
  if (x.owned.empty() || graph::element_count(x.shape) == 0) {
    const Array whole =
        x.owned.empty() ? x.local : graph::blank(x.shape, x.local.dtype(), x.local.device());
    for (const Part& part : wanted[rank()]) parts.push_back(graph::lazy_part_of(whole, part));
    return parts;
  }
  const int axis = x.owned[0].axis;
  std::string_view what;
  for (int peer = 0; peer < ranks(); ++peer) {
    for (const Part& part : wanted[peer]) {
      if (part.is_empty() || (part.axis == axis && overlap_of(part, x.owned[peer]) == part))
        continue;
      what = part.axis == axis ? "halo" : part.is_whole() ? "gather" : "all-to-all";
    }
  }
  if (what == "halo") {  // its slices and its readers would each compute it
    Arrays own{x.local};
    evaluate(own);
    graph::rebind(x.local, own[0]);
  }
  {
    const graph::QuietTrace quiet(x.local.device());
    for (int peer = 0; peer < ranks(); ++peer) {
      for (const Part& part : wanted[peer])
        part.axis == axis ? send_slice(x, part, peer) : send_rows(x, part, peer);
    }
    for (const Part& part : wanted[rank()])
      parts.push_back(part.axis == axis ? receive_slices(x, part) : receive_rows(x, part));
  }
  if (!what.empty()) transfer(graph::text(what, " of ", x.local.dtype(), " ", x.shape), why);
  stored_.clear();
  packed_.clear();
  sends_.clear();
  receives_.clear();
  return parts;
}

Array Exchanger::gather(Distributed x, const std::string& why) {
  return fetch(x, std::vector(static_cast<std::size_t>(ranks()), std::vector<Part>(1)), why)[0];
}

std::size_t Exchanger::keep(const Array& x) {
  stored_.push_back(x);
  return stored_.size() - 1;
}

Array Exchanger::allocate(const Shape& shape, const Array& like) const {
  if (report_ != nullptr) return stand_in(shape, like);
  const std::size_t bytes =
      static_cast<std::size_t>(graph::element_count(shape)) * itemsize(like.dtype());
  return graph::buffer(context_of(like.device()).pool.allocate(bytes), shape, like.dtype(),
                       like.device());
}

void Exchanger::send_slice(const Distributed& x, const Part& part, int peer) {
  const Part common = overlap_of(part, x.owned[rank()]);
  if (peer == rank() || common.is_empty()) return;
  const Array slice = graph::part_of(x.local, within(common, x.owned[rank()]));
  sends_.push_back({peer, keep(slice), 0, slice.size()});
}

Array Exchanger::receive_slices(const Distributed& x, const Part& part) {
  Arrays slices;
  for (int peer = 0; peer < ranks(); ++peer) {
    const Part common = overlap_of(part, x.owned[peer]);
    if (common.is_empty()) continue;
    slices.push_back(peer == rank() ? graph::part_of(x.local, within(common, x.owned[peer]))
                                    : allocate(common.of(x.shape), x.local));
    if (peer != rank()) receives_.push_back({peer, keep(slices.back()), 0, slices.back().size()});
  }
  if (slices.empty()) return graph::blank(part.of(x.shape), x.local.dtype(), x.local.device());
  return slices.size() == 1 ? slices[0] : concatenate(slices, part.axis);
}

void Exchanger::send_rows(const Distributed& x, const Part& part, int peer) {
  if (x.local.size() == 0 || part.is_empty()) return;
  const int leading = std::max(part.axis, 0);
  if (!packed_.contains(leading)) packed_[leading] = keep(moveaxis(x.local, leading, 0));
  const std::int64_t row = x.local.size() / x.local.shape(leading);
  sends_.push_back({peer, packed_[leading], part.begin * row,
                    part.is_whole() ? x.local.size() : part.size() * row});
}

// Blocks of one shape arrive in one array. An even cut has at most two shapes.
Array Exchanger::receive_rows(const Distributed& x, const Part& part) {
  const int axis = x.owned[0].axis, leading = std::max(part.axis, 0);
  if (part.is_empty()) return graph::blank(part.of(x.shape), x.local.dtype(), x.local.device());
  Arrays groups;
  for (int first = 0, end = 0; first < ranks(); first = end) {
    while (end < ranks() && x.owned[end].size() == x.owned[first].size()) ++end;
    if (x.owned[first].is_empty()) continue;
    const Shape block = x.owned[first].of(part.of(x.shape));
    const Shape packed =
        graph::spliced(graph::spliced(block, leading, 1, {}), 0, 0, {block[leading]});
    const std::int64_t count = graph::element_count(block);
    const std::size_t array = keep(allocate({(end - first) * count}, x.local));
    for (int peer = first; peer < end; ++peer)
      receives_.push_back({peer, array, (peer - first) * count, count});

    graph::checked_new_axis("mpi", 0, packed);
    const Array blocks =
        graph::reshaped(stored_[array], graph::spliced(packed, 0, 0, {end - first}));
    groups.push_back(graph::reshaped(moveaxis(moveaxis(blocks, 1, leading + 1), 0, axis),
                                     graph::with_extent(block, axis, (end - first) * block[axis])));
  }
  return groups.size() == 1 ? groups[0] : concatenate(groups, axis);
}

void Exchanger::evaluate(Arrays& arrays) {
  if (report_ == nullptr) return eval(arrays);
  Arrays lazy = arrays;
  std::erase_if(
      lazy, [](const Array& x) { return graph::node_of(x)->operation.is<graph::kind::File>(); });
  const Report own = explain(lazy);
  report_->steps.insert(report_->steps.end(), own.steps.begin(), own.steps.end());
  report_->peak_bytes = std::max(report_->peak_bytes, own.peak_bytes);
  for (Array& x : arrays) graph::rebind(x, stand_in(x.shape(), x));
}

void Exchanger::transfer(const std::string& what, const std::string& why) {
  evaluate(stored_);
  if (report_ == nullptr) {
    agreement_.reach("the " + what);
    return move_bytes();
  }
  const auto bytes = [this](const std::vector<Block>& blocks) {
    std::size_t total = 0;
    for (const Block& block : blocks)
      total += block.peer == rank()
                   ? 0
                   : static_cast<std::size_t>(block.count) * itemsize(stored_[block.array].dtype());
    return total;
  };
  report_->steps.push_back({StepKind::copy,
                            what,
                            why,
                            {},
                            1,
                            bytes(receives_),
                            bytes(sends_),
                            {},
                            "sends " + graph::byte_size(bytes(sends_)) + " to other ranks"});
}

void Exchanger::move_bytes() {
  Context& context = context_of(device_);
  Work work(context.streams, true);
  const auto messages = [&](const std::vector<Block>& blocks, bool are_written) {
    Messages all;
    for (const auto& [peer, array, first, count] : blocks) {
      Storage& storage = storage_of(*graph::node_of(stored_[array])->memory);
      are_written ? work.writes(storage) : work.reads(storage);
      const std::size_t width = itemsize(stored_[array].dtype());
      all.push_back({peer, {static_cast<std::byte*>(storage.data) + first * width, count * width}});
    }
    return all;
  };
  const Messages sends = messages(sends_, false), receives = messages(receives_, true);
  detail::Network& network = agreement_.network;
  if (!context.target.gpu) return network.exchange(sends, receives);
  bool is_done = false;
  context.backend->make_current([&] {
    is_done = network.exchange_on_gpu(sends, receives, static_cast<CUstream_st*>(work.stream()));
  });
  if (!is_done) exchange_through_host(network, *context.backend, sends, receives, work.stream());
}

}  // namespace lazuli::runtime
