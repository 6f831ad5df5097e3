// The timings of `tilework-bench --samples`, each with the fit that it ran.
#pragma once

#include "tilework/simulator.hpp"
// After the simulator's keywords.
#include <fstream>
#include <regex>

#include "../support/device_json.hpp"
#include "algorithms/gemm/fitted/launcher.hpp"
#include "tilework/gemm.hpp"

namespace tools {

using namespace tilework;
using namespace tilework::detail;

struct Timing {
  RatedFit rated;
  FitProblem problem;
  double repacking;  ///< in cycles
  double measured;   ///< the logarithm of the cycles

  double estimated(GemmDevice const& device, FitRates const& rates) const {
    return std::log(FitCost(rated.fit, rated.schedule, problem, device, rates).cycles() + repacking);
  }
};

/// One product on one card.
struct TimedShape {
  GemmDevice device;
  std::vector<Timing> timings;
};

/// The product of a row, with compact operands as the benchmark has them.
inline GemmProblem problem_of(nlohmann::json const& row) {
  std::string const shape = row.at("shape");
  std::string const layout = row.at("layout");
  std::string const group = row.at("group");
  std::smatch parts;
  if (!std::regex_match(shape, parts, std::regex(R"((?:(\d+)\*)?(\d+)x(\d+)x(\d+))")) || layout.size() != 2)
    throw std::invalid_argument("`" + shape + " " + layout + "` is no shape and layout");
  int const m = std::stoi(parts[2]);
  int const n = std::stoi(parts[3]);
  int const k = std::stoi(parts[4]);
  alignas(128) static bfloat16_t nowhere;
  auto const operand = [](char order, int rows, int columns) {
    return Matrix<bfloat16_t const>{&nowhere, Order(order), order == 'n' ? rows : columns, int64_t(rows) * columns};
  };
  GemmProblem problem(GemmArguments<bfloat16_t>{m,
                                                n,
                                                k,
                                                operand(layout[0], m, k),
                                                operand(layout[1], k, n),
                                                {&nowhere, Order::t, n, int64_t(m) * n},
                                                1,
                                                0,
                                                parts[1].matched ? std::stoi(parts[1]) : 1});
  problem.gated = group == "swiglu";
  problem.epilogue = group == "bias_residual"                     ? EpilogueCost::residual
                     : problem.gated || group.starts_with("bias") ? EpilogueCost::functor
                                                                  : EpilogueCost::plain;
  return problem;
}

/// `rates` has the tera-operations a second of each plan, by its name after the type.
inline TimedShape matched(nlohmann::json const& row, std::map<std::string, double> rates) {
  using List =
      decltype(joined(FittedKernels<bfloat16_t, Order::t, Order::n>{}, FittedKernels<bfloat16_t, Order::t, Order::t>{},
                      FittedKernels<bfloat16_t, Order::n, Order::t>{}));
  TimedShape shape{row.at("planned_for"), {}};
  GemmDevice const& device = shape.device;
  GemmProblem const problem = problem_of(row);
  double const operations = 2.0 * problem.c.rows * problem.c.columns * problem.a.columns * problem.c.batches;
  for_each_way(describe_kernels<bfloat16_t, bfloat16_t, List>(), problem, device, "", [&](Attempt const& open) {
    search_for(open, device, limits_of(problem, device, {})).for_each([&](RatedFit const& rated) {
      Attempt attempt = open;
      attempt.take(rated.fit, rated.cycles);
      auto const rate = rates.extract(attempt.describe(device).name.substr(std::strlen("sm90_bf16")));
      if (rate.empty()) return;
      shape.timings.push_back({rated, fit_problem_of(open), attempt.repacking(device),
                               std::log(operations / rate.mapped() * 1e-6 * device.megahertz)});
    });
  });
  return shape;
}

/// Rows of other kernels than the fitted ones, or of plans that the search no longer offers, are passed over.
inline std::vector<TimedShape> read_timings(std::vector<std::string> const& paths) {
  std::vector<TimedShape> shapes;
  for (std::string const& path : paths) {
    nlohmann::json const rows = nlohmann::json::parse(std::ifstream(path));
    for (auto row = rows.begin(); row != rows.end();) {
      nlohmann::json const& first = *row;
      if (!first.contains("planned_for")) throw std::invalid_argument(path + " was written without --samples");
      auto const is_same = [&](char const* field) { return row->at(field) == first.at(field); };
      std::map<std::string, double> rates;
      for (; row != rows.end() && std::ranges::all_of(std::array{"shape", "layout", "type", "group"}, is_same); ++row) {
        std::string const name = row->at("kernel");
        rates[name.substr(name.find('_', name.find('_') + 1))] = row->at("rate");
      }
      if (TimedShape shape = matched(first, rates); shape.timings.size() > 1) shapes.push_back(std::move(shape));
    }
  }
  return shapes;
}

}  // namespace tools
