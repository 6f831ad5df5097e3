// Chooses the kernel, the split of K and the repacking for one call.
#pragma once

#include "cost.hpp"
#include "options.hpp"
#include "repack.hpp"

namespace tilework::detail {

/// One way to run a problem, in the kernel's terms. The workspace is A, B, the split's sums and its turns.
struct Attempt {
  GemmKernel const* kernel;
  GemmProblem problem;
  int index;
  bool transposed;
  std::optional<Repacking> a, b;
  int splits = 1;
  bool serial = false;

  Attempt(GemmKernel const& chosen, int number, GemmProblem const& given)
      : kernel(&chosen), problem(given), index(number), transposed(given.c.order != chosen.order_c) {
    if (transposed) problem.transpose();
    auto const repacking = [&](MatrixUse const& matrix, Order order) {
      bool const readable = matrix.order == order && matrix.starts_aligned(chosen.alignment) &&
                            (chosen.uses_wgmma || matrix.run() % chosen.alignment == 0);
      return readable || matrix.empty() || problem.c.empty() ? std::nullopt : std::optional(Repacking{matrix, order});
    };
    a = repacking(problem.a, chosen.order_a);
    b = repacking(problem.b, chosen.order_b);
  }

  double tiles() const {
    return double(round_up(ceil_div(problem.c.rows, kernel->block_m), kernel->cluster_m)) *
           ceil_div(problem.c.columns, kernel->block_n) * problem.c.batches;
  }
  int k_tiles() const { return ceil_div(problem.a.columns, kernel->block_k); }

  double a_bytes() const { return a ? a->bytes() : 0; }
  double b_bytes() const { return b ? b->bytes() : 0; }
  double sums_bytes() const {
    return splits == 1 ? 0 : tiles() * (serial ? 1 : splits) * kernel->block_m * kernel->block_n * kernel->sum_bytes;
  }
  double workspace_bytes() const {
    return a_bytes() + b_bytes() + sums_bytes() + (splits > 1 && serial ? tiles() * sizeof(int) : 0);
  }
  bool fits_a_grid() const {
    return tiles() <= INT32_MAX && (!a || a->tiles() <= INT32_MAX) && (!b || b->tiles() <= INT32_MAX);
  }

  double cycles(GemmDevice const& device) const {
    int const line = 128 / kernel->element_bytes;
    bool const whole_lines = (a || problem.a.starts_aligned(line)) && (b || problem.b.starts_aligned(line));
    return estimate_cycles(device, *kernel, problem, tiles(), splits, serial, whole_lines) +
           repacking_cycles(device, a_bytes()) + repacking_cycles(device, b_bytes());
  }

  GemmPlan describe(GemmDevice const& device) const {
    GemmPlan plan{transposed ? kernel->transposed() : *kernel,
                  index,
                  transposed,
                  (transposed ? b : a).has_value(),
                  (transposed ? a : b).has_value(),
                  splits,
                  std::size_t(workspace_bytes()),
                  cycles(device),
                  {}};
    GemmKernel named = *kernel;
    named.order_a = problem.a.order;
    named.order_b = problem.b.order;
    plan.name = (transposed ? named.transposed() : named).name() + (a || b ? "_repacked" : "") +
                (splits == 1 ? "" : (serial ? "_serial" : "_parallel") + std::to_string(splits));
    return plan;
  }
};

/// Whether the options and the device allow the kernel.
inline bool may_run(GemmKernel const& kernel, GemmDevice const& device, GemmOptions const& options) {
  return (device.has_wgmma ? !kernel.superseded : !kernel.uses_wgmma) && kernel.architecture <= device.architecture &&
         kernel.shared_bytes <= device.shared_bytes && (options.kernel.empty() || options.kernel == kernel.name());
}

/// Says why no kernel may run.
[[noreturn]] inline void refuse_all(std::span<GemmKernel const> kernels, GemmDevice const& device,
                                    GemmOptions const& options) {
  std::string names;
  for (GemmKernel const& kernel : kernels) {
    if (kernel.superseded && device.has_wgmma) {
      if (kernels.size() == 1)
        refuse_gemm(kernel.name() + " is not compiled for sm_90a, where its list has better kernels");
      continue;
    }
    names.append(" ").append(kernel.name());
    if (!options.kernel.empty() && options.kernel != kernel.name()) continue;
    refuse_gemm("no kernel runs on this device: " + kernel.name() + " needs sm_" + std::to_string(kernel.architecture) +
                (kernel.uses_wgmma ? "a" : "") + " and " + std::to_string(kernel.shared_bytes) +
                " bytes of shared memory, but the code for this GPU is sm_" + std::to_string(device.architecture) +
                (device.has_wgmma ? "a" : "") + " and a block may have " + std::to_string(device.shared_bytes));
  }
  refuse_gemm("no kernel is called `" + options.kernel + "`; the list has" + (names.empty() ? " none" : names));
}

inline void require_valid(GemmOptions const& options) {
  constexpr int most_splits = 65535;
  if (options.splits < 0 || options.splits > most_splits)
    refuse_gemm("K is split in 1 to 65535 parts, or 0 to let the library choose, not in " +
                std::to_string(options.splits));
  if (options.device && options.device->multiprocessors < 1) refuse_gemm("the device has no multiprocessor");
  if (!options.workspace || options.workspace->bytes == 0) return;
  if (options.workspace->data == nullptr) refuse_gemm("the workspace is a null pointer");
  if (!is_aligned(options.workspace->data, 16)) refuse_gemm("the workspace is not aligned to 16 bytes");
}

/// The attempt with the least estimated time among those that fit the workspace.
inline Attempt choose(std::span<GemmKernel const> kernels, GemmProblem const& problem, GemmDevice const& device,
                      GemmOptions const& options) {
  constexpr double no_limit = 1e18;
  double const limit = options.workspace ? double(options.workspace->bytes) : no_limit;
  std::optional<Attempt> best;
  double best_cycles = 0;
  std::optional<double> least_bytes;
  for (GemmKernel const& kernel : kernels) {
    if (!may_run(kernel, device, options)) continue;
    Attempt attempt(kernel, int(&kernel - kernels.data()), problem);
    attempt.serial = options.reduction == Reduction::serial;
    auto const consider = [&](double splits) {
      attempt.splits = attempt.tiles() == 0 ? 1 : std::max(1, int(std::min<double>(splits, attempt.k_tiles())));
      double const bytes = attempt.fits_a_grid() ? attempt.workspace_bytes() : 2 * no_limit;
      least_bytes = std::min(bytes, least_bytes.value_or(bytes));
      if (double const cycles = attempt.cycles(device); bytes <= limit && (!best || cycles < best_cycles)) {
        best = attempt;
        best_cycles = cycles;
      }
    };
    consider(options.splits);
    // A split pays only where it fills a round of blocks that the tiles alone would not.
    for (int rounds = 1; options.splits == 0 && rounds <= 4 && attempt.tiles() > 0; ++rounds) {
      if (double const splits = rounds * device.multiprocessors / attempt.tiles(); splits >= 2) consider(splits);
    }
  }
  if (best) return *best;
  if (!least_bytes) refuse_all(kernels, device, options);
  if (*least_bytes > no_limit) refuse_gemm("the problem has more tiles than a grid has blocks");
  refuse_gemm("the workspace has " + std::to_string(options.workspace->bytes) +
              " bytes, but this call needs at least " + std::to_string(std::size_t(*least_bytes)));
}

}  // namespace tilework::detail
