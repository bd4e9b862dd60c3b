#include "codegen/passes/split_rows.hpp"

#include <algorithm>
#include <cmath>

#include "codegen/passes/traffic.hpp"

namespace lazuli::codegen {
namespace {

class RowSplitter {
 public:
  RowSplitter(const Kernel& whole, std::int64_t span)
      : all_(whole), row_(whole.rows().at(0)), span_(span) {
    const AxisId part = all_.split({set_of(row_), all_.extent_in_launch(row_), span});
    count_ = all_.extent(part);
    states_ = all_.add_axis({"p", Axis::Role::row, count_});
    own_part_ = all_.coordinate(part);
    each_part_ = all_.coordinate(states_);
    const bool has_scan = !whole.live<Scan>().empty();
    are_rows_adjacent_ =
        rows_are_strided(whole) && count_ <= (has_scan ? tuning::most_strided_seeds : all_.outer());
  }

  SplitKernel run() {
    std::vector<Store> element_stores;
    std::vector<Store> row_stores;
    for (const Store& store : all_.stores)
      (all_.row_in(store.axes) == outer_axis ? row_stores : element_stores).push_back(store);
    const ValueIds reductions = all_.live<Reduce>();

    SplitKernel split;
    seed_scans(split);
    std::vector<std::vector<int>> partial_states;
    for (const ValueId id : reductions)
      partial_states.push_back(store_state(all_.fields_of(id), own_part_, element_stores));
    split.parts = with_stores(element_stores);
    if (!row_stores.empty()) {
      for (std::size_t i = 0; i < reductions.size(); ++i) {
        const ValueIds states = load_state(partial_states[i], each_part_);
        Value& reduction = all_.values[reductions[i]];
        reduction.operands = states;
        std::get<Reduce>(reduction.what).row = set_of(states_);
      }
      split.finish = with_stores(row_stores);
      if (all_.is_batched(row_)) split.finish->batching = {};
    }
    split.work_bytes = all_.work_bytes();
    return split;
  }

 private:
  Kernel with_stores(const std::vector<Store>& stores) const {
    Kernel kernel = all_;
    kernel.stores = stores;
    return kernel;
  }

  /// Of a part's state. Where neighbouring threads have neighbouring rows, as down columns, those
  /// rows' states are adjacent too, if the rows are enough to keep the kernel that merges them
  /// busy.
  ValueId address(ValueId part) {
    const ValueId outer = all_.coordinate(outer_axis);
    return are_rows_adjacent_ ? all_.affine({outer, part}, {{1, all_.outer()}})
                              : all_.affine({outer, part}, {{count_, 1}});
  }

  /// A pointer to a new array of the work area, with an element for each part of each row.
  int work_array(DType type) { return all_.add_work_array(type, all_.outer() * count_); }

  /// Stores each field of a phase's state in an array of the work area, and gives their pointers.
  std::vector<int> store_state(const ValueIds& fields, ValueId part, std::vector<Store>& stores) {
    std::vector<int> pointers;
    for (const ValueId field : fields) {
      pointers.push_back(work_array(all_[field].type));
      stores.push_back(
          {pointers.back(), address(part), field, set_of(outer_axis) | all_[part].axes});
    }
    return pointers;
  }

  ValueIds load_state(const std::vector<int>& pointers, ValueId part) {
    ValueIds fields;
    for (const int pointer : pointers)
      fields.push_back(all_.add(Load{pointer}, all_.pointers[pointer].type, {address(part)}));
    return fields;
  }

  /// The state of all the parts before this one: that of no elements, for the first.
  ValueIds seed_from(Combiner combiner, const std::vector<int>& scanned) {
    const ValueId before = all_.affine({own_part_}, {{1}, {.constant = -1}});
    ValueIds inputs =
        load_state(scanned, all_.add(Bound{Border::clamp, count_}, all_.index_type, {before}));
    graph::State seed = info(combiner).identity(all_.as_inputs(inputs));
    inputs.push_back(own_part_);
    const graph::Formulas loaded = all_.as_inputs(inputs);
    const graph::Formula is_later = loaded.back().constant(0) < loaded.back();
    for (std::size_t i = 0; i < seed.size(); ++i) seed[i] = where(is_later, loaded[i], seed[i]);
    return all_.apply(seed, inputs);
  }

  /// The last position in this part whose element is not `op` 0, or -1. NaN is never `op` 0.
  ValueId last_not(graph::Op op, ValueId element, std::vector<Store>& totals) {
    const ValueIds inputs{element, all_.coordinate(row_)};
    const graph::Formulas x = all_.as_inputs(inputs);
    const ValueIds position =
        all_.apply({where(formula(op, {x[0], x[0].constant(0)}), x[1].constant(-1), x[1])}, inputs);
    const ValueId last = all_.add(Reduce{Combiner::max, set_of(row_)}, all_.index_type, position);
    // No kernel runs along the parts of this array, so rows lie side by side: in a scan down
    // columns, that is where neighbouring threads are.
    const ValueId cell = all_.affine({all_.coordinate(outer_axis), own_part_}, {{1, all_.outer()}});
    const int pointer = work_array(all_.index_type);
    totals.push_back(
        {pointer, cell, all_.fields_of(last)[0], set_of(outer_axis) | all_[own_part_].axes});
    return all_.add(Load{pointer}, all_.index_type, {cell});
  }

  /// A part's running sum rounds otherwise than its total, from which the next part starts. So that
  /// no step appears between them, outputs from the part's last non-zero element on are that seed,
  /// `end`, and those of a part whose elements have one sign do not pass it.
  void meet_next_seed(ValueId scan, ValueId end, std::vector<Store>& totals) {
    const ValueId element = all_[scan].operands[0];
    const ValueIds fields = all_.live<Field>();
    const ValueId field =
        *std::ranges::find(fields, scan, [this](ValueId id) { return all_[id].operands[0]; });
    const ValueIds inputs{all_.fields_of(scan)[0], end, all_.coordinate(row_),
                          last_not(graph::Op::less_equal, element, totals),
                          last_not(graph::Op::greater_equal, element, totals)};
    const graph::Formulas x = all_.as_inputs(inputs);
    const graph::Formula &sum = x[0], &seed = x[1], &last_positive = x[3], &last_negative = x[4];
    const graph::Formula high =
        where(last_negative < x[2].constant(0), seed, seed.constant(INFINITY));
    const graph::Formula low =
        where(last_positive < x[2].constant(0), seed, seed.constant(-INFINITY));
    const graph::Formula is_early =
        x[2] < formula(graph::Op::maximum, {last_positive, last_negative});
    const ValueId output =
        all_.apply({where(is_early & !(high < sum) & !(sum < low), sum, seed)}, inputs)[0];
    all_.values[field] = all_[output];
  }

  /// The state of a part's own elements. A reduction takes them in any order, so where that would
  /// matter, they are scanned, and the last state is picked out. The last part's is never used.
  ValueIds total_of(const Value& scan) {
    const Combiner combiner = scan.combiner();
    if (info(combiner).commutes)
      return all_.fields_of(all_.add(Reduce{combiner, set_of(row_)}, scan.type, scan.operands));
    const ValueId beyond =
        all_.affine({all_.coordinate(row_), own_part_}, {{1, -span_}, {.constant = 1 - span_}});
    ValueIds total;
    for (const ValueId field : all_.fields_of(all_.add(scan.what, scan.type, scan.operands))) {
      const graph::Formulas x = all_.as_inputs({field, beyond});
      const ValueIds last =
          all_.apply({where(x[1] < x[1].constant(0), x[0].constant(0), x[0])}, {field, beyond});
      total.push_back(
          all_.fields_of(all_.add(Reduce{Combiner::sum, set_of(row_)}, scan.type, last))[0]);
    }
    return total;
  }

  void seed_scans(SplitKernel& split) {
    std::vector<Store> totals;
    std::vector<Store> seeds;
    for (const ValueId id : all_.live<Scan>()) {
      const Value scan = all_[id];
      const Combiner combiner = scan.combiner();
      const ValueId running =
          all_.add(Scan{combiner, set_of(states_)}, scan.type,
                   load_state(store_state(total_of(scan), own_part_, totals), each_part_));
      const std::vector<int> scanned = store_state(all_.fields_of(running), each_part_, seeds);
      for (const ValueId field : seed_from(combiner, scanned))
        all_.values[id].operands.push_back(field);
      std::get<Scan>(all_.values[id].what).is_seeded = true;
      if (is_monotone(combiner, scan.type))
        meet_next_seed(id, load_state(scanned, own_part_)[0], totals);
    }
    if (totals.empty()) return;
    split.totals = with_stores(totals);
    split.seeds = with_stores(seeds);
  }

  Kernel all_;  // the values of all the kernels, which differ in their stores
  AxisId row_;
  std::int64_t span_;
  AxisId states_;  // a row with an element for each part
  std::int64_t count_;
  ValueId own_part_, each_part_;
  bool are_rows_adjacent_;
};

}  // namespace

bool can_split_rows(const Kernel& kernel) {
  return !kernel.is_resident && kernel.axes_with(Axis::Role::part) == 0;
}

SplitKernel split_rows(const Kernel& whole, std::int64_t span) {
  return RowSplitter(whole, span).run();
}

}  // namespace lazuli::codegen
