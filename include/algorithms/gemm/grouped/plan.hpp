// Tests the operands of a grouped product, and chooses its tiling without knowing the groups' sizes.
#pragma once

#include "../../parts/group_work_list.hpp"
#include "../host/plan.hpp"
#include "groups.hpp"

namespace tilework::detail {

/// Each block keeps a table of them in shared memory.
constexpr int most_groups = 4096;

/// `c` is the product, with its M rows. A and `stored` have the rows of their own matrices, and B a batch for each
/// group.
template <class Input, class Output, class Functor>
GemmProblem grouped_problem(GemmArguments<Input, Output> const& p, RowGroups const& groups, Functor const& functor) {
  using std::to_string;
  if (groups.groups < 1 || groups.groups > most_groups)
    refuse_gemm("there are 1 to " + to_string(most_groups) + " groups, not " + to_string(groups.groups));
  if ((groups.counts == nullptr) == (groups.ends == nullptr))
    refuse_gemm("the groups need either `counts` or `ends`, and not both");
  if (p.batches != 1 || p.a.batch_stride != 0 || p.c.batch_stride != 0)
    refuse_gemm("a grouped product has no batches; only B has a batch stride, which leads from one group to the next");
  if (groups.groups > 1 && p.n > 0 && p.k > 0 && p.b.batch_stride == 0)
    refuse_gemm("B has the batch_stride 0, but it must lead from one group's matrix to the next");
  if (p.a.order != Order::t || p.c.order != Order::t) refuse_gemm("A and C of a grouped product must be row-major");
  if (groups.scatter.indices != nullptr && p.beta != 0) refuse_gemm("with a scatter, beta must be 0");

  GemmProblem problem(p, functor);
  auto const take = [&](RowMap const& map, char const* name, MatrixUse& matrix) {
    if (map.indices == nullptr && map.rows != 0 && p.m > 0)
      refuse_gemm(std::string(name) + " has rows, but its indices are a null pointer");
    if (map.indices == nullptr || p.m == 0) return;
    if (map.rows < 1)
      refuse_gemm(std::string(name) + " needs the number of " + matrix.name + "'s rows, but has " +
                  to_string(map.rows));
    matrix.rows = map.rows;
  };
  take(groups.gather, "the gather", problem.a);
  take(groups.scatter, "the scatter", problem.stored);
  if (groups.gather.indices != nullptr && p.a.leading > INT32_MAX / 2)
    problem.a.refuse("is too wide for a gather, which takes less than 2^30");
  problem.scatters = groups.scatter.indices != nullptr;
  problem.b.batches = groups.groups;
  problem.b.batch_stride = groups.groups > 1 ? p.b.batch_stride : 0;
  for (MatrixUse const* matrix : {&problem.a, &problem.b, &problem.stored}) matrix->require_valid(!problem.c.empty());

  auto const check_list = [&](char const* name, int const* list, int length) {
    if (list == nullptr) return;
    MatrixUse const use(name, Matrix<int const>{list, Order::t, length}, 1, length, 1);
    use.require_valid(true);
    use.require_apart_from(problem.stored);
  };
  check_list("the list of groups", groups.counts != nullptr ? groups.counts : groups.ends, groups.groups);
  check_list("the gather", groups.gather.indices, p.m);
  check_list("the scatter", groups.scatter.indices, p.m);
  return problem;
}

/// The tile that suits groups of about the mean size, which is all that the host can know of them. `p` is the kernel's
/// problem, whose columns are the rows of all groups.
inline FittedTile likely_tile(GemmProblem const& p, GemmKernel const& open, bool gathers, GemmDevice const& device) {
  int const groups = max(min(p.a.batches, p.c.columns), 1);
  int const mean = p.c.columns / groups;
  double const tiles = double(groups) * max(mean / 128, 1) * ceil_div(p.c.rows, 128);
  // A tall tile spends half as much on what the feeders bring.
  bool const is_fed = gathers || open.promotion != Promotion::none;
  bool const tall = is_fed && mean > 56 && tiles >= 3 * device.multiprocessors && p.c.rows > 128;
  // A stage that is wider than the groups wastes shared memory, in which more of B could be on its way.
  int const width = tall                                     ? 128
                    : mean <= 24                             ? 64
                    : mean <= 56                             ? 128
                    : mean <= 512 || open.element_bytes == 1 ? 192
                                                             : 256;
  return {tiles < device.multiprocessors ? 1 : 2, 1, tall ? 2 : 1, max(round_up(min(width, p.c.columns), 8), 8)};
}

/// The fit of an attempt's open kernel that has this name, or without a name the likely one. There is none if that is
/// another kernel's.
inline std::optional<Fit> grouped_fit(Attempt const& attempt, bool gathers, GemmDevice const& device,
                                      std::string const& name) {
  GemmKernel const& open = attempt.kernel;
  if (name.empty() || name == open.name()) {
    Fit fit{build_of(open), likely_tile(attempt.problem, open, gathers, device)};
    if (name.empty() && fit.tile.blocks != blocks_of(fit.build)) return {};
    fit.tile.blocks = blocks_of(fit.build);
    fit.tile.width = std::clamp(fit.tile.width, widths_of(open).narrowest, widths_of(open).widest);
    return fit;
  }
  std::optional<NamedFit> const named = fit_named(name, open);
  if (!named) return {};
  if (!named->swapped || named->fit.tile.teams > 1 || named->fit.streams || named->fit.cluster.blocks() > 1)
    refuse_gemm(name + " is not possible: a grouped kernel is swapped, and has no ping-pong, stream-K or cluster");
  return named->fit;
}

/// Gives a fit with its tile's shape all the rest. Returns whether it fits the device.
inline bool complete_grouped_fit(Fit& fit, Attempt const& attempt, GemmDevice const& device) {
  FittedTile& tile = fit.tile;
  tile.make_room_for_scales(attempt.kernel.promotion);
  tile.table_bytes = GroupWorkList::table_bytes(attempt.problem.a.batches);
  int const beside_two = tile.stages_within(device.shared_bytes, 2);
  if (tile.stages == 0) tile.stages = beside_two >= 4 ? beside_two : tile.stages_within(device.shared_bytes, 1);
  tile.buffers = beside_two >= tile.stages ? 2 : 1;
  tile.lay_out(1);
  fit.resident_clusters = device.multiprocessors;
  fit.a = {attempt.problem.c.columns <= tile.width, 0};
  return tile.stages >= 2 && fit.shared_bytes() <= device.shared_bytes;
}

/// The attempt has no estimate of its time.
inline Attempt choose_grouped(std::span<GemmKernel const> kernels, GemmProblem const& problem, bool gathers,
                              GemmDevice const& device, GemmOptions const& options) {
  if (options.splits > 1) refuse_gemm("a grouped product does not split K; leave `splits` at 0 or 1");
  for (GemmKernel const& kernel : kernels) {
    if (!kernel.record().runs_on(device)) continue;
    Attempt attempt(kernel, int(&kernel - kernels.data()), problem, true);
    // A gather reads whole vectors, which a repacked row fills with zeros.
    if (MatrixUse const& rows = attempt.problem.b; gathers && !rows.empty() && rows.run() % kernel.alignment != 0)
      attempt.b = {rows, Order::n};
    std::optional<Fit> fit = grouped_fit(attempt, gathers, device, options.kernel);
    if (!fit) continue;
    if (!complete_grouped_fit(*fit, attempt, device))
      refuse_gemm("the stages and the table of groups need more shared memory than the " +
                  std::to_string(device.shared_bytes) + " bytes that a block may have");
    TileSpace const space{problem.c.columns, problem.c.rows,  0, problem.b.batches,
                          fit->tile.rows(),  fit->tile.width, 1};
    if (GroupWorkList::most_items(space) >= 1 << 30 || !attempt.repacks_within_a_grid())
      refuse_gemm("the problem has more tiles than a grid has blocks");
    attempt.take(*fit, 0);
    if (attempt.workspace_bytes() > limits_of(problem, device, options).workspace_bytes)
      refuse_workspace(attempt.workspace_bytes(), options);
    return attempt;
  }
  refuse_all(kernels, device, options);
}

}  // namespace tilework::detail
