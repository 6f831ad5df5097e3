// Fits a list's fitted kernels to a problem, with the operands as they are and swapped.
#pragma once

#include "attempt.hpp"
#include "fit_name.hpp"
#include "fit_search.hpp"

namespace tilework::detail {

inline FitProblem fit_problem_of(Attempt const& attempt) {
  GemmProblem const& p = attempt.problem;
  return {p.c.rows,
          p.c.columns,
          ceil_div(p.a.columns, 2 / p.a.element_bytes),
          p.c.batches,
          attempt.kernel.order_b == Order::n,
          p.c.order == Order::t,
          p.epilogue,
          attempt.kernel.promotion};
}

/// The search for an attempt's kernel.
inline FitSearch search_for(Attempt const& attempt, GemmDevice const& device, FitLimits const& limits) {
  return {build_of(attempt.kernel), fit_problem_of(attempt), widths_of(attempt.kernel), device, limits};
}

/// Calls `visit(attempt)`, without a fit yet, for each open kernel that is not ruled out by its `name`, in each way
/// round. It leaves out those that would repack more than another does.
template <std::invocable<Attempt const&> Visit>
void for_each_way(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                  std::string const& name, Visit const& visit) {
  double least = INFINITY;
  for (bool const visits : {false, true}) {
    for (GemmKernel const& kernel : kernels) {
      if (kernel.fitting != GemmKernel::Fitting::open || !kernel.record().runs_on(device)) continue;
      if (!name.empty() && name != kernel.name()) continue;
      for (bool const swapped : {false, true}) {
        if (kernel.promotion != Promotion::none && swapped != kernel.swapped) continue;
        Attempt const attempt(kernel, int(&kernel - kernels.data()), problem, swapped);
        least = std::min(least, attempt.workspace_bytes());
        if (visits && attempt.workspace_bytes() == least) visit(attempt);
      }
    }
  }
}

/// The outcome of a search, without the problem's addresses.
struct FoundFit {
  int index = -1;  ///< of the kernel; negative if none may run
  bool swapped = false;
  std::optional<RatedFit> rated;  ///< none if every fit is too large for a grid
};

/// The fastest fit within the workspace, or else the one that needs the least.
inline FoundFit search_fits(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                            FitLimits const& limits, std::string const& name) {
  FoundFit found;
  std::pair<double, double> best;
  for_each_way(kernels, problem, device, name, [&](Attempt const& attempt) {
    if (found.index < 0) found.index = attempt.index;
    double const room = limits.workspace_bytes - attempt.workspace_bytes();
    search_for(attempt, device, limits).for_each([&](RatedFit const& rated) {
      std::pair const rank{std::max(rated.workspace_bytes() - room, 0.0), rated.cycles};
      if (found.rated && rank >= best) return;
      found = {attempt.index, attempt.transposed, rated};
      best = rank;
    });
  });
  return found;
}

/// The attempt with the fit that `name` or its preset asks for, if it is one of the open kernel's.
[[gnu::cold]] inline std::optional<Attempt> named_attempt(std::span<GemmKernel const> kernels, GemmKernel const& open,
                                                          GemmProblem const& problem, GemmDevice const& device,
                                                          FitLimits const& limits, std::string const& name) {
  std::optional<NamedFit> named = fit_named(name, open);
  auto const preset = std::ranges::find_if(kernels, [&](GemmKernel const& kernel) {
    return kernel.fitting == GemmKernel::Fitting::preset && kernel.name() == name;
  });
  if (preset != kernels.end()) {
    named = fit_of_preset(*preset);
    GemmKernel const read = named->swapped ? preset->transposed() : *preset;
    if (build_of(open) != Build::wide || open.order_a != read.order_a || open.order_b != read.order_b) return {};
    named->swapped = named->swapped != (problem.c.order != preset->order_c);
  }
  if (!named) return {};

  Fit& fit = named->fit;
  if (limits.splits != 0 && (fit.streams || fit.cluster.depth > 1))
    refuse_gemm(name + " splits K by itself; leave `splits` at 0, and `batch_invariant` off");
  fit.parts = max(limits.splits, 1);
  fit.reduction = limits.reduction;
  Attempt attempt(open, int(&open - kernels.data()), problem, named->swapped);
  fit.cluster.depth = min(fit.cluster.depth, max(ceil_div(attempt.problem.a.columns, open.block_k), 1));
  FitSearch const search = search_for(attempt, device, limits);
  std::optional<RatedFit> rated;
  if (fit.build == Build::light) rated = search.completed(fit, (device.shared_bytes - reserved_shared_bytes) / 2);
  if (!rated) rated = search.completed(fit, device.shared_bytes);
  if (!rated) {
    FittedTile least = fit.tile;
    least.buffers = 1;
    least.lay_out(fit.cluster.depth);
    if (least.shared_bytes() <= device.shared_bytes) refuse_gemm(name + " gives more tiles than a grid has blocks");
    refuse_gemm(name + " needs more shared memory than the " + std::to_string(device.shared_bytes) +
                " bytes that a block may have; each stage takes " + std::to_string(least.stage_bytes()));
  }
  attempt.take(rated->fit, rated->cycles);
  if (preset != kernels.end()) attempt.preset = &*preset, attempt.preset_index = int(preset - kernels.begin());
  return attempt;
}

/// Calls `rate(attempt, fits_a_grid)` for the best attempt of the list's fitted kernels, if any of them may run.
template <std::invocable<Attempt const&, bool> Rate>
void fit_kernels(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                 FitLimits const& limits, std::string const& name, Rate const& rate) {
  bool any = false;
  for (GemmKernel const& kernel : kernels) {
    if (kernel.fitting != GemmKernel::Fitting::open || !kernel.record().runs_on(device)) continue;
    any = true;
    if (name.empty()) break;
    if (auto const attempt = named_attempt(kernels, kernel, problem, device, limits, name)) return rate(*attempt, true);
  }
  if (!any) return;
  FoundFit const found = search_fits(kernels, problem, device, limits, name);
  if (found.index < 0) return;
  Attempt attempt(kernels[found.index], found.index, problem, found.swapped);
  if (found.rated) attempt.take(found.rated->fit, found.rated->cycles);
  rate(attempt, found.rated && attempt.repacks_within_a_grid());
}

}  // namespace tilework::detail
