// Chooses the kernel, the split of K and the repacking for one call.
#pragma once

#include "fitting.hpp"

namespace tilework::detail {

/// Whether the options and the device allow the kernel.
inline bool may_run(GemmKernel const& kernel, GemmDevice const& device, GemmOptions const& options) {
  return kernel.record().runs_on(device) && !(kernel.superseded && device.has_wgmma) &&
         (options.splits <= 1 || kernel.takes_splits) && (options.kernel.empty() || options.kernel == kernel.name());
}

/// Says why no kernel may run.
[[noreturn]] inline void refuse_all(std::span<GemmKernel const> kernels, GemmDevice const& device,
                                    GemmOptions const& options) {
  std::string names;
  std::string tilings;
  for (GemmKernel const& kernel : kernels) {
    if (kernel.superseded && device.has_wgmma) {
      if (kernels.size() == 1)
        refuse_gemm(kernel.name() + " is not compiled for sm_90a, where its list has better kernels");
      continue;
    }
    names.append(" ").append(kernel.name());
    if (kernel.fitting == GemmKernel::Fitting::open && tilings.empty()) {
      GemmKernel const example =
          Fit{build_of(kernel), {2, 1, blocks_of(build_of(kernel)), 64, 4}}.describe(kernel, Order::t, kernel.swapped);
      tilings = "; a fitted kernel also takes a tiling with a K of " + std::to_string(kernel.block_k) +
                " that ends in its cluster, such as " + (kernel.swapped ? example.transposed() : example).name();
    }
    if (!options.kernel.empty() && options.kernel != kernel.name()) continue;
    if (kernel.record().runs_on(device) && kernel.fitting != GemmKernel::Fitting::fixed)
      refuse_gemm("no tile of " + kernel.name() + " fits this device's shared memory");
    if (kernel.record().runs_on(device))
      refuse_gemm("the schedule of " + kernel.name() + " does not split K on request; leave `splits` at 0 or 1");
    refuse_gemm("no kernel runs on this device: " + kernel.name() + " " + kernel.record().needs(device));
  }
  refuse_gemm("no kernel is called `" + options.kernel + "`; the list has" + (names.empty() ? " none" : names) +
              tilings);
}

[[noreturn]] inline void refuse_workspace(double least_bytes, GemmOptions const& options) {
  std::string const needed = std::to_string(std::size_t(least_bytes));
  if (!options.workspace)
    refuse_gemm("the device has no memory pools, so this call must be given a workspace of at least " + needed +
                " bytes");
  refuse_gemm("the workspace has " + std::to_string(options.workspace->bytes) +
              " bytes, but this call needs at least " + needed);
}

constexpr int max_splits = 65535;

inline void require_valid(GemmOptions const& options) {
  if (options.splits < 0 || options.splits > max_splits)
    refuse_gemm("K is split in 1 to 65535 parts, or 0 to let the library choose, not in " +
                std::to_string(options.splits));
  if (options.batch_invariant && options.splits > 1)
    refuse_gemm("a batch-invariant call does not split K; leave `splits` at 0 or 1");
  if (options.device && options.device->multiprocessors < 1) refuse_gemm("the device has no multiprocessor");
  if (options.device && (options.device->megahertz < 1 || options.device->memory_gigabytes_per_second < 1))
    refuse_gemm("the device's clock and the rate of its memory must be positive");
  if (!options.workspace || options.workspace->bytes == 0) return;
  if (options.workspace->data == nullptr) refuse_gemm("the workspace is a null pointer");
  if (!is_aligned(options.workspace->data, 16)) refuse_gemm("the workspace is not aligned to 16 bytes");
}

constexpr double no_workspace_limit = 1e18;

inline FitLimits limits_of(GemmProblem const& problem, GemmDevice const& device, GemmOptions const& options) {
  // The second kernel of a parallel split takes elements one by one, and so cannot pair them for a gate.
  return {options.batch_invariant ? 1 : options.splits, problem.gated ? Reduction::serial : options.reduction,
          options.workspace         ? double(options.workspace->bytes)
          : device.has_memory_pools ? no_workspace_limit
                                    : 0};
}

/// Calls `rate(attempt, fits_a_grid)` for each fixed kernel that may run, with each split of K that might be the best.
template <std::invocable<Attempt const&, bool> Rate>
void try_fixed_kernels(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                       GemmOptions const& options, Rate const& rate) {
  auto const [splits, wanted, bytes] = limits_of(problem, device, options);
  for (GemmKernel const& kernel : kernels) {
    if (kernel.fitting != GemmKernel::Fitting::fixed || !may_run(kernel, device, options)) continue;
    Attempt attempt(kernel, int(&kernel - kernels.data()), problem, device);
    auto const consider = [&](int parts, Reduction reduction) { rate(attempt, attempt.split(parts, reduction)); };
    consider(std::max(splits, 1), wanted);
    if (!kernel.takes_splits) {
      if (splits == 0) consider(0, wanted);
      continue;
    }
    // Sums of integers are exact, so this split changes no bit.
    if (attempt.exact_parts() > 1 && !problem.gated)
      consider(std::max(splits, attempt.exact_parts()), Reduction::parallel);
    // A split pays only where it fills a round of blocks that the tiles alone would not.
    for (int rounds = 1; splits == 0 && rounds <= 4 && attempt.tiles() > 0; ++rounds) {
      double const parts = rounds * double(device.multiprocessors) / attempt.tiles();
      if (parts >= 2) consider(int(std::min<double>(parts, max_splits)), wanted);
    }
  }
}

/// The attempt with the least estimated time among those that fit the workspace. One whose integer sums cannot overflow
/// comes before any other.
inline Attempt choose(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                      GemmOptions const& options) {
  FitLimits const limits = limits_of(problem, device, options);
  std::optional<Attempt> best;
  std::pair<bool, double> best_rank;
  std::optional<double> least_bytes;
  auto const rate = [&](Attempt const& attempt, bool fits_a_grid) {
    double const bytes = fits_a_grid ? attempt.workspace_bytes() : 2 * no_workspace_limit;
    least_bytes = std::min(bytes, least_bytes.value_or(bytes));
    if (bytes > limits.workspace_bytes) return;
    if (std::pair const rank{!attempt.is_exact(), attempt.cycles(device)}; !best || rank < best_rank) {
      best = attempt;
      best_rank = rank;
    }
  };
  fit_kernels(kernels, problem, device, limits, options.kernel, rate);
  try_fixed_kernels(kernels, problem, device, options, rate);
  if (best) return *best;
  if (!least_bytes) refuse_all(kernels, device, options);
  if (*least_bytes > no_workspace_limit) refuse_gemm("the problem has more tiles than a grid has blocks");
  refuse_workspace(*least_bytes, options);
}

}  // namespace tilework::detail
