// The public derivatives. Only reverse mode has rules. A `vjp` is linear in its cotangents, so its
// own `vjp` with respect to them is the `jvp`.
#include "lazuli/gradient.hpp"

#include "graph/base/counted.hpp"
#include "graph/gradient/backward.hpp"
#include "graph/lazy/policy.hpp"
#include "graph/ops/checks.hpp"

namespace lazuli {
namespace {

using namespace graph;

constinit thread_local int open_derivatives = 0;

/// A function that has been traced for some arguments.
class Derivative {
 public:
  Derivative(std::string_view name, const Body& f, const Arrays& arguments)
      : arguments_(arguments), trace_(prepared_device(name, f, arguments)) {
    trace_.watch_results();
    Arrays placeholders;
    for (const Array& x : arguments)
      placeholders.push_back(trace_.placeholder(x.shape(), x.dtype()));
    const Arrays results = traced(f, placeholders);
    for (const Array& x : results) {
      if (!arguments.empty() && x.size() != 0) check_same_device(name, arguments[0], x);
    }
    subgraph_ = extract(placeholders, results);
    Marks varying;
    for (const Array& x : arguments) varying.push_back(is_inexact(type_of(x)));
    varying.resize(arguments.size() + subgraph_.captured.size());
    backward_ = std::make_unique<Backward>(subgraph_.program, subgraph_.inputs(arguments), varying,
                                           Marks(results.size(), true), default_device());
  }

  Arrays results() const { return backward_->results(); }

  Arrays pull_back(const Arrays& cotangents) const {
    const Cotangents found = backward_->run({cotangents.begin(), cotangents.end()});
    Arrays gradients;
    for (std::size_t i = 0; i < arguments_.size(); ++i)
      gradients.push_back(found[i].value_or(zeros_like(arguments_[i])));
    return gradients;
  }

 private:
  /// Checks the arguments, and lets the lazy policy act before the trace stops it.
  static Device prepared_device(std::string_view name, const Body& f, const Arrays& arguments) {
    if (!f) refuse(name, "the function is empty");
    for (const Array& x : arguments) check_same_device(name, arguments[0], x);
    const Device device = arguments.empty() ? default_device() : device_of(arguments[0]);
    for (const Array& x : arguments) limit_chain(*node_of(x));
    limit_small_results(device);
    return device;
  }

  static Arrays traced(const Body& f, const Arrays& placeholders) {
    const graph::Counted open(open_derivatives);
    return f(placeholders);
  }

  const Arrays& arguments_;
  QuietTrace trace_;
  Subgraph subgraph_;
  std::unique_ptr<Backward> backward_;
};

/// `given` in the types of `like`, whose shapes it must have.
Arrays matched(std::string_view name, std::string_view what, const Arrays& given,
               std::string_view of, const Arrays& like) {
  if (given.size() != like.size())
    refuse(name, "there are ", given.size(), " ", what, "s for ", like.size(), " ", of, "s");
  Arrays converted;
  for (std::size_t i = 0; i < given.size(); ++i) {
    const Array &x = given[i], &model = like[i];
    if (x.shape() != model.shape() || (is_complex(type_of(x)) && !is_complex(type_of(model)))) {
      refuse(name, what, " ", i, " is ", x.dtype(), " ", x.shape(), ", but its ", of, " is ",
             model.dtype(), " ", model.shape());
    }
    if (x.size() != 0) check_same_device(name, x, model);
    converted.push_back(cast(x, type_of(model)));
  }
  return converted;
}

ValueAndGrad value_and_gradients(std::string_view name, const Objective& f,
                                 const Arrays& arguments) {
  if (!f) refuse(name, "the function is empty");
  const Derivative derivative(
      name, [&](const Arrays& x) { return Arrays{f(x)}; }, arguments);
  const Array value = derivative.results()[0];
  if (value.size() != 1 || !is_float(value.dtype())) {
    refuse(name, "the function must give one real floating number, but gives ", value.dtype(), " ",
           value.shape(), "; vjp takes any results");
  }
  return {value, derivative.pull_back({ones_like(value)})};
}

}  // namespace

bool graph::is_differentiating() { return open_derivatives > 0; }

ValueAndGrad value_and_grad(const Objective& f, const Arrays& arguments) {
  return value_and_gradients("value_and_grad", f, arguments);
}

Arrays grad(const Objective& f, const Arrays& arguments) {
  return value_and_gradients("grad", f, arguments).gradients;
}

Arrays vjp(const Body& f, const Arrays& arguments, const Arrays& cotangents) {
  const Derivative derivative("vjp", f, arguments);
  return derivative.pull_back(
      matched("vjp", "cotangent", cotangents, "result", derivative.results()));
}

Arrays jvp(const Body& f, const Arrays& arguments, const Arrays& tangents) {
  const Derivative derivative("jvp", f, arguments);
  const Arrays directions = matched("jvp", "tangent", tangents, "argument", arguments);
  Arrays anywhere;
  for (const Array& x : derivative.results()) anywhere.push_back(zeros_like(x));
  const Body linear = [&](const Arrays& cotangents) { return derivative.pull_back(cotangents); };
  return Derivative("jvp", linear, anywhere).pull_back(directions);
}

Array stop_gradient(const Array& x) {
  if (!node_of(x)->is_open() || !is_inexact(type_of(x))) return x;
  return graph::map(Op::stop_gradient, type_of(x), shape_of(x), {&x});
}

}  // namespace lazuli
