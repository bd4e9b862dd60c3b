#include "codegen/passes/turns.hpp"

#include <algorithm>

namespace lazuli::codegen {
namespace {

void sort_loads(Turns& turns) {
  enum Source : std::uint8_t { nothing, turn, state };
  const Kernel& kernel = turns.kernel;
  std::vector<Source> changes_with(kernel.values.size());
  for (const Carry& carry : turns.carried) changes_with[carry.now] = state;
  for (const ValueId id : kernel.live()) {
    const Value& value = kernel[id];
    Source& own = changes_with[id];
    if (value.is<Scalar>() && value.as<Scalar>().entry == graph::turn_entry) own = turn;
    for (const ValueId operand : value.operands) own = std::max(own, changes_with[operand]);
    if (value.is<Load>() && own == nothing) turns.fixed.push_back(id);
    if (value.is<Load>() && own == turn && value.axes != 0) turns.ahead.push_back(id);
  }
}

/// The threads of a block meet at barriers, so they must all take every turn.
bool suits_looped_rows(const Kernel& kernel, const graph::kind::Loop& loop) {
  if (kernel.rows().size() != 1 || loop.may_stop || kernel.combining_store() != nullptr ||
      !kernel.live<History>().empty())
    return false;
  std::int64_t bytes = 0;
  for (const Store& store : kernel.stores) bytes += std::max(bytes_of(kernel[store.value].type), 4);
  return kernel.varies_along_row(kernel.stores[0].address) &&
         bytes * kernel.extent(kernel.rows()[0]) <= tuning::most_looped_row_bytes;
}

}  // namespace

std::optional<Turns> find_turns(Kernel kernel, const graph::Plan& plan,
                                const graph::kind::Loop& loop, const std::vector<bool>& is_single) {
  const auto is_at = [&](int pointer, graph::Buffer::Place place, int entry) {
    const graph::Buffer& buffer = plan.buffers[kernel.pointers[pointer].buffer];
    return buffer.place == place && buffer.entry == entry;
  };
  const auto store_of = [&](int entry) {
    return *std::ranges::find_if(kernel.stores, [&](const Store& store) {
      return is_at(store.pointer, graph::Buffer::Place::external, entry);
    });
  };
  const ValueId own = kernel.stores[0].address;
  if (!(kernel.rows().empty() ? kernel.live<Reduce>().empty() : suits_looped_rows(kernel, loop)) ||
      std::ranges::count(kernel.stores, own, &Store::address) != std::ssize(kernel.stores))
    return {};

  Turns turns{{}, loop};
  const ValueIds loads = kernel.live<Load>();
  for (int state = 0; state < loop.states; ++state) {
    Carry carry{none, store_of(state), false, is_single[state], state < loop.stacked};
    for (const ValueId id : loads) {
      if (!is_at(kernel[id].pointer(), graph::Buffer::Place::input, state)) continue;
      if (carry.is_read || (carry.is_single ? kernel[id].axes != 0 : kernel[id].operands[0] != own))
        return {};
      carry.now = id;
      carry.is_read = true;
    }
    Pointer& memory = kernel.pointers[carry.next.pointer];
    if (carry.is_single) memory.count = 1;
    if (carry.is_stacked) memory.is_aligned = memory.count * bytes_of(memory.type) % 16 == 0;
    if (!carry.is_read) {
      const ValueId address = carry.is_single ? kernel.affine({}, {}) : own;
      carry.now = kernel.add(Load{carry.next.pointer}, memory.type, {address});
    }
    turns.carried.push_back(carry);
  }
  if (loop.may_stop) turns.goes_on = store_of(static_cast<int>(loop.states)).value;
  kernel.is_resident = !kernel.rows().empty();
  turns.kernel = std::move(kernel);
  sort_loads(turns);
  return turns;
}

}  // namespace lazuli::codegen
