// One transform within a kernel. Its passes are forward and complex: an inverse swaps the real and
// imaginary parts on the way in and out, and an even real transform packs two values a point.
#include <cmath>
#include <complex>

#include <numbers>

#include "codegen/cuda/frame.hpp"
#include "graph/base/dtypes.hpp"

namespace lazuli::codegen::cuda {
namespace {

using graph::FftOp;
using Root = std::complex<long double>;

/// `exp(-2 pi i k / n)`, exact on the axes.
Root root_of_unity(int k, int n) {
  const int quarters = 4 * (k % n) / n;
  const long double angle = std::numbers::pi_v<long double> / 2 * (4 * (k % n) - quarters * n) / n;
  Root root(std::cos(angle), -std::sin(angle));
  for (int i = 0; i < quarters; ++i) root = {root.imag(), -root.real()};
  return root;
}

class TransformPrinter {
 public:
  TransformPrinter(Frame& frame, ValueId id)
      : frame_(frame),
        out_(frame.out),
        id_(id),
        fft_(frame.kernel[id]),
        op_(fft_.as<FftOp>()),
        plan_(frame.schedule.transforms.at(fft_key(fft_))),
        name_(frame.printer.name(id)),
        row_(name_ + "_row"),
        real_(is_double(fft_) ? "double" : "float"),
        pair_(text("lz_pair<", real_, ">")) {}

  void run() {
    int held = 0;
    for (const FftPass& pass : plan_.passes) held = std::max(held, rounds(pass) * pass.radix);
    out_.add("// A transform of length ", fft_.length, ".");
    out_.add(pair_, " ", name_, "[", held, "];");
    out_.add("const lz_shared_row<rows, ", real_, ", ", plan_.pitch, ", ",
             is_in_one_warp() ? "true" : "false", "> ", row_, "(shared);");
    frame_.need_shared(static_cast<std::size_t>(plan_.pitch * frame_.schedule.across) *
                       (is_double(fft_) ? 16 : 8));

    take_input();
    swap_if_inverse(held);
    for (std::size_t i = 0; i < plan_.passes.size(); ++i) {
      const FftPass& pass = plan_.passes[i];
      if (i > 0) {
        scatter(plan_.passes[i - 1]);
        gather(pass, plan_.passes[i - 1].padding, row_);
        out_.add("lz_twiddle<", type_of(pass), ">(", name_, ", ", twiddles(pass), ");");
      }
      if (frame_.butterflies.insert(pass.radix).second)
        print_butterfly(frame_.functions, pass.radix);
      out_.add("LZ_UNROLLED(b, ", rounds(pass), ") lz_dft_", pass.radix, "(", name_, " + b * ",
               pass.radix, ");");
    }
    swap_if_inverse(held);
    give_output();
  }

 private:
  int rounds(const FftPass& pass) const {
    return static_cast<int>(ceil_div(plan_.points / pass.radix, frame_.schedule.along));
  }
  std::string type_of(const FftPass& pass) const {
    return text("lz_pass<rows, ", plan_.points, ", ", pass.radix, ", ", pass.done, ">");
  }

  /// Whether each row's shared memory is its own warp's alone, so that no other need wait for it.
  bool is_in_one_warp() const {
    const Schedule& schedule = frame_.schedule;
    return schedule.can_shuffle() && schedule.along <= 32 && schedule.transforms.size() == 1;
  }

  /// Whether a pass's points are the elements that the threads hold of a row.
  bool is_direct(const FftPass& pass, std::int64_t row, int width) const {
    return plan_.points / pass.radix % frame_.schedule.along == 0 &&
           frame_.schedule.layouts.at(row).width == width;
  }
  /// The point of such a pass that is group `u` of the row.
  std::string point(const FftPass& pass) const {
    if (rounds(pass) == 1) return name_ + "[u]";
    return text(name_, "[u % ", rounds(pass), " * ", pass.radix, " + u / ", rounds(pass), "]");
  }

  void swap_if_inverse(int held) {
    if (op_ == FftOp::inverse || op_ == FftOp::real_inverse)
      out_.add("LZ_UNROLLED(k, ", held, ") ", name_, "[k] = ", name_, "[k].swapped();");
  }

  void scatter(const FftPass& pass) {
    out_.add("lz_scatter<", type_of(pass), ", ", pass.padding, ">(", row_, ", ", name_, ");");
  }
  void gather(const FftPass& pass, int padding, const std::string& source) {
    out_.add("lz_gather<", type_of(pass), ", ", padding, ">(", name_, ", ", source, ");");
  }

  /// Puts roots in the kernel's table, once, and gives their address.
  std::string table(const std::vector<Root>& roots) {
    std::string bytes;
    const auto append = [&bytes](auto part) {
      bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
    };
    for (const Root& root : roots) {
      for (const long double part : {root.real(), root.imag()}) {
        is_double(fft_) ? append(static_cast<double>(part)) : append(static_cast<float>(part));
      }
    }
    bytes.resize(graph::round_up(bytes.size()));
    const auto [entry, is_new] = frame_.table_parts.try_emplace(bytes, frame_.table.size() / 16);
    if (is_new) {
      const auto added = std::as_bytes(std::span(bytes));
      frame_.table.insert(frame_.table.end(), added.begin(), added.end());
    }
    return text("(const ", pair_, "*)(lz_table + ", entry->second, ")");
  }

  /// The powers that `lz_twiddle` loads: 1 to 3 and the multiples of 4.
  std::string twiddles(const FftPass& pass) {
    std::vector<Root> roots;
    for (int power = 1; power < pass.radix; power += power < 4 ? 1 : 4) {
      for (int k = 0; k < pass.done; ++k)
        roots.push_back(root_of_unity(power * k, pass.done * pass.radix));
    }
    return table(roots);
  }

  /// `-i exp(-2 pi i k / length) / 2` for `k` up to `last`, which untangles a packed transform.
  std::string untangling(int last) {
    std::vector<Root> roots;
    for (int k = 0; k <= last; ++k) {
      const Root root = root_of_unity(k, 2 * plan_.points);
      roots.emplace_back(root.imag() / 2, -root.real() / 2);
    }
    return table(roots);
  }

  int groups() const { return plan_.points / frame_.schedule.along; }

  /// Turns the array `half`, with a group more than the points have, from a packed transform into
  /// half a spectrum or back.
  void repack(const std::string& half) {
    std::string turns;
    for (int u = 0; u <= groups(); ++u) {
      const Root root = root_of_unity(u, 2 * groups());
      turns += text(u == 0 ? "{" : ", {", real_, "(", static_cast<double>(root.real()), "), ",
                    real_, "(", static_cast<double>(root.imag()), ")}");
    }
    out_.add("const ", pair_, " ", half, "_turns[] = {", turns, "};");
    out_.add("lz_repack<rows, ", groups(), ", ", op_ == FftOp::real_inverse ? "true" : "false",
             ">(", half, ", ", row_, ", ", untangling(frame_.schedule.along - 1), ", ", half,
             "_turns);");
  }

  void take_half_spectrum() {
    const std::string half = name_ + "_half";
    out_.add(pair_, " ", half, "[", groups() + 1, "];");
    const auto statement = [&](const Element& element) {
      return text(half, "[e] = {", element.values[0], ".re, ", element.values[0], ".im};");
    };
    frame_.sweeps.run(frame_.row_sweep(fft_.number), {{{fft_.operands[0]}, statement}});
    repack(half);
    out_.add("LZ_UNROLLED(u, ", groups(), ") ", point(plan_.passes.front()), " = ", half, "[u];");
  }

  void take_input() {
    const FftPass& first = plan_.passes.front();
    if (op_ == FftOp::real_inverse && is_packed(fft_) && is_direct(first, fft_.number, 1)) {
      take_half_spectrum();
      return;
    }
    const bool is_paired = op_ == FftOp::real_forward && is_packed(fft_);
    const bool goes_straight =
        op_ != FftOp::real_inverse && is_direct(first, fft_.number, is_paired ? 2 : 1);
    const auto statement = [&](const Element& element) {
      const std::string& x = element.values[0];
      const std::string place =
          goes_straight ? point(first)
                        : text(row_, "[", element.coordinate, is_paired ? " / 2]" : "]");
      const std::string guard = goes_straight ? "" : element.if_valid;
      if (is_paired) return text(guard, "(l == 0 ? ", place, ".re : ", place, ".im) = ", x, ";");
      return op_ == FftOp::real_forward ? text(guard, place, " = {", x, ", 0};")
                                        : text(guard, place, " = {", x, ".re, ", x, ".im};");
    };
    if (!goes_straight) out_.add(row_, ".meet();");
    frame_.sweeps.run(frame_.row_sweep(fft_.number), {{{fft_.operands[0]}, statement}});
    if (goes_straight) return;

    out_.add(row_, ".meet();");
    if (op_ != FftOp::real_inverse) {
      gather(first, 0, row_);
    } else if (is_packed(fft_)) {
      gather(first, 0,
             text("lz_tangled<", plan_.points, ">(", row_, ", ", untangling(plan_.points), ")"));
    } else {
      gather(first, 0, text("lz_mirrored<", plan_.points, ">(", row_, ")"));
    }
  }

  /// A bin from the point that holds it.
  std::string bin_from(const std::string& place, const std::string& is_odd) const {
    if (op_ != FftOp::real_inverse) return text(place, ".as<", frame_.printer.type(id_), ">()");
    return is_packed(fft_) ? text("(", is_odd, " ? ", place, ".im : ", place, ".re)")
                           : place + ".re";
  }

  std::string bin_from_shared(const std::string& k) {
    if (!is_packed(fft_)) return bin_from(text(row_, "[", k, "]"), "");
    if (op_ == FftOp::real_inverse) return bin_from(text(row_, "[", k, " / 2]"), k + " % 2");
    return bin_from(text("lz_untangled<", plan_.points, ">(", row_, ", ", untangling(plan_.points),
                         ", ", k, ")"),
                    "");
  }

  void give_output() {
    const Kernel& kernel = frame_.kernel;
    const FftPass& last = plan_.passes.back();
    std::vector<ValueId> bins = kernel.live(Code::bin);
    std::erase_if(bins, [&](ValueId bin) { return kernel[bin].operands[0] != id_; });
    const Value& first_index = kernel[kernel[bins[0]].operands[1]];
    const bool is_in_order =
        bins.size() == 1 && first_index.code == Code::coordinate && first_index.row != 0;
    const bool is_tangled = op_ == FftOp::real_forward && is_packed(fft_);
    const bool goes_straight =
        is_in_order && is_direct(last, first_index.row, is_packed(fft_) && !is_tangled ? 2 : 1);
    std::string own = point(last);
    if (!goes_straight) {
      scatter(last);
    } else if (is_tangled) {
      const std::string half = name_ + "_half";
      out_.add(pair_, " ", half, "[", groups() + 1, "];");
      out_.add("LZ_UNROLLED(u, ", groups(), ") ", half, "[u] = ", own, ";");
      repack(half);
      own = half + "[u]";
    }

    for (const ValueId bin : bins) {
      const Sweep sweep =
          kernel[bin].row == 0 ? frame_.outer_sweep() : frame_.row_sweep(kernel[bin].row);
      const std::string array = frame_.printer.name(bin);
      const std::string value = goes_straight ? bin_from(own, "l == 1") : bin_from_shared("k");
      out_.add(frame_.printer.type(bin), " ", array, "[", sweep.layout.size(), "];");
      frame_.sweeps.run(sweep, {{{kernel[bin].operands[1]}, [&](const Element& element) {
                                   const std::string copy = text(array, "[e] = ", value, ";");
                                   return goes_straight ? copy
                                                        : text("{ const unsigned k = (unsigned)",
                                                               element.values[0], "; ", copy, " }");
                                 }}});
      frame_.sweeps.known[bin] = array + (kernel[bin].row == 0 ? "[0]" : "[e]");
    }
  }

  Frame& frame_;
  Lines& out_;
  ValueId id_;
  const Value& fft_;
  FftOp op_;
  const FftPlan& plan_;
  std::string name_, row_, real_, pair_;
};

}  // namespace

void print_transform(Frame& frame, ValueId id) { TransformPrinter(frame, id).run(); }

}  // namespace lazuli::codegen::cuda
