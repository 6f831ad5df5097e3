// tilework-fit: fits the planner's constants, `FitRates`, to timings. docs/architecture.md says how to use it.
#include <CLI/CLI.hpp>
#include <iostream>

#include "timings.hpp"

namespace {

using namespace tools;

/// The logarithms of the constants, which thus stay positive.
using Point = std::array<double, sizeof(FitRates) / sizeof(double)>;

Point point_of(FitRates const& rates) {
  auto point = std::bit_cast<Point>(rates);
  for (double& each : point) each = std::log(each);
  return point;
}

FitRates rates_of(Point point) {
  for (double& each : point) each = std::exp(each);
  return std::bit_cast<FitRates>(point);
}

/// Means over the shapes, all of logarithms of times.
struct Score {
  double regret = 0;       ///< of the plan with the least estimate, against the fastest
  double soft_regret = 0;  ///< the same if estimates were uncertain by a few percent, which has a gradient
  double spread = 0;       ///< the variance of the errors among a shape's plans
  double bias = 0;         ///< the square of their mean

  /// The last two keep the estimates sound for the many plans that were not timed.
  double loss() const { return soft_regret + spread + 0.1 * bias; }
};

Score score(std::vector<TimedShape> const& shapes, FitRates const& rates) {
  constexpr double uncertainty = 0.015;
  Score total;
  std::vector<double> estimates;
  for (auto const& [device, timings] : shapes) {
    estimates.clear();
    for (Timing const& timing : timings) estimates.push_back(timing.estimated(device, rates));
    std::size_t const chosen = std::ranges::min_element(estimates) - estimates.begin();
    double const fastest = std::ranges::min(timings, {}, &Timing::measured).measured;
    double weights = 0;
    double weighted = 0;
    double mean = 0;
    double squares = 0;
    for (std::size_t i = 0; i < timings.size(); ++i) {
      double const weight = std::exp((estimates[chosen] - estimates[i]) / uncertainty);
      double const error = estimates[i] - timings[i].measured;
      weights += weight;
      weighted += weight * (timings[i].measured - fastest);
      mean += error / double(timings.size());
      squares += error * error / double(timings.size());
    }
    double const share = 1.0 / double(shapes.size());
    total.regret += share * (timings[chosen].measured - fastest);
    total.soft_regret += share * weighted / weights;
    total.spread += share * (squares - mean * mean);
    total.bias += share * mean * mean;
  }
  return total;
}

/// Adam, on differences for a gradient. A weak pull towards the start holds the constants that no timing decides.
FitRates fitted(std::vector<TimedShape> const& shapes, int steps) {
  constexpr double nudge = 1e-4;
  constexpr double pull = 3e-5;
  Point const start = point_of({});
  Point point = start;
  Point momentum{};
  Point power{};
  for (int step = 1; step <= steps; ++step) {
    double const here = score(shapes, rates_of(point)).loss();
    Point next = point;
    for (std::size_t i = 0; i < point.size(); ++i) {
      Point nudged = point;
      nudged[i] += nudge;
      double const slope = (score(shapes, rates_of(nudged)).loss() - here) / nudge + pull * (point[i] - start[i]);
      momentum[i] = std::lerp(slope, momentum[i], 0.8);
      power[i] = std::lerp(slope * slope, power[i], 0.95);
      next[i] -=
          0.15 * (1 - double(step) / steps) * momentum[i] / (std::sqrt(power[i] / (1 - std::pow(0.95, step))) + 1e-9);
    }
    point = next;
  }
  return rates_of(point);
}

void show(char const* title, std::vector<TimedShape> const& shapes, FitRates const& rates) {
  if (shapes.empty()) return;
  Score const result = score(shapes, rates);
  std::printf("%s, %zu shapes: the choice reaches %.4f of the fastest; estimates scatter by %.1f%%\n", title,
              shapes.size(), std::exp(-result.regret), 100 * std::sqrt(result.spread));
}

/// Replaces the initial values of the members of `FitRates`, and nothing else.
void write(FitRates const& rates, std::string const& header) {
  std::ifstream in(header);
  std::string const text(std::istreambuf_iterator<char>(in), {});
  std::regex const member(R"((\n  double \w+ = )[-+.e0-9]+;)");
  if (std::distance(std::sregex_iterator(text.begin(), text.end(), member), {}) != Point().size())
    throw std::invalid_argument(header + " does not have the constants that this program was built with");
  std::ostringstream out;
  out.precision(4);
  std::sregex_iterator found(text.begin(), text.end(), member);
  std::string rest;
  for (double const value : std::bit_cast<Point>(rates)) {
    out << found->prefix() << found->str(1) << value << ';';
    rest = (found++)->suffix();
  }
  if (!(std::ofstream(header) << out.str() << rest << std::flush))
    throw std::runtime_error("could not write " + header);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Fits the constants of the Hopper GEMM's planner to the rows of `tilework-bench --samples`.",
               "tilework-fit");
  std::vector<std::string> files;
  std::vector<std::string> held_out;
  std::string header;
  int steps = 100;
  app.add_option("files", files, "The rows to fit.")->required()->check(CLI::ExistingFile);
  app.add_option("--held-out", held_out, "Rows that only test the result.")->check(CLI::ExistingFile);
  app.add_option("--steps", steps, "Of the optimiser.")->check(CLI::Range(0, 100000))->capture_default_str();
  app.add_option("--write", header, "Put the result into this copy of fit_rates.hpp.")->check(CLI::ExistingFile);
  CLI11_PARSE(app, argc, argv);

  std::vector<TimedShape> const shapes = read_timings(files);
  std::vector<TimedShape> const others = read_timings(held_out);
  if (shapes.empty()) throw std::invalid_argument("no row is of a fitted kernel");
  show("before", shapes, {});
  show("before, held out", others, {});
  FitRates const rates = fitted(shapes, steps);
  show("after", shapes, rates);
  show("after, held out", others, rates);
  if (!header.empty()) write(rates, header);
} catch (std::exception const& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
