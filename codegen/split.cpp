#include "codegen/split.hpp"

namespace lazuli::codegen {
namespace {

using graph::Combiner;

class Splitter {
 public:
  Splitter(const Kernel& whole, std::int64_t slots) : all_(whole), slots_(slots) {
    all_.may_split = false;
    outer_ = all_.coordinate(0);
    slot_ = all_.add({.code = Code::slot, .type = all_.index_type});
    each_slot_ = all_.coordinate(slots);
  }

  SplitKernel run() {
    std::vector<Store> element_stores;
    std::vector<Store> row_stores;
    for (const Store& store : all_.stores)
      (store.row == 0 ? row_stores : element_stores).push_back(store);
    const std::vector<ValueId> reductions = all_.live(Code::reduce);

    SplitKernel parts;
    seed_scans(parts);
    std::vector<Value> combined;
    combined.reserve(reductions.size());
    for (const ValueId id : reductions) combined.push_back(leave_partial(id, element_stores));
    parts.slots = with_stores(element_stores);
    if (!row_stores.empty()) {
      for (std::size_t i = 0; i < reductions.size(); ++i) all_.values[reductions[i]] = combined[i];
      parts.finish = with_stores(row_stores);
      if (all_.batching.loop == graph::BatchLoop::row) parts.finish->batching = {};
    }
    parts.work_bytes = work_bytes_;
    return parts;
  }

 private:
  Kernel with_stores(const std::vector<Store>& stores) const {
    Kernel kernel = all_;
    kernel.stores = stores;
    return kernel;
  }

  int add_work_area(DType type) {
    const std::int64_t count = all_.outer * slots_;
    all_.ports.push_back({.type = type, .offset = work_bytes_, .count = count});
    work_bytes_ += graph::round_up(static_cast<std::size_t>(count) * itemsize(type));
    return static_cast<int>(all_.ports.size()) - 1;
  }

  ValueId address(ValueId slot) { return all_.sum({outer_, slot}, {slots_, 1}); }

  ValueId load(int port, ValueId slot) {
    return all_.add({.code = Code::load,
                     .type = all_.ports[port].type,
                     .operands = {address(slot)},
                     .port = port});
  }

  /// Stores a slot's result, and gives the port.
  int store_slot(ValueId result, std::vector<Store>& stores) {
    const int port = add_work_area(all_[result].type);
    stores.push_back({port, address(slot_), result, 0});
    return port;
  }

  /// The reduction that combines the partial results.
  Value leave_partial(ValueId id, std::vector<Store>& stores) {
    Value combined = all_[id];
    combined.number = slots_;
    combined.operands = {load(store_slot(id, stores), each_slot_)};
    if (combined.as<Combiner>() >= Combiner::argmin) {
      const ValueId element = all_[id].operands[0];
      const Combiner op =
          combined.as<Combiner>() == Combiner::argmin ? Combiner::min : Combiner::max;
      const ValueId best = all_.add({.code = Code::reduce,
                                     .type = all_[element].type,
                                     .op = graph::code(op),
                                     .operands = {element},
                                     .number = all_[id].number});
      combined.operands = {load(store_slot(best, stores), each_slot_), combined.operands[0]};
    }
    return combined;
  }

  void seed_scans(SplitKernel& parts) {
    const std::vector<ValueId> scans = all_.live(Code::scan);
    if (scans.empty()) return;
    const ValueId previous = all_.add({.code = Code::bound,
                                       .type = all_.index_type,
                                       .op = graph::code(graph::Border::clamp),
                                       .operands = {all_.sum({slot_}, {1}, {.constant = -1})},
                                       .number = slots_});
    std::vector<Store> totals;
    std::vector<Store> offsets;
    for (const ValueId id : scans) {
      Value total = all_[id];
      total.code = Code::reduce;
      const int port = store_slot(all_.add(total), totals);
      Value running = all_[id];
      running.number = slots_;
      running.operands = {load(port, each_slot_)};
      const int scanned = add_work_area(running.type);
      offsets.push_back({scanned, address(each_slot_), all_.add(running), slots_});
      const ValueId seed = load(scanned, previous);
      all_.values[id].operands.push_back(seed);
    }
    parts.totals = with_stores(totals);
    parts.offsets = with_stores(offsets);
  }

  Kernel all_;  // every part's values
  std::int64_t slots_;
  ValueId outer_, slot_, each_slot_;
  std::size_t work_bytes_ = 0;
};

}  // namespace

SplitKernel split(const Kernel& whole, std::int64_t slots) { return Splitter(whole, slots).run(); }

}  // namespace lazuli::codegen
