#include "codegen/cuda/phases/fused_sums.hpp"

#include <algorithm>
#include <array>

#include "codegen/print/expression.hpp"

namespace lazuli::codegen::cuda {

FusedSums::FusedSums(const Kernel& kernel, ValueId reduce)
    : kernel_(kernel), fields_(kernel[reduce].operands) {}

/// Nothing is gained where another field needs the rounded product anyway.
bool FusedSums::is_product(ValueId field) const {
  const Value& value = kernel_[field];
  const auto reads_it = [&](ValueId other) {
    return std::ranges::count(kernel_[other].operands, field) > 0;
  };
  return value.is<Map>() && graph::is_float(value.type) &&
         (value.as<Map>().op == graph::Op::square || value.as<Map>().op == graph::Op::ldexp) &&
         std::ranges::none_of(fields_, reads_it);
}

ValueIds FusedSums::inputs() const {
  ValueIds inputs;
  for (const ValueId field : fields_) {
    const ValueIds own = is_product(field) ? kernel_[field].operands : ValueIds{field};
    inputs.insert(inputs.end(), own.begin(), own.end());
  }
  return inputs;
}

void FusedSums::add(Block& out, const Exprs& state, const Exprs& inputs) const {
  auto next = inputs.begin();
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Value& field = kernel_[fields_[i]];
    const auto apply = [&](graph::Op op, const Expr& a, const Typed& b) {
      return expression(op, field.type, std::array{Typed{a, field.type}, b});
    };
    const Expr first = *next++;
    if (!is_product(fields_[i])) {
      out.assign(state[i], apply(graph::Op::add, state[i], {first, field.type}));
      continue;
    }
    const Expr second = field.as<Map>().op == graph::Op::square
                            ? first
                            : apply(graph::Op::ldexp, literal(1, field.type), {*next++, int32});
    out.assign(state[i], Expr("lz_multiply_add")(first, second, state[i]));
  }
}

}  // namespace lazuli::codegen::cuda
