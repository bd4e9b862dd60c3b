// The public functions, over runtime/ranks.
#include <algorithm>

#include "lazuli/errors.hpp"
#include "mpi/group.hpp"

namespace lazuli::mpi {

struct Access {
  static detail::Network& network(const Group& group) { return *group.state_; }
  static const Group& group(const Sharded& x) { return x.group_; }
  static detail::Shard shard(const Sharded& x) { return {x.local_, x.shape_, x.axis_, x.offset_}; }

  static Sharded sharded(const detail::Shard& shard, const Group& group) {
    Sharded x(group);
    x.local_ = shard.local;
    x.shape_ = shard.shape;
    x.axis_ = shard.axis;
    x.offset_ = shard.offset;
    return x;
  }
};

namespace {

Group group_of(const std::vector<Sharded>& arguments) {
  if (arguments.empty()) return Group::world();
  const Group& first = Access::group(arguments[0]);
  for (const Sharded& x : arguments) {
    if (&Access::network(Access::group(x)) != &Access::network(first))
      throw ArgumentError("mpi::call: the arguments belong to different groups");
  }
  return first;
}

/// One rank has every array whole, and calls the function as it is.
std::vector<detail::Shard> call_alone(const Body& body, const std::vector<Sharded>& arguments) {
  Arrays whole;
  for (const Sharded& x : arguments) whole.push_back(x.local());
  std::vector<detail::Shard> results;
  for (const Array& y : body(whole)) {
    const auto like = std::ranges::find_if(
        arguments, [&](const Sharded& x) { return x.axis() && x.shape() == y.shape(); });
    results.push_back({y, y.shape(), like != arguments.end() ? like->axis() : std::nullopt});
  }
  return results;
}

std::vector<Sharded> run(const Body& body, const std::vector<Sharded>& arguments, Report* report) {
  const Group group = group_of(arguments);
  std::vector<detail::Shard> shards(arguments.size());
  std::ranges::transform(arguments, shards.begin(), Access::shard);
  std::vector<Sharded> results;
  for (const detail::Shard& y :
       group.size() == 1 && report == nullptr
           ? call_alone(body, arguments)
           : detail::call_on_shards(Access::network(group), body, shards, report))
    results.push_back(Access::sharded(y, group));
  return results;
}

}  // namespace

Array Sharded::gather() const {
  return group_.size() == 1 ? local_
                            : detail::gather_shards(Access::network(group_), Access::shard(*this));
}

Sharded shard(const Array& whole, std::optional<int> axis, const Group& group) {
  return Access::sharded(detail::shard_of(Access::network(group), whole, axis), group);
}

Sharded from_local(const Array& piece, int axis, const Group& group) {
  return Access::sharded(detail::join_pieces(Access::network(group), piece, axis), group);
}

void save_npy(const std::filesystem::path& path, const Sharded& x) {
  detail::save_shards(Access::network(Access::group(x)), path, Access::shard(x));
}

std::vector<Sharded> call(const Function& f, const std::vector<Sharded>& arguments) {
  return run([&f](const Arrays& x) { return f(x); }, arguments, nullptr);
}

std::vector<Sharded> call(const Function& f, const std::vector<Sharded>& arguments,
                          Generator& generator) {
  return run([&](const Arrays& x) { return f(x, generator); }, arguments, nullptr);
}

Report explain(const Function& f, const std::vector<Sharded>& arguments) {
  Report report{{}, 0};
  Generator any(0);
  run([&](const Arrays& x) { return f(x, any); }, arguments, &report);
  return report;
}

}  // namespace lazuli::mpi
