// Monte Carlo prices and Greeks of European and Asian calls, against their closed forms. For the
// prices, the paths are drawn inside the kernels that read them, and never stored.
#include <cmath>
#include <iostream>
#include <lazuli/lazuli.hpp>
#include <numbers>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

// Over one year.
constexpr double spot = 100, rate = 0.03, volatility = 0.25;
/// The backward pass stores a number for each move of each path.
constexpr std::int64_t most_greek_moves = 1 << 26;

/// A call on the geometric mean of the prices at `fixings` even dates. With one, it is European.
struct Contract {
  const char* name;
  std::int64_t fixings;

  double dt() const { return 1 / static_cast<double>(fixings); }

  /// Discounted, for each path.
  Array payoffs(const Array& start, const Array& sigma, double strike, std::int64_t paths,
                lz::Generator& generator) const {
    const Array moves = (rate - sigma * sigma / 2) * dt() +
                        sigma * std::sqrt(dt()) * generator.normal({paths, fixings});
    return std::exp(-rate) *
           lz::maximum(start * lz::exp(lz::mean(lz::cumsum(moves, 1), 1)) - strike, 0);
  }
};

struct ClosedForm {
  Array price, delta, vega;
};

/// The logarithm of a geometric mean is normal, as that of a price is.
ClosedForm closed_form(const Contract& contract, const Array& strike) {
  const double dt = contract.dt(), time = (1 + dt) / 2, width = std::sqrt((1 + dt) * (2 + dt) / 6);
  const double log_mean = (rate - volatility * volatility / 2) * time, spread = volatility * width;
  const double forward = std::exp(-rate) * spot * std::exp(log_mean + spread * spread / 2);
  const Array d = (lz::log(spot / strike) + log_mean) / spread, share = lz::ndtr(d + spread);
  const Array density = lz::exp(-lz::square(d + spread) / 2) / std::sqrt(2 * std::numbers::pi);
  return {forward * share - std::exp(-rate) * strike * lz::ndtr(d), forward / spot * share,
          forward * (width * density + volatility * (width * width - time) * share)};
}

struct Estimate {
  double price, standard_error;
};

Estimate simulate(const Contract& contract, double strike, std::int64_t paths,
                  lz::Generator& generator) {
  const Array payoff =
      contract.payoffs(lz::full({}, spot, lz::float32), lz::full({}, volatility, lz::float32),
                       strike, paths, generator);
  const Array mean = lz::mean(payoff), mean_square = lz::mean(payoff * payoff);
  lz::eval(mean, mean_square);  // together, so that one pass serves both
  const auto price = mean.item<double>();
  return {price,
          std::sqrt((mean_square.item<double>() - price * price) / static_cast<double>(paths))};
}

/// The derivatives of the simulated price by the spot and by the volatility, at the money.
void check_greeks(const Contract& contract, std::int64_t paths, lz::Generator& generator) {
  const lz::Objective price = [&](const lz::Arrays& in) {
    return lz::mean(contract.payoffs(in[0], in[1], spot, paths, generator));
  };
  const lz::Arrays greeks =
      lz::grad(price, {lz::full({}, spot, lz::float32), lz::full({}, volatility, lz::float32)});
  lz::eval(greeks);
  const ClosedForm exact = closed_form(contract, lz::full({}, spot));
  // One path's delta has a standard deviation under 0.6, and its vega one under 80.
  const double errors = 5 / std::sqrt(static_cast<double>(paths));
  sample::check_near(contract.name + std::string("'s delta"), greeks[0].item<double>(),
                     exact.delta.item<double>(), 0.6 * errors);
  sample::check_near(contract.name + std::string("'s vega"), greeks[1].item<double>(),
                     exact.vega.item<double>(), 80 * errors);
}

void option_pricing(sample::CommandLine& options) {
  std::int64_t paths = 1 << 20, fixings = 64, seed = 1;
  std::string picture = "option_pricing.png";
  options.add("--paths", paths, 10000, 1LL << 32, "paths for each price");
  options.add("--fixings", fixings, 1, 4096, "dates in the Asian option's average");
  options.add("--seed", seed, 0, INT64_MAX, "of the random numbers");
  options.add("--out", picture, "the picture");
  options.parse();

  lz::Generator generator(seed);
  std::cout << "device: " << lz::default_device() << '\n';
  const Array strikes = lz::linspace(70, 130, 7, {.dtype = lz::float64}),
              fine = lz::linspace(66, 134, 100);
  sample::Figure figure;
  figure.panel("Monte Carlo (dots) and closed form (lines)", {"Strike", 65, 135}, {"Price", 0, 40});
  std::size_t number = 0;
  for (const Contract& contract :
       {Contract{"European call", 1}, {"Geometric Asian call", fixings}}) {
    const std::vector<double> exact = closed_form(contract, strikes).price.to_vector<double>();
    std::vector<double> prices;
    for (const double strike : strikes.to_vector<double>()) {
      const Estimate estimate = simulate(contract, strike, paths, generator);
      sample::check_near(contract.name + (" at " + std::to_string(std::lround(strike))),
                         estimate.price, exact[prices.size()], 5 * estimate.standard_error);
      prices.push_back(estimate.price);
    }
    check_greeks(contract, std::min(paths, most_greek_moves / contract.fixings), generator);
    const sample::Colour colour = sample::palette(number++);
    figure.curve(fine, closed_form(contract, fine).price, colour);
    figure.dots(strikes, lz::array(prices), colour, 9);
    figure.legend(contract.name, colour);
  }
  figure.save(picture);
}

}  // namespace

int main(int argc, char** argv) {
  return sample::run(
      argc, argv,
      "Prices options by Monte Carlo, each within five standard errors of its closed form.",
      option_pricing);
}
