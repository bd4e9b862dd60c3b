// The statements of one reduction, over a state of one or two fields that the caller names.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "codegen/kernel.hpp"

namespace lazuli::codegen {

class Reducer {
 public:
  struct Field {
    std::string_view name;
    DType type;
    std::string initial;
  };
  /// The lvalue for a field of some state.
  using State = std::function<std::string(std::string_view field)>;

  /// For a `reduce` or a `scan`. A state that is `long_running` takes in many values one after
  /// another, so its sums are wider than their type or compensated.
  Reducer(const Kernel& kernel, ValueId phase, bool long_running);

  const std::vector<Field>& fields() const { return fields_; }
  /// Whether `long_running` made a difference.
  bool is_careful() const {
    return is_compensated_ || (op_ == graph::Combiner::sum && fields_[0].type != type_);
  }

  /// Indices must rise from one call to the next.
  std::string absorb(const State& state, const std::string& value,
                     const std::string& index = {}) const;
  std::string merge(const State& state, const State& other) const;
  std::string result(const State& state) const;
  /// For `sum`, `prod`, `min` and `max`: two values of the input's type combined.
  std::string combine(const std::string& a, const std::string& b) const;

 private:
  std::string beats(const std::string& challenger, const std::string& holder) const;

  graph::Combiner op_;
  DType type_;
  bool is_compensated_;
  std::vector<Field> fields_;
};

}  // namespace lazuli::codegen
