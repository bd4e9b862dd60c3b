#include "codegen/sort/radix_sort.hpp"

#include <algorithm>
#include <optional>

#include "codegen/print/placeholders.hpp"
#include "codegen/sort/hand_written.hpp"
#include "codegen/sort/order.hpp"

namespace lazuli::codegen {
namespace {

/// The values of a digit, and the threads of a block.
constexpr int digits = 256;

/// An array that a pass reads or writes.
struct SortArray {
  Argument address;
  DType type;
};
using MaybeArray = std::optional<SortArray>;

struct RadixPass {
  int shift = 0;
  MaybeArray items, items_out, positions, positions_out;
};

class RadixSorter {
 public:
  RadixSorter(const graph::Plan& plan, const graph::Task& task, const graph::Target& target)
      : target_(target),
        term_(plan.root(task)),
        how_(term_.operation.as<graph::kind::RadixSort>()),
        order_(plan.program.dtype(term_.inputs[0]), how_.is_descending),
        gives_positions_(how_.op == graph::SortOp::positions),
        rows_(term_.operation.shape[0]),
        length_(plan.program.shape(term_.inputs[0])[1]),
        count_type_(target.gpu && length_ <= INT32_MAX ? uint32
                    : target.gpu                       ? uint64
                                                       : int64),
        input_{{Argument::From::buffer, 0, plan.buffer_of(term_.inputs[0])}, order_.bits},
        output_{{Argument::From::buffer, 0, plan.buffer_of(task.stores[0].term)},
                gives_positions_ ? int64 : order_.bits} {}

  GeneratedTask run() {
    choose_parts();
    if (suits_cpu_network()) {
      add_network_on_cpu();
      return std::move(task_);
    }
    if (!target_.gpu && (parts_ == 1 || term_.operation.shape[1] < length_)) {
      add_whole_rows_on_cpu();
      return std::move(task_);
    }
    const SortArray counts = work_array(count_type_, rows_ * parts_ * digits);
    const SortArray totals = work_array(count_type_, rows_ * digits);
    const SortArray earlier = work_array(uint32, target_.gpu ? rows_ * tiles() * digits : 0);
    for (const RadixPass& pass : plan_passes()) {
      target_.gpu ? add_gpu_pass(pass, counts, earlier, totals) : add_cpu_pass(pass, counts);
    }
    return std::move(task_);
  }

 private:
  /// The elements that a GPU thread moves at once. Their tile must fit in static shared memory.
  int thread_elements() const {
    const int bytes =
        std::max(bytes_of(order_.bits), 4) + (gives_positions_ ? bytes_of(count_type_) : 0);
    return tuning::radix_thread_bytes / bytes;
  }

  std::int64_t tile() const { return std::int64_t{digits} * thread_elements(); }
  std::int64_t tiles() const { return ceil_div(length_, tile()); }

  void choose_parts() {
    const std::int64_t granule = target_.gpu ? tile() : tuning::cpu_task_elements;
    const std::int64_t wanted =
        target_.gpu ? target_.processors * tuning::radix_parts_per_processor : target_.processors;
    span_ = ceil_div(ceil_div(length_, granule), ceil_div(wanted, rows_)) * granule;
    span_ = std::min(span_, INT32_MAX / granule * granule);  // a part's counts have 32 bits
    parts_ = ceil_div(length_, span_);
  }

  SortArray work_array(DType type, std::int64_t count) {
    const auto offset = static_cast<std::int64_t>(task_.work_bytes);
    task_.work_bytes += graph::round_up(static_cast<std::size_t>(count) * itemsize(type));
    return {{Argument::From::work_area, offset}, type};
  }

  /// The passes write to two arrays in turn. The output is one of them, and the last pass's.
  std::vector<RadixPass> plan_passes() {
    const int count = bytes_of(order_.bits);
    const auto spare = [&](DType type, bool is_needed) {
      return is_needed ? MaybeArray(work_array(type, rows_ * length_)) : std::nullopt;
    };
    const std::array items{gives_positions_ ? spare(order_.bits, count > 2) : output_,
                           spare(order_.bits, count > 1)};
    const std::array positions{MaybeArray({output_.address, count_type_}),
                               spare(count_type_, gives_positions_ && count > 1)};
    std::vector<RadixPass> passes(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) {
      const int side = (count - 1 - i) % 2;
      passes[i] = {8 * i, i == 0 ? input_ : passes[i - 1].items_out, items.at(side),
                   i == 0 ? std::nullopt : passes[i - 1].positions_out,
                   gives_positions_ ? positions.at(side) : std::nullopt};
    }
    if (gives_positions_) {
      passes.back().items_out.reset();
      passes.back().positions_out = output_;
    }
    return passes;
  }

  /// An argument for an array, moved on by `skipped` elements; or a null pointer.
  Expr pointer(HandWrittenKernel& kernel, const std::string& name, const MaybeArray& array,
               const Expr& skipped = 0) const {
    if (!array) return target_.gpu ? Expr("nullptr") : 0;
    return kernel.pointer(name, array->type, array->address) + skipped;
  }

  std::size_t bytes(const MaybeArray& array) const {
    return array ? static_cast<std::size_t>(rows_ * length_) * itemsize(array->type) : 0;
  }

  void add(GeneratedKernel kernel, std::size_t bytes_read, std::size_t bytes_written) {
    kernel.bytes_read = bytes_read;
    kernel.bytes_written = bytes_written;
    task_.kernels.push_back(std::move(kernel));
  }

  void add_move(GeneratedKernel kernel, const RadixPass& pass) {
    add(std::move(kernel), bytes(pass.items) + bytes(pass.positions),
        bytes(pass.items_out) + bytes(pass.positions_out));
  }

  void add_gpu_pass(const RadixPass& pass, const SortArray& counts, const SortArray& earlier,
                    const SortArray& totals) {
    const auto with_extents = [&](HandWrittenKernel& kernel, Exprs arguments) {
      arguments.insert(arguments.end(),
                       {kernel.number("length", length_), kernel.number("tiles", tiles()),
                        kernel.number("part_tiles", span_ / tile()), kernel.number("parts", parts_),
                        kernel.number("shift", pass.shift)});
      return arguments;
    };
    HandWrittenKernel count(Dialect::cuda), scan(Dialect::cuda), move(Dialect::cuda);
    count.body.run(Expr("lz_count_digits")
                       .of(order_.as_type(), thread_elements())
                       .call(with_extents(count, {pointer(count, "items", pass.items),
                                                  pointer(count, "counts", counts),
                                                  pointer(count, "earlier", earlier)})));
    add(count.finish("radix sort: count", rows_ * parts_, digits), bytes(pass.items), 0);

    const bool are_few = parts_ <= tuning::most_serial_radix_parts;
    scan.body.run(Expr(are_few ? "lz_scan_few_counts" : "lz_scan_counts")
                      .call({pointer(scan, "counts", counts), pointer(scan, "totals", totals),
                             scan.number("parts", parts_)}));
    add(scan.finish("radix sort: scan", are_few ? rows_ : rows_ * gpu::warp, digits), 0, 0);

    const Exprs arrays{pointer(move, "items", pass.items),
                       pointer(move, "items_out", pass.items_out),
                       pointer(move, "positions", pass.positions),
                       pointer(move, "positions_out", pass.positions_out),
                       pointer(move, "counts", counts),
                       pointer(move, "earlier", earlier),
                       pointer(move, "totals", totals)};
    move.body.run(Expr("lz_move_by_digit")
                      .of(order_.as_type(), thread_elements())
                      .call(with_extents(move, arrays)));
    add_move(move.finish("radix sort: move", rows_ * tiles(), digits,
                         tuning::radix_blocks_per_processor),
             pass);
  }

  Expr call_on_cpu(std::string_view function, Exprs arguments) const {
    arguments.insert(arguments.end(), {order_.infinity, order_.flip});
    return Expr(specialised(text(function, "_$u"), order_.bits)).call(arguments);
  }

  /// Where a task's part lies.
  struct Part {
    Expr row, number, count, origin, begin, end;
  };
  Part place_part(HandWrittenKernel& kernel) const {
    const Expr length = kernel.number("length", length_), span = kernel.number("span", span_);
    const Expr parts = kernel.number("parts", parts_), task = HandWrittenKernel::task();
    const Expr row = kernel.body.let(type_of(int64), "row", task / parts);
    const Expr part = kernel.body.let(type_of(int64), "part", task % parts);
    return {row, part, parts, row * length, part * span, least(part * span + span, length)};
  }

  void add_cpu_pass(const RadixPass& pass, const SortArray& counts) {
    HandWrittenKernel count(Dialect::c), move(Dialect::c);
    Part part = place_part(count);
    count.body.run(call_on_cpu(
        "lz_count_digits", {pointer(count, "items", pass.items, part.origin),
                            pointer(count, "counts", counts, HandWrittenKernel::task() * digits),
                            part.begin, part.end, count.number("shift", pass.shift)}));
    add(count.finish("radix sort: count", rows_ * parts_), bytes(pass.items), 0);

    part = place_part(move);
    move.body.run(
        call_on_cpu("lz_move_by_digit",
                    {pointer(move, "items", pass.items, part.origin),
                     pointer(move, "items_out", pass.items_out, part.origin),
                     pointer(move, "positions", pass.positions, part.origin),
                     pointer(move, "positions_out", pass.positions_out, part.origin),
                     pointer(move, "counts", counts, part.row * part.count * digits), part.number,
                     part.count, part.begin, part.end, move.number("shift", pass.shift)}));
    add_move(move.finish("radix sort: move", rows_ * parts_), pass);
  }

  int cpu_lanes() const { return 32 / bytes_of(order_.bits); }

  bool suits_cpu_network() const {
    return !target_.gpu && !gives_positions_ && term_.operation.shape[1] == length_ &&
           length_ <= tuning::longest_cpu_network && 2 * rows_ >= cpu_lanes();
  }

  void add_network_on_cpu() {
    const std::int64_t share =
        ceil_div(tuning::cpu_task_elements, length_ * cpu_lanes()) * cpu_lanes();
    HandWrittenKernel kernel(Dialect::c);
    const Expr length = kernel.number("length", length_), each = kernel.number("share", share);
    const Expr first = HandWrittenKernel::task() * each;
    const Expr end = least(first + each, kernel.number("rows", rows_));
    const Loop rows = kernel.body.loop(type_of(int64), "row", first, end, cpu_lanes());
    rows.body.run(
        call_on_cpu("lz_sort_lanes", {pointer(kernel, "items", input_, rows.index * length),
                                      pointer(kernel, "out", output_, rows.index * length),
                                      least(end - rows.index, cpu_lanes()), length}));
    add(kernel.finish("sorting network across rows", ceil_div(rows_, share)), bytes(input_),
        bytes(output_));
  }

  void add_whole_rows_on_cpu() {
    const std::int64_t kept = term_.operation.shape[1];
    const std::int64_t rows_per_task =
        std::max(ceil_div(tuning::cpu_task_elements, length_),
                 ceil_div(rows_, std::int64_t{target_.processors} * tuning::cpu_tasks_per_thread));
    const std::int64_t tasks = ceil_div(rows_, rows_per_task);
    HandWrittenKernel kernel(Dialect::c);
    const Expr length = kernel.number("length", length_), count = kernel.number("count", kept);
    const Expr share = kernel.number("share", rows_per_task), task = HandWrittenKernel::task();
    const Loop rows = kernel.body.loop(type_of(int64), "row", task * share,
                                       least(task * share + share, kernel.number("rows", rows_)));
    const Expr in = pointer(kernel, "items", input_, rows.index * length);
    const Expr out = pointer(kernel, "out", output_, rows.index * count);
    const Expr items_out = gives_positions_ ? 0 : out, positions_out = gives_positions_ ? out : 0;
    const auto spare = [&](const std::string& name, DType type) {
      return pointer(kernel, name, work_array(type, tasks * length_), task * length);
    };

    std::string form = "radix sort of whole rows";
    if (kept < length_) {
      form = "selection";
      rows.body.run(call_on_cpu("lz_select_row", {in, items_out, positions_out, length, count}));
    } else if (length_ <= tuning::longest_cpu_ranked_row) {
      form = "sort by counting ranks";
      rows.body.run(call_on_cpu("lz_rank_row", {in, items_out, positions_out, length}));
    } else {
      rows.body.run(call_on_cpu("lz_sort_row",
                                {in, gives_positions_ ? spare("sorted", order_.bits) : out,
                                 spare("spare_items", order_.bits), positions_out,
                                 gives_positions_ ? spare("spare_positions", int64) : 0, length}));
    }
    add(kernel.finish(form, tasks), bytes(input_), byte_count(term_.operation));
  }

  const graph::Target& target_;
  const graph::Term& term_;
  graph::kind::RadixSort how_;
  Order order_;
  bool gives_positions_;
  std::int64_t rows_, length_;
  DType count_type_;  // of positions too, until the last pass
  SortArray input_, output_;
  std::int64_t span_ = 0, parts_ = 1;
  GeneratedTask task_;
};

}  // namespace

GeneratedTask generate_radix_sort(const graph::Plan& plan, const graph::Task& task,
                                  const graph::Target& target) {
  return RadixSorter(plan, task, target).run();
}

}  // namespace lazuli::codegen
