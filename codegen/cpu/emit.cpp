#include "codegen/cpu/emit.hpp"

#include "codegen/cpu/chunk.hpp"
#include "codegen/expression.hpp"
#include "codegen/reducer.hpp"
#include "codegen/traffic.hpp"

namespace lazuli::codegen::cpu {
namespace {

/// The independent partial results of a reduction along a row.
constexpr int row_lanes = 16;

class CpuEmitter {
 public:
  CpuEmitter(const Kernel& kernel, const Schedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        printer_(kernel, Dialect::c),
        is_split_(schedule.slots > 1 || kernel.batching.loop == graph::BatchLoop::row) {}

  GeneratedKernel run() {
    out_.add("void lz_kernel(const void* arguments, lz_i64 task, const lz_host* host) {");
    out_.add("const lz_arguments a = *(const lz_arguments*)arguments;");
    if (is_split_) {
      out_.add("const lz_i64 part = task % ", printer_.extent("slots", schedule_.slots), ";");
      out_.add("const lz_i64 slot = part", printer_.earlier_slots(schedule_.slots), ";");
      out_.add("task /= a.slots;");
    }
    out_.add("const lz_i64 first = ", printer_.begin(0), " + task * ",
             printer_.extent("per_task", schedule_.outer_per_task), ";");
    out_.add("const lz_i64 last = lz_least(first + a.per_task, ", printer_.end(0), ");");
    open_loop(0, "first", "last", schedule_.lanes_across);
    for (const Pass& pass : order_passes(kernel_, true)) print(pass);
    out_.add("}");
    out_.add("}");

    GeneratedKernel generated = printer_.finish(out_);
    generated.grid = {schedule_.outer_per_task, schedule_.slots};
    generated.form = kernel_.rows().empty()   ? "elementwise"
                     : schedule_.lanes_across ? "across rows"
                                              : "along rows";
    return generated;
  }

 private:
  void open_loop(std::int64_t row, const std::string& begin, const std::string& end,
                 bool in_chunks) {
    const std::string_view at = row == 0 ? "o" : "r";
    if (!in_chunks) {
      out_.add("for (lz_i64 ", at, " = ", begin, "; ", at, " < ", end, "; ++", at, ") {");
      return;
    }
    out_.add("for (lz_i64 ", at, " = ", begin, ", n; ", at, " < ", end, "; ", at, " += n) {");
    out_.add("n = lz_least(", end, " - ", at, ", ", schedule_.chunk, ");");
    if (const std::int64_t run = run_length(kernel_, row); run != 0) {
      const std::string length = printer_.extent(text("run_", loops_++), run);
      out_.add("n = lz_least(n, ", length, " - ", at, " % ", length, ");");
    }
  }

  void open_row_loop(std::int64_t row) {
    std::string begin = printer_.begin(row);
    std::string end = printer_.end(row);
    if (is_split_) {
      begin = text(begin, " + part * ", printer_.extent("span", schedule_.span));
      end = text("lz_least(", begin, " + a.span, ", end, ")");
    }
    open_loop(row, begin, end, !schedule_.lanes_across);
  }

  Reducer::State state(ValueId id, const std::string& lane) {
    return [name = printer_.name(id), lane](std::string_view field) {
      return text(name, "_", field, "[", lane, "]");
    };
  }

  /// The lanes of a phase's state: one for each row of the chunk, or `along` within one row.
  std::string lanes(int along) const { return schedule_.lanes_across ? "n" : text(along); }

  void start_state(ValueId id, int along) {
    const Reducer reducer(kernel_, id, true);
    for (const Reducer::Field& field : reducer.fields()) {
      out_.add(type_name(field.type), " ",
               state(id, text(schedule_.lanes_across ? schedule_.chunk : along))(field.name), ";");
      out_.add("for (lz_i64 l = 0; l < ", lanes(along), "; ++l) ", state(id, "l")(field.name),
               " = ", field.initial, ";");
    }
  }

  ChunkPrinter chunk(std::int64_t lane_row) {
    return {kernel_, printer_, out_, lane_row, schedule_.chunk, results_};
  }
  std::int64_t outer_lanes() const { return schedule_.lanes_across ? 0 : none; }

  void start_scan(ValueId id) {
    start_state(id, 1);
    if (kernel_[id].operands.size() < 2) return;
    out_.add("if (slot > 0) {");
    const auto seed = [&](const auto& names) {
      return Reducer(kernel_, id, true)
          .absorb(state(id, schedule_.lanes_across ? "l" : "0"), names[0]);
    };
    chunk(outer_lanes()).run({{{kernel_[id].operands[1]}, seed}}, {});
    out_.add("}");
  }

  std::string scan(ValueId id, const std::string& array) {
    const Reducer reducer(kernel_, id, true);
    const Reducer::State carry = state(id, schedule_.lanes_across ? "l" : "0");
    return text("for (lz_i64 l = 0; l < n; ++l) { ", reducer.absorb(carry, array + "[l]"), " ",
                array, "[l] = ", reducer.result(carry), "; }");
  }

  /// Across rows a lane has a state of its own. Along a row, values wait in arrays for `absorb`.
  Sink reduction_sink(ValueId id) {
    const std::vector<ValueId>& operands = kernel_[id].operands;
    if (schedule_.lanes_across) {
      return {operands, [this, id](const auto& names) {
                return Reducer(kernel_, id, true).absorb(state(id, "l"), names[0], names.back());
              }};
    }
    const std::string name = printer_.name(id);
    for (std::size_t i = 0; i < operands.size(); ++i)
      out_.add(printer_.type(operands[i]), " ", name, "_of_", i, "[", schedule_.chunk, "];");
    return {operands, [name](const auto& names) {
              std::string statements;
              for (std::size_t i = 0; i < names.size(); ++i)
                statements += text(i == 0 ? "" : " ", name, "_of_", i, "[l] = ", names[i], ";");
              return statements;
            }};
  }

  void absorb(ValueId id) {
    const std::string name = printer_.name(id);
    const std::string step =
        Reducer(kernel_, id, true)
            .absorb(state(id, "l"), name + "_of_0[k + l]", name + "_of_1[k + l]");
    out_.add("{");
    out_.add("lz_i64 k = 0;");
    out_.add("for (; k + ", row_lanes, " <= n; k += ", row_lanes, ") {");
    out_.add("LZ_VECTOR for (lz_i64 l = 0; l < ", row_lanes, "; ++l) ", step);
    out_.add("}");
    out_.add("for (lz_i64 l = 0; l < n - k; ++l) ", step);
    out_.add("}");
  }

  void finish_reduction(ValueId id) {
    const Reducer reducer(kernel_, id, true);
    const std::string name = printer_.name(id);
    if (schedule_.lanes_across) {
      out_.add(printer_.type(id), " ", name, "[", schedule_.chunk, "];");
      out_.add("for (lz_i64 l = 0; l < n; ++l) ", name, "[l] = ", reducer.result(state(id, "l")),
               ";");
      results_[id] = name + "[l]";
      return;
    }
    out_.add("for (int half = ", row_lanes / 2, "; half > 0; half /= 2) {");
    out_.add("for (int l = 0; l < half; ++l) { ",
             reducer.merge(state(id, "l"), state(id, "l + half")), " }");
    out_.add("}");
    out_.add("const ", printer_.type(id), " ", name, " = ", reducer.result(state(id, "0")), ";");
    results_[id] = name;
  }

  std::vector<Sink> store_sinks(const Pass& pass) {
    std::vector<Sink> sinks;
    for (const Store& store : pass.stores) {
      sinks.push_back({{store.value, store.address}, [this, store](const auto& names) {
                         return text(printer_.pointer(store.port), "[", names[1], "] = ", names[0],
                                     ";");
                       }});
    }
    return sinks;
  }

  std::vector<ValueId> scans_in(const Pass& pass) const {
    std::vector<ValueId> roots = pass.phases;
    for (const Store& store : pass.stores) roots.push_back(store.value);
    std::vector<ValueId> scans =
        kernel_.cone(roots, [this](ValueId id) { return results_.contains(id); });
    std::erase_if(scans, [this](ValueId id) { return kernel_[id].code != Code::scan; });
    return scans;
  }

  void print(const Pass& pass) {
    for (const ValueId id : pass.phases) start_state(id, row_lanes);
    out_.add("{");
    std::vector<Sink> sinks = store_sinks(pass);
    if (pass.row == 0) {
      chunk(outer_lanes()).run(sinks, {});
    } else {
      for (const ValueId id : scans_in(pass)) start_scan(id);
      open_row_loop(pass.row);
      for (const ValueId id : pass.phases) sinks.push_back(reduction_sink(id));
      chunk(schedule_.lanes_across ? 0 : pass.row)
          .run(sinks, [this](ValueId id, const std::string& array) { return scan(id, array); });
      for (const ValueId id : pass.phases) {
        if (!schedule_.lanes_across) absorb(id);
      }
      out_.add("}");
    }
    out_.add("}");
    for (const ValueId id : pass.phases) finish_reduction(id);
  }

  const Kernel& kernel_;
  const Schedule& schedule_;
  Printer printer_;
  Lines out_;
  ChunkPrinter::Names results_;
  bool is_split_;
  int loops_ = 0;
};

}  // namespace

GeneratedKernel emit(const Kernel& kernel, const Schedule& schedule) {
  return CpuEmitter(kernel, schedule).run();
}

}  // namespace lazuli::codegen::cpu
