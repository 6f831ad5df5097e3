// One way to run an int4 product, and the problem that it is for. Both are in the kernels' terms: the rows are the
// weights', and the columns are the tokens.
#pragma once

#include "../host/fit_search.hpp"
#include "tiling.hpp"

namespace tilework::detail {

struct Int4Problem {
  int rows, columns, depth;
  int record_bytes, group;
  EpilogueCost epilogue;

  bool has_fine_groups() const { return group % (int4_wgmma_depth * strip_depth) != 0; }
  bool operator==(Int4Problem const&) const = default;
};

struct Int4Choice {
  /// An mma.sync kernel uses only its tile's rows and width, its stages, and how K is split.
  Fit fit;
  Int4Build build = {};
  int sync = -1;     ///< the index in `int4_sync_tiles`, or -1 for wgmma
  int resident = 1;  ///< blocks on a multiprocessor
  ScheduleSummary schedule = {};
  double cycles = 0;

  bool uses_wgmma() const { return sync < 0; }
  int step_depth() const { return (uses_wgmma() ? int4_wgmma_depth : 1) * strip_depth; }
  int steps(Int4Problem const& p) const { return ceil_div(p.depth, step_depth()); }
  Int4Stage stage(Int4Problem const& p) const {
    return {fit.tile.rows() / strip_rows, p.record_bytes, step_depth() / strip_depth, p.group};
  }
  TileSpace space(Int4Problem const& p) const {
    return {p.rows, p.columns, p.depth, 1, fit.tile.rows(), fit.tile.width, step_depth()};
  }
  int shared_bytes() const {
    return uses_wgmma() ? fit.shared_bytes()
                        : fit.tile.stages * (2 * strip_depth * fit.tile.width + int4_sync_weight_bytes);
  }

  /// The partial sums have a slot for each warpgroup of each block.
  ScheduleSummary slots() const {
    ScheduleSummary result = schedule;
    result.slots *= fit.tile.warpgroups;
    return result;
  }
  std::size_t slot_bytes() const { return sizeof(float) * fit.tile.blocks * chunk_side * fit.tile.width; }

  /// As in `sm90_bf16_int4_16x256_light_cluster3`. The tile is in the caller's terms.
  std::string name(char const* type) const {
    using std::to_string;
    std::string start = std::string(uses_wgmma() ? "sm90_" : "sm80_") + type + "_int4_" + to_string(fit.tile.width) +
                        "x" + to_string(fit.tile.rows());
    if (!uses_wgmma()) return start;
    return start + name_of(build) + (resident > 2 ? to_string(resident) : "") +
           (fit.tile.teams > 1 ? "_pingpong" : "") + (fit.streams ? StreamKSchedule::name : "") +
           (fit.cluster.depth > 1 ? "_cluster" + to_string(fit.cluster.depth) : "");
  }
};

}  // namespace tilework::detail
