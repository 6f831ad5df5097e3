// A fit: all that a plan chooses for the fitted kernel.
#pragma once

#include <array>
#include <optional>

#include "../../parts/cluster_work_list.hpp"
#include "../fitted/tile.hpp"
#include "description.hpp"

namespace tilework::detail {

constexpr char const* name_of(Build build) { return std::array{"", "_tall", "_triple", "_light"}[int(build)]; }

/// The build of a fitted kernel's description.
inline Build build_of(GemmKernel const& kernel) {
  int build = 0;
  while (std::string_view(kernel.build) != name_of(Build(build))) ++build;
  return Build(build);
}

/// An open description has its kernel's greatest width, which may be less than the build allows.
inline Widths widths_of(GemmKernel const& kernel) {
  Widths widths = widths_of(build_of(kernel), kernel.order_b == Order::n, kernel.promotion);
  if (kernel.fitting == GemmKernel::Fitting::open) widths.widest = kernel.warp_n;
  return widths;
}

/// The shared memory that the driver takes for itself from each block's share.
constexpr int reserved_shared_bytes = 1024;

/// All of it is in the kernel's terms.
struct Fit {
  Build build = Build::wide;
  FittedTile tile = {};
  ClusterShape cluster = {};
  bool streams = false;
  int parts = 1;  ///< of K, which meet in the workspace; the cluster's depth is another way to split it
  Reduction reduction = Reduction::parallel;
  int resident_clusters = 1;
  int group = 1;  ///< the height of a group of tiles, in clusters
  /// How an operand is read, as `SizedSource` has it.
  struct Reading {
    bool once = false;
    int prefetched_steps = 0;
  } a = {}, b = {};

  int shared_bytes() const { return tile.shared_bytes(); }
  int blocks_per_multiprocessor(GemmDevice const& device) const {
    return build == Build::light && 2 * shared_bytes() + reserved_shared_bytes <= device.shared_bytes ? 2 : 1;
  }

  ClusterWorkList work(TileSpace const& space) const {
    return {space, cluster, resident_clusters, group, streams, streams ? 0 : parts, reduction};
  }
  /// Each warpgroup has a slot of its own.
  ScheduleSummary summary(TileSpace const& space) const {
    ScheduleSummary result = work(space).summary();
    result.slots *= tile.warpgroups;
    return result;
  }

  /// The description of the `open` kernel with these choices.
  GemmKernel describe(GemmKernel open, Order order_c, bool swapped) const {
    open.fitting = GemmKernel::Fitting::chosen;
    open.order_c = order_c;
    open.swapped = swapped;
    open.block_m = tile.rows();
    open.warp_m = tile.blocks * chunk_side;
    open.block_n = tile.columns();
    open.warp_n = tile.width;
    open.stages = tile.stages;
    open.cluster_m = cluster.rows;
    open.cluster_n = cluster.columns;
    open.cluster_k = cluster.depth;
    open.shared_bytes = shared_bytes();
    open.teams = tile.teams;
    open.roles = tile.teams > 1 ? "_pingpong" : "";
    open.schedule = streams ? StreamKSchedule::name : "";
    return open;
  }
};

}  // namespace tilework::detail
