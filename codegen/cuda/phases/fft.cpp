#include "codegen/cuda/phases/fft.hpp"

#include <cmath>
#include <complex>
#include <numbers>
#include <utility>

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

Expr as_point(const Expr& complex) { return braces({complex.member("re"), complex.member("im")}); }

class TransformPrinter {
 public:
  TransformPrinter(RowBuilder& builder, ValueId id, const FftPlan& plan)
      : builder_(builder),
        kernel_(builder.kernel),
        out_(builder.out()),
        id_(id),
        transform_(kernel_[id].as<Transform>()),
        plan_(plan),
        points_(plan.size.points),
        along_(builder.schedule.along),
        real_(type_of(plan.size.is_double ? float64 : float32)),
        pair_(Expr("lz_pair").of(real_)) {}

  void run() {
    int held = 0;
    for (const FftPass& pass : plan_.passes) held = std::max(held, rounds(pass) * pass.radix);
    out_.comment(text("A transform of length ", transform_.length, "."));
    x_ = out_.array(pair_, builder_.printer.name(id_), held);
    const Expr row_type =
        Expr("lz_shared_row").of(builder_.rows, real_, plan_.pitch, plan_.is_in_one_warp);
    const int bytes = plan_.pitch * builder_.schedule.across * plan_.size.point_bytes();
    row_ = out_.let(auto_type(), x_.code() + "_row", row_type(builder_.borrow_shared(bytes)));

    take_input();
    if (const auto print = std::exchange(builder_.after_first_sweep, nullptr)) print();
    swap_if_inverse(held);
    for (std::size_t i = 0; i < plan_.passes.size(); ++i) {
      const FftPass& pass = plan_.passes[i];
      if (i > 0) {
        scatter(plan_.passes[i - 1]);
        gather(pass, plan_.passes[i - 1].padding, row_);
        out_.run(Expr("lz_twiddle").of(pass_type(pass))(x_, twiddles(pass)));
      }
      const Loop round = out_.unrolled("b", rounds(pass));
      round.body.run(butterfly_function(builder_, pass.radix)(x_ + round.index * pass.radix));
    }
    swap_if_inverse(held);
    give_output();
  }

 private:
  bool is(FftOp op) const { return transform_.op == op; }
  AxisId input_row() const { return kernel_.row_in(transform_.row); }
  int groups() const { return points_ / along_; }
  int rounds(const FftPass& pass) const {
    return static_cast<int>(ceil_div(points_ / pass.radix, along_));
  }
  Expr pass_type(const FftPass& pass) const {
    return Expr("lz_pass").of(builder_.rows, points_, pass.radix, pass.done);
  }

  /// Whether a pass's points are the elements that the threads hold of a row.
  bool is_direct(const FftPass& pass, AxisId row, int width) const {
    return points_ / pass.radix % along_ == 0 && builder_.schedule.layouts.at(row).width == width;
  }
  /// The point of such a pass that is one group of the row.
  Expr point(const FftPass& pass, const Expr& group) const {
    return x_[group % rounds(pass) * pass.radix + group / rounds(pass)];
  }

  void swap_if_inverse(int held) {
    if (!is(FftOp::inverse) && !is(FftOp::real_inverse)) return;
    const Loop each = out_.unrolled("k", held);
    each.body.assign(x_[each.index], x_[each.index].member("swapped")());
  }

  void meet() { out_.run(row_.member("meet")()); }
  void scatter(const FftPass& pass) {
    out_.run(Expr("lz_scatter").of(pass_type(pass), pass.padding)(row_, x_));
  }
  void gather(const FftPass& pass, int padding, const Expr& source) {
    out_.run(Expr("lz_gather").of(pass_type(pass), padding)(x_, source));
  }

  /// The address of a table of roots, each rounded once.
  Expr table(const std::vector<Root>& roots) {
    std::string bytes;
    const auto append = [&bytes](auto part) {
      bytes.append(reinterpret_cast<const char*>(&part), sizeof part);
    };
    for (const Root& root : roots) {
      for (const long double part : {root.real(), root.imag()})
        plan_.size.is_double ? append(static_cast<double>(part)) : append(static_cast<float>(part));
    }
    return cast(pointer_to(pair_, true), builder_.constant_table(bytes));
  }

  /// The powers that `lz_twiddle` loads: 1 to 3 and the multiples of 4.
  Expr twiddles(const FftPass& pass) {
    std::vector<Root> roots;
    for (int power = 1; power < pass.radix; power += power < 4 ? 1 : 4) {
      for (int k = 0; k < pass.done; ++k)
        roots.push_back(root_of_unity(power * k, pass.done * pass.radix));
    }
    return table(roots);
  }

  /// `-i exp(-2 pi i k / length) / 2` for `k` up to `last`, which untangles a packed transform.
  Expr untangling(int last) {
    std::vector<Root> roots;
    for (int k = 0; k <= last; ++k) {
      const Root root = root_of_unity(k, 2 * points_);
      roots.emplace_back(root.imag() / 2, -root.real() / 2);
    }
    return table(roots);
  }

  /// Half a spectrum has one bin more than the packed transform has points, so one group more.
  Expr declare_half() { return out_.array(pair_, x_.code() + "_half", groups() + 1); }

  /// Turns such an array from a packed transform into half a spectrum, or back.
  void repack(const Expr& half) {
    Exprs roots;
    for (int group = 0; group <= groups(); ++group) {
      const Root root = root_of_unity(group, 2 * groups());
      roots.push_back(braces({real_(text(static_cast<double>(root.real()))),
                              real_(text(static_cast<double>(root.imag())))}));
    }
    const Expr turns = out_.array(Expr("const " + pair_.code()), x_.code() + "_turns", groups() + 1,
                                  braces(roots));
    out_.run(Expr("lz_repack")
                 .of(builder_.rows, groups(), is(FftOp::real_inverse))(
                     half, row_, untangling(along_ - 1), turns));
  }

  void sweep_input(const std::function<void(Block&, const Element&)>& take) {
    builder_.sweeps.run(builder_.sweep_over(input_row()), {{kernel_[id_].operands, take}});
  }

  void take_half_spectrum() {
    const Expr half = declare_half();
    sweep_input([&](Block& out, const Element& element) {
      out.assign(half[element.index], as_point(element.values[0]));
    });
    repack(half);
    const Loop each = out_.unrolled("u", groups());
    each.body.assign(point(plan_.passes.front(), each.index), half[each.index]);
  }

  void take_input() {
    const FftPass& first = plan_.passes.front();
    if (is(FftOp::real_inverse) && is_packed(transform_) && is_direct(first, input_row(), 1))
      return take_half_spectrum();
    const bool is_paired = is(FftOp::real_forward) && is_packed(transform_);
    const bool goes_straight =
        !is(FftOp::real_inverse) && is_direct(first, input_row(), is_paired ? 2 : 1);
    if (!goes_straight) meet();
    sweep_input([&](Block& block, const Element& element) {
      const Expr& value = element.values[0];
      const Expr place = goes_straight ? point(first, element.group)
                                       : row_[element.coordinate / (is_paired ? 2 : 1)];
      Block& out = block.when(goes_straight ? true : element.is_valid);
      if (is_paired) {
        out.assign(select(equal(element.lane, 0), place.member("re"), place.member("im")), value);
      } else {
        out.assign(place, is(FftOp::real_forward) ? braces({value, 0}) : as_point(value));
      }
    });
    if (goes_straight) return;

    meet();
    if (!is(FftOp::real_inverse)) return gather(first, 0, row_);
    gather(first, 0,
           is_packed(transform_) ? Expr("lz_tangled").of(points_)(row_, untangling(points_))
                                 : Expr("lz_mirrored").of(points_)(row_));
  }

  /// A bin, from the point that holds it.
  Expr bin_from(const Expr& place, const Expr& is_odd) const {
    if (!is(FftOp::real_inverse)) return place.member("as").of(builder_.printer.type(id_))();
    return is_packed(transform_) ? select(is_odd, place.member("im"), place.member("re"))
                                 : place.member("re");
  }

  Expr bin_from_shared(const Expr& k) {
    if (!is_packed(transform_)) return bin_from(row_[k], false);
    if (is(FftOp::real_inverse)) return bin_from(row_[k / 2], k % 2);
    return bin_from(Expr("lz_untangled").of(points_)(row_, untangling(points_), k), false);
  }

  void give_output() {
    const FftPass& last = plan_.passes.back();
    ValueIds bins = kernel_.live<Bin>();
    std::erase_if(bins, [&](ValueId bin) { return kernel_[bin].operands[0] != id_; });
    const ValueId first_index = kernel_[bins[0]].operands[1];
    const bool is_in_order = bins.size() == 1 && kernel_[first_index].is<Coordinate>() &&
                             kernel_.varies_along_row(first_index);
    const bool is_tangled = is(FftOp::real_forward) && is_packed(transform_);
    const bool goes_straight =
        is_in_order &&
        is_direct(last, kernel_.row_of(first_index), is_packed(transform_) && !is_tangled ? 2 : 1);
    Expr half;
    if (!goes_straight) {
      scatter(last);
    } else if (is_tangled) {
      half = declare_half();
      const Loop each = out_.unrolled("u", groups());
      each.body.assign(half[each.index], point(last, each.index));
      repack(half);
    }

    for (const ValueId bin : bins) {
      const Sweep sweep = builder_.sweep_over(kernel_.row_of(bin));
      const Expr array =
          out_.array(builder_.printer.type(bin), builder_.printer.name(bin), sweep.layout.size());
      const auto take = [&](Block& out, const Element& element) {
        if (!goes_straight)
          return out.assign(array[element.index],
                            bin_from_shared(cast(Expr("unsigned"), element.values[0])));
        const Expr own = is_tangled ? half[element.group] : point(last, element.group);
        out.assign(array[element.index], bin_from(own, equal(element.lane, 1)));
      };
      builder_.sweeps.run(sweep, {{{kernel_[bin].operands[1]}, take}});
      builder_.sweeps.known[bin] =
          kernel_.varies_along_row(bin) ? Held{array, Held::Per::element} : Held{array[0]};
    }
  }

  RowBuilder& builder_;
  const Kernel& kernel_;
  Block& out_;
  ValueId id_;
  Transform transform_;
  const FftPlan& plan_;
  int points_, along_;
  Expr real_, pair_;  // types
  Expr x_;            // the points that this thread holds
  Expr row_;          // all of them, in shared memory
};

}  // namespace

void print_transform(RowBuilder& builder, ValueId id, const FftPlan& plan) {
  TransformPrinter(builder, id, plan).run();
}

}  // namespace lazuli::codegen::cuda
