// An elementwise function that the user wrote in C, on inputs that broadcast.
#pragma once

#include "graph/kinds/kind.hpp"

namespace lazuli::graph {

struct UserCode {
  std::string name;
  std::vector<std::string> parameters;
  std::string body;

  auto operator<=>(const UserCode&) const = default;
};

/// A kind is plain data, so it holds a number for its code. Equal code has the same number for the
/// life of the process.
std::int64_t number_of(const UserCode& code);
const UserCode& user_code(std::int64_t number);

namespace kind {

struct UserMap {
  std::int64_t code;

  static constexpr Traits traits{"user_map", Fusion::pointwise, Reuse::cheap};
  std::string name() const { return user_code(code).name; }
  static bool has_values() { return false; }
  static Cost cost() { return {tuning::user_map_cost, tuning::user_map_weight}; }
  static std::vector<Position> reads(const ReadSite& site) { return broadcast_reads(site); }
  static constexpr auto follow_axis = broadcast_axis;
  static TermId route(Router& router) { return keep(router); }
  static constexpr auto piece = aligned_piece;
};

}  // namespace kind
}  // namespace lazuli::graph
