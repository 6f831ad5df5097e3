// The fits of one fitted kernel for one problem.
#pragma once

#include <algorithm>
#include <bit>

#include "fit_cost.hpp"

namespace tilework::detail {

/// What a caller's options leave open.
struct FitLimits {
  int splits;  ///< as in `GemmOptions`
  Reduction reduction;
  double workspace_bytes;

  bool operator==(FitLimits const&) const = default;
};

/// A fit with its estimate.
struct RatedFit {
  Fit fit;
  ScheduleSummary schedule;
  double cycles;

  double workspace_bytes() const {
    return double(schedule.slots) * fit.cluster.tiles() * fit.tile.warpgroups *
           (4 * fit.tile.blocks * chunk_side * fit.tile.width + (schedule.reduction == Reduction::serial ? 4 : 0));
  }
};

class FitSearch {
 public:
  FitSearch(Build build, FitProblem const& problem, Widths widths, GemmDevice const& device, FitLimits const& limits)
      : build_(build), p_(problem), widths_(widths), device_(device), limits_(limits) {}

  /// Gives a fit that has its tile's shape, its cluster and its schedule all the rest: as many stages as fit in `room`
  /// bytes unless it has some, buffers, and a grid. There is none if it is too large for the room or for a grid.
  std::optional<RatedFit> completed(Fit fit, int room) const {
    FittedTile& tile = fit.tile;
    tile.make_room_for_scales(p_.promotion);
    int const down = ceil_div(p_.rows, tile.rows() * fit.cluster.rows);
    int const across = ceil_div(p_.columns, tile.columns() * fit.cluster.columns);
    double const clusters = double(down) * across * p_.batches;
    fit.parts = min(fit.parts, max(steps(), 1));
    if (clusters * fit.cluster.tiles() * fit.parts * 2 > INT32_MAX || fit.cluster.depth > max(steps(), 1)) return {};

    bool const halved = build_ == Build::light && 2 * room + reserved_shared_bytes <= device_.shared_bytes;
    fit.resident_clusters = max(device_.clusters_of(fit.cluster.blocks()), 1) * (halved ? 2 : 1);
    ScheduleRequest const request{int(clusters), steps(), fit.cluster.depth > 1 ? INT32_MAX : fit.resident_clusters,
                                  fit.streams ? 0 : fit.parts, fit.reduction};
    ScheduleSummary const schedule =
        fit.streams ? StreamKSchedule(request).summary() : SplitKSchedule(request).summary();

    share_room(tile, room, schedule, fit.cluster.depth == 1 && schedule.slots == 0);
    tile.lay_out(fit.cluster.depth);
    if (tile.stages < 2 || fit.shared_bytes() > room) return {};

    // The blocks that run together load the least if they cover a square.
    double const side = std::sqrt(double(fit.resident_clusters) * tile.columns() * fit.cluster.columns /
                                  (tile.rows() * fit.cluster.rows));
    int const height = max(int(std::lround(side)), ceil_div(fit.resident_clusters, max(across, 1)));
    fit.group = max(ceil_div(down, max((down + height / 2) / height, 1)), 1);
    fit.a = {across == 1 && p_.batches == 1, across == 1 ? 5 : 1};
    fit.b = {down == 1 && p_.batches == 1, down == 1 ? 5 : 1};
    return RatedFit{fit, schedule, FitCost(fit, schedule, p_, device_, {}).cycles()};
  }

  /// Calls `visit(rated)` for every fit that the limits allow and that might be the best.
  template <std::invocable<RatedFit const&> Visit>
  void for_each(Visit const& visit) const {
    int const blocks = blocks_of(build_);
    for (int width = widths_.widest; width >= widths_.narrowest; width -= widths_.step) {
      int const narrower = width - widths_.step;
      auto const offer = [&](int warpgroups, int teams, int room) {
        FittedTile const tile{warpgroups, teams, blocks, width};
        // A narrower tile is better if it needs no more of them.
        int const needed = ceil_div(p_.columns, tile.columns());
        if (narrower < widths_.narrowest || int64_t(narrower) * (tile.columns() / width) * needed < p_.columns)
          for_each_cluster(tile, room, visit);
      };
      if (build_ == Build::light) {
        offer(1, 1, (device_.shared_bytes - reserved_shared_bytes) / 2);
      } else {
        if (p_.promotion == Promotion::none) offer(1, 2, device_.shared_bytes);
        if (blocks > 1 || p_.rows > chunk_side) offer(2, 1, device_.shared_bytes);
      }
      if (blocks == 1) offer(1, 1, device_.shared_bytes);
    }
  }

 private:
  int steps() const { return ceil_div(p_.depth, fitted_depth); }

  /// Sets the stages, unless the tile has some, and the buffers. One for each warpgroup is enough, but more let the
  /// epilogue go on while TMA stores. A block with one item needs none, but can use them to fetch a residual ahead.
  void share_room(FittedTile& tile, int room, ScheduleSummary const& schedule, bool whole_tiles) const {
    auto const stages_beside = [&](int buffers) { return tile.stages_within(room, buffers); };
    int least = schedule.items > 1 || tile.teams > 1 ? (tile.chunks() > 1 && stages_beside(2) >= 4 ? 2 : 1) : 0;
    if (least == 0 && whole_tiles && p_.epilogue == EpilogueCost::residual && tile.chunks() <= 4) {
      int const all = int(std::bit_ceil(unsigned(tile.chunks())));
      if (stages_beside(all) >= (tile.stages > 0 ? tile.stages : steps() <= 48 ? 4 : 6)) least = all;
    }
    if (tile.stages == 0)
      tile.stages = int(std::min<int64_t>(stages_beside(max(tile.buffers, least)), schedule.steps + 2));
    tile.buffers = least == 0 ? 0 : stages_beside(4) >= tile.stages ? 4 : stages_beside(2) >= tile.stages ? 2 : 1;
  }

  template <class Visit>
  void for_each_cluster(FittedTile const& tile, int room, Visit const& visit) const {
    int const down = ceil_div(p_.rows, tile.rows());
    int const across = ceil_div(p_.columns, tile.columns());
    int const slots = device_.multiprocessors * (room < device_.shared_bytes ? 2 : 1);
    for (ClusterShape const cluster : {ClusterShape{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {1, 4}}) {
      if (cluster.rows > max(down, 1) || cluster.columns > max(across, 1)) continue;
      double const tiles = double(round_up(down, cluster.rows)) * round_up(across, cluster.columns) * p_.batches;
      auto const offer = [&](int depth, int parts, bool streams) {
        Fit fit{build_, tile, {cluster.rows, cluster.columns, depth}, streams, parts, limits_.reduction};
        auto const rated = completed(fit, room);
        if (!rated || (streams && rated->schedule.slots == 0) || (tile.teams > 1 && rated->schedule.items < 2)) return;
        visit(*rated);
        // Where K is short, buffers for the epilogue may be worth more than a stage.
        if (rated->schedule.items <= 2 || steps() > 16 || rated->fit.tile.buffers >= min(tile.chunks(), 4)) return;
        fit.tile.buffers = 4;
        if (auto const other = completed(fit, room); other && other->fit.tile.stages >= 3) visit(*other);
      };
      offer(1, max(limits_.splits, 1), false);
      if (limits_.splits != 0) continue;
      if (2 * tiles > slots) offer(1, 1, true);
      if (tile.teams > 1 || tiles == 0) continue;
      int const fitting = min(int(slots / tiles), steps() / 2);
      for (int depth = 2; depth <= min(fitting, 8 / cluster.tiles()); ++depth) offer(depth, 1, false);
      if (fitting > 2) offer(1, fitting, false);
    }
  }

  Build build_;
  FitProblem p_;
  Widths widths_;
  GemmDevice const& device_;
  FitLimits limits_;
};

}  // namespace tilework::detail
