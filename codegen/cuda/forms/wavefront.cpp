#include "codegen/cuda/forms/wavefront.hpp"

#include <algorithm>
#include <numeric>

#include "codegen/cuda/builder.hpp"
#include "codegen/print/point.hpp"
#include "graph/base/check.hpp"

namespace lazuli::codegen::cuda {
namespace {

using graph::Wavefront;
constexpr int lanes = tuning::wavefront_lanes, rows_ahead = tuning::wavefront_rows_ahead;

/// The columns of a strip that are still right after the last step.
int useful_columns(const Wavefront& wavefront) {
  return gpu::warp * lanes - wavefront.strip_halo().before - wavefront.strip_halo().after;
}

class WavefrontEmitter {
 public:
  WavefrontEmitter(const Kernel& kernel, const WavefrontSchedule& schedule)
      : kernel_(kernel),
        schedule_(schedule),
        wavefront_(schedule.wavefront),
        levels_(wavefront_.levels),
        builder_(kernel),
        printer_(builder_.printer) {}

  GeneratedKernel run() {
    Block& out = builder_.out();
    find_place();
    const Expr start = top_ - wavefront_.halo[0].before;
    for (int level = 0; level < std::ssize(levels_); ++level) {
      kept_.push_back(
          out.array(type(level), text("rows_", level), levels_[level].depth * lanes, braces({})));
      if (!levels_[level].is_input) continue;
      coming_[level] = out.array(type(level), text("coming_", level), rows_ahead * lanes);
      const Loop early = out.unrolled("u", rows_ahead);
      load(early.body, level, start + early.index, early.index);
    }

    const int last_lag = std::ranges::max(levels_, {}, &Wavefront::Level::lag).lag;
    const Loop rows =
        out.loop(printer_.index_type(), "y", start, bottom_ + last_lag, rows_ahead, "LZ_ROLLED");
    const Loop row = rows.body.unrolled("u", rows_ahead);
    const Expr newest = rows.index + row.index;
    for (const auto& [level, coming] : coming_) {
      keep(row.body, level, coming + row.index * lanes);
      load(row.body, level, newest + rows_ahead, row.index);
    }
    for (const Store& step : kernel_.stores)
      compute(row.body.scope(), step, newest - levels_[step.pointer].lag);

    const std::int64_t blocks =
        schedule_.strips * ceil_div(wavefront_.interior(0).size(), schedule_.rows);
    return builder_.finish({graph::element_count(wavefront_.shape), blocks}, gpu::warp,
                           schedule_.warps_per_processor);
  }

 private:
  Expr type(int level) const { return type_of(kernel_.pointers[level].type); }

  void find_place() {
    Block& out = builder_.out();
    const Expr index = printer_.index_type(), block = builder_.block_index();
    const graph::Part rows = wavefront_.interior(0), columns = wavefront_.interior(1);
    const Expr strips = printer_.extent("strips", schedule_.strips);
    const Expr height = printer_.extent("rows", schedule_.rows);
    top_ = out.let(index, "top", printer_.extent("top", rows.begin) + block / strips * height);
    bottom_ = out.let(index, "bottom", least(top_ + height, printer_.extent("bottom", rows.end)));

    const int useful = useful_columns(wavefront_);
    const Expr place = out.let(
        int_type(), "place",
        cast(int_type(), KernelBuilder::thread_index()) * lanes - wavefront_.strip_halo().before);
    const Expr own = out.let(
        index, "own", printer_.extent("left", columns.begin) + block % strips * useful + place);
    is_useful_ =
        out.let(Expr("bool"), "is_useful",
                Expr(0) <= place && place < useful && own < printer_.extent("right", columns.end));
    // The last strip may hang over the edge.
    const std::int64_t last_group = (wavefront_.shape[1] / lanes - 1) * lanes;
    column_ = out.let(index, "column", least(own, printer_.extent("last_group", last_group)));
  }

  /// The elements in one access. Rows of an odd length start anywhere.
  int width(int level) const {
    return kernel_.pointers[level].is_aligned
               ? static_cast<int>(std::gcd(wavefront_.shape[1], lanes))
               : 1;
  }

  Expr memory(int level, const Expr& row) {
    return printer_.pointer(level) + (row * printer_.end(1) + column_);
  }

  void load(Block& out, int level, const Expr& row, const Expr& turn) {
    const Expr from = out.let(auto_type(), printer_.new_name("line"),
                              memory(level, least(row, printer_.end(0) - 1)));
    for (int lane = 0; lane < lanes; lane += width(level)) {
      const Expr at = turn * lanes + lane;
      kernel_.pointers[level].is_aligned
          ? out.run(Expr("lz_load").of(width(level))(coming_[level] + at, from + lane))
          : out.assign(coming_[level][at], from[lane]);
    }
  }

  void keep(Block& out, int level, const Expr& row) {
    out.run(Expr("lz_keep_row").of(levels_[level].depth, lanes)(kept_[level], row));
  }

  /// An element of a kept row, `column` from the thread's first.
  Expr cell(Block& out, int level, int age, int column) {
    LAZULI_CHECK(age >= 0 && age < levels_[level].depth, "a row is not kept");
    const int lane = column & (lanes - 1), threads_along = (column - lane) / lanes;
    Expr own = kept_[level][age * lanes + lane];
    if (threads_along == 0) return own;
    Expr& shuffled = shuffled_[{level, age, column}];
    if (shuffled.empty()) {
      shuffled = out.let(type(level), printer_.new_name("beside"),
                         Expr("lz_shuffle")(own, KernelBuilder::thread_index() + threads_along));
    }
    return shuffled;
  }

  void compute(Block& out, const Store& step, const Expr& own_row) {
    const Wavefront::Level& level = levels_[step.pointer];
    const Expr row = out.let(printer_.index_type(), "row", own_row);
    // While the levels fill and drain, a row may be outside the grid.
    const Expr inside = printer_.bounded(Border::clamp, row, printer_.end(0));
    shuffled_.clear();
    Exprs values;
    for (int lane = 0; lane < lanes; ++lane) {
      Point point{kernel_, printer_, out, {{0, inside}, {1, column_ + lane}}};
      for (const ValueId id : kernel_.needs({&step.value, 1})) {
        if (!kernel_[id].is<Neighbour>()) continue;
        const auto& [source, shift] = kernel_[id].as<Neighbour>();
        point.known[id] =
            cell(out, source, level.lag - levels_[source].lag - shift[0], lane + shift[1]);
      }
      values.push_back(point.value(step.value));
    }
    const Expr results = out.array(type(step.pointer), "results", lanes, braces(values));
    keep(out, step.pointer, results);
    if (!level.is_stored) return;
    Block& stores = out.when(is_useful_ && top_ <= row && row < bottom_);
    for (int lane = 0; lane < lanes; lane += width(step.pointer)) {
      stores.run(Expr("lz_store")
                     .of(width(step.pointer))(memory(step.pointer, row) + lane, results + lane));
    }
  }

  const Kernel& kernel_;
  const WavefrontSchedule& schedule_;
  const Wavefront& wavefront_;
  const std::vector<Wavefront::Level>& levels_;
  KernelBuilder builder_;
  ValuePrinter& printer_;
  Expr top_, bottom_, column_, is_useful_;
  Exprs kept_;                  // by level: its rows, newest first
  std::map<int, Expr> coming_;  // by input: the rows that are being loaded
  std::map<std::array<int, 3>, Expr> shuffled_;
};

}  // namespace

std::string WavefrontSchedule::name() const {
  return text("stencil, ", std::ranges::count(wavefront.levels, false, &Wavefront::Level::is_input),
              " updates a pass");
}

std::string WavefrontSchedule::describe(const Kernel& /*kernel*/) const {
  return text(strips, " strips of ", useful_columns(wavefront), " columns, ", rows,
              " rows a warp, ", wavefront.registers, " registers of rows");
}

void WavefrontSchedule::verify(const Kernel& kernel) const {
  LAZULI_CHECK(kernel.axes.size() == 2 && !wavefront.interior(0).is_empty() &&
                   !wavefront.interior(1).is_empty(),
               "a wavefront has no interior");
}

GeneratedKernel WavefrontSchedule::emit(const Kernel& kernel) const {
  return WavefrontEmitter(kernel, *this).run();
}

// All the warps run at once, since each spends some rows on filling its levels.
WavefrontSchedule choose_wavefront(const Wavefront& wavefront, const graph::Target& target) {
  const int warps = std::ranges::find_if(tuning::wavefront_shapes, [&](const auto& shape) {
                      return wavefront.registers <= shape.registers;
                    })->warps;
  const std::int64_t strips = ceil_div(wavefront.interior(1).size(), useful_columns(wavefront));
  const std::int64_t at_once = std::int64_t{warps} * target.processors;
  const std::int64_t waves = ceil_div(strips * tuning::fewest_strip_parts, at_once);
  return {wavefront, warps, strips,
          ceil_div(wavefront.interior(0).size(), waves * at_once / strips)};
}

}  // namespace lazuli::codegen::cuda
