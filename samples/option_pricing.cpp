// Monte Carlo prices of European and Asian calls, against their closed forms. The paths are drawn
// inside the kernels that read them, and never stored.
#include <cmath>
#include <functional>
#include <iostream>
#include <lazuli/lazuli.hpp>

#include "samples/support/command_line.hpp"
#include "samples/support/console.hpp"
#include "samples/support/figure.hpp"

namespace lz = lazuli;
using lz::Array;

namespace {

// Over one year.
constexpr double spot = 100, rate = 0.03, volatility = 0.25;
constexpr double drift = rate - volatility * volatility / 2;

/// A call on a quantity whose logarithm, relative to the spot, is normal.
struct Contract {
  const char* name;
  double log_mean, log_variance;
  std::function<Array(lz::Generator&, std::int64_t paths)> settle;
};

Contract european() {
  return {"European call", drift, volatility * volatility,
          [](lz::Generator& generator, std::int64_t paths) {
            return spot * generator.lognormal({paths}, {.mean = drift, .stddev = volatility});
          }};
}

/// Pays on the geometric mean of the prices at `fixings` even dates.
Contract asian(std::int64_t fixings) {
  const double dt = 1 / static_cast<double>(fixings);
  return {"Geometric Asian call", drift * (1 + dt) / 2,
          volatility * volatility * (1 + dt) * (2 + dt) / 6,
          [=](lz::Generator& generator, std::int64_t paths) {
            const Array moves = generator.normal(
                {paths, fixings}, {.mean = drift * dt, .stddev = volatility * std::sqrt(dt)});
            return spot * lz::exp(lz::mean(lz::cumsum(moves, 1), 1));
          }};
}

Array closed_form(const Contract& contract, const Array& strike) {
  const auto cdf = [](const Array& d) { return lz::erfc(-d / std::sqrt(2.0)) / 2; };
  const double spread = std::sqrt(contract.log_variance);
  const Array d = (lz::log(spot / strike) + contract.log_mean) / spread;
  const double forward = spot * std::exp(contract.log_mean + contract.log_variance / 2);
  return std::exp(-rate) * (forward * cdf(d + spread) - strike * cdf(d));
}

struct Estimate {
  double price, standard_error;
};

Estimate simulate(const Contract& contract, double strike, std::int64_t paths,
                  lz::Generator& generator) {
  const Array payoff = std::exp(-rate) * lz::maximum(contract.settle(generator, paths) - strike, 0);
  const Array mean = lz::mean(payoff), mean_square = lz::mean(payoff * payoff);
  lz::eval(mean, mean_square);  // together, so that one pass serves both
  const auto price = mean.item<double>();
  return {price,
          std::sqrt((mean_square.item<double>() - price * price) / static_cast<double>(paths))};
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
  for (const Contract& contract : {european(), asian(fixings)}) {
    const std::vector<double> exact = closed_form(contract, strikes).to_vector<double>();
    std::vector<double> prices;
    for (const double strike : strikes.to_vector<double>()) {
      const Estimate estimate = simulate(contract, strike, paths, generator);
      sample::check_near(contract.name + (" at " + std::to_string(std::lround(strike))),
                         estimate.price, exact[prices.size()], 5 * estimate.standard_error);
      prices.push_back(estimate.price);
    }
    const sample::Colour colour = sample::palette(number++);
    figure.curve(fine, closed_form(contract, fine), colour);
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
