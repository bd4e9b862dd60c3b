// Work that repeats: compiled functions, loops, and elementwise functions written in C.
//
// A body is an ordinary C++ function of arrays. Lazuli traces it: it calls it with placeholders,
// and keeps the operations that this makes. Reading a placeholder's value throws `ArgumentError`.
// Whatever a body captures is a constant, so pass a number that changes as an array with no axes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lazuli/inspect.hpp"
#include "lazuli/interop.hpp"
#include "lazuli/random.hpp"

#pragma GCC visibility push(default)
namespace lazuli {

using Arrays = std::vector<Array>;
using Body = std::function<Arrays(const Arrays&)>;
using RandomBody = std::function<Arrays(const Arrays&, Generator&)>;

/// A body that is traced and planned once for each set of shapes and types. Copies share those
/// plans, and any thread may call it.
class Function {
 public:
  /// Starts the work, and does not wait. Inside another body, it is traced as part of that.
  Arrays operator()(const Arrays& arguments) const;
  /// For a `RandomBody`: draws what the body would have drawn, and advances `generator`.
  Arrays operator()(const Arrays& arguments, Generator& generator) const;
  /// Writes the results to the caller's memory, as `eval_into` does. After one such call, another
  /// may be captured into a CUDA graph, which stays valid while this function lives.
  void into(const std::vector<Destination>& results, const Arrays& arguments) const;
  Report explain(const Arrays& arguments) const;

 private:
  struct State;
  explicit Function(std::shared_ptr<State> state) : state_(std::move(state)) {}
  friend Function compile(Body body);
  friend Function compile(RandomBody body);

  std::shared_ptr<State> state_;
};
Function compile(Body body);
/// The body may draw only from the generator that it is given.
Function compile(RandomBody body);

// Loops are lazy, like any operation. The state keeps its shapes and types. A draw in a body gives
// each turn the values that a C++ loop would get; `while_loop` reserves `most_turns` of them.

/// `turn` is an int64 with no axes, which counts from 0.
Arrays fori_loop(std::int64_t turns, const Arrays& state,
                 const std::function<Arrays(const Array& turn, const Arrays& state)>& body);
/// `goes_on` gives a boolean with no axes; or one of the state's shape, and then each element stops
/// by itself.
Arrays while_loop(const std::function<Array(const Arrays&)>& goes_on, const Arrays& state,
                  const Body& body, std::int64_t most_turns);

struct ScanOptions {
  Named _{};
  int axis = 0;
  bool reverse = false;
};
/// Steps along `axis` of the inputs, and gives the state after each step, stacked along that axis.
Arrays scan(const std::function<Arrays(const Arrays& state, const Arrays& slices)>& step,
            const Arrays& state, const Arrays& inputs, ScanOptions options = {});

/// An elementwise function in C.
struct MapSource {
  Named _{};
  std::string name;
  std::vector<std::string> parameters;  ///< passed by value, in the inputs' types
  std::string body;                     ///< statements that end in `return`
};
/// Applies it to inputs that broadcast. It fuses as a built-in function does, on every device.
Array map(const MapSource& source, const Arrays& inputs, DType result);

}  // namespace lazuli
#pragma GCC visibility pop
