// The ways to run one int4 product.
#pragma once

#include <cstdio>
#include <vector>

#include "cost.hpp"

namespace tilework::detail {

class Int4Search {
 public:
  Int4Search(Int4Problem const& problem, GemmDevice const& device, FitLimits const& limits)
      : p_(problem), device_(device), limits_(limits) {}

  /// Those on mma.sync. A split pays only where it fills a round of blocks that the tiles alone would not.
  void add_mma_sync() {
    for (Int4SyncTile const& kernel : int4_sync_tiles) {
      Int4Choice choice{{.tile = {1, 1, int4_sync_rows / chunk_side, kernel.tokens, kernel.stages}},
                        {},
                        int(&kernel - int4_sync_tiles)};
      choice.resident = min(kernel.blocks, device_.shared_bytes / choice.shared_bytes());
      if (choice.resident == 0) continue;
      add(choice, max(limits_.splits, 1));
      for (int rounds = 1, last = 1; limits_.splits == 0 && rounds <= 2 * choice.resident; ++rounds) {
        int const parts = min(int(rounds * device_.multiprocessors / tiles(choice.fit)), choice.steps(p_) / 2);
        if (parts > last) add(choice, last = parts);
      }
    }
  }

  /// Those on wgmma that might be the best; or if a `width` is given, all of that width.
  void add_wgmma(int width = 0) {
    for (Int4Build const build : {Int4Build::light, Int4Build::slim, Int4Build::wide, Int4Build::tall}) {
      Widths const widths = int4_widths(build, p_.has_fine_groups());
      for (int each = widths.narrowest; each <= widths.widest; each += widths.step) {
        // A narrower tile is better if it needs no more of them.
        int64_t const needed = ceil_div(p_.columns, each);
        bool const useful = (each == widths.narrowest || (each - widths.step) * needed < p_.columns) &&
                            (build != Int4Build::light || needed <= 4);
        if (width == 0 ? !useful : each != width) continue;
        auto const add_block = [&](int warpgroups, int resident, int teams = 1) {
          add_splits({{.tile = {warpgroups, teams, int4_blocks(build), each}}, build, -1, resident}, width != 0);
        };
        add_block(build == Int4Build::slim ? 1 : 2, shares_multiprocessor(build) ? 2 : 1);
        if (build == Int4Build::tall) add_block(1, 1, 2);
        if (build != Int4Build::light) continue;
        add_block(1, 2);
        add_block(1, 3);
      }
    }
  }

  std::vector<Int4Choice> found() && { return std::move(found_); }

 private:
  double tiles(Fit const& fit) const {
    return std::max(1.0, double(ceil_div(p_.rows, fit.tile.rows())) * ceil_div(p_.columns, fit.tile.width));
  }

  void add_splits(Int4Choice choice, bool all) {
    Fit& fit = choice.fit;
    add(choice, max(limits_.splits, 1));
    if (limits_.splits != 0) return;
    Int4Choice streamed = choice;
    streamed.fit.streams = true;
    if (all || 2 * tiles(fit) > device_.multiprocessors) add(streamed, 1);
    if (fit.tile.teams > 1) return;
    int const steps = choice.steps(p_);
    int const fitting = min(int(device_.multiprocessors * choice.resident / tiles(fit)), steps);
    for (int blocks = 1, last = 1; !all && blocks <= choice.resident; ++blocks) {
      int const parts = min(int(device_.multiprocessors * blocks / tiles(fit)), steps);
      if (parts > last) add(choice, last = parts);
    }
    // Blocks that share a multiprocessor hide one another's start and end, and so may come in several rounds.
    int const deepest = all ? steps : choice.resident > 1 ? min(4 * fitting + 3, steps) : fitting;
    for (fit.cluster.depth = 2; fit.cluster.depth <= min(deepest, 8); ++fit.cluster.depth) add(choice, 1);
  }

  /// Gives a choice that has its tile and its cluster all the rest. It is dropped if it is too large for the device.
  void add(Int4Choice choice, int parts) {
    Fit& fit = choice.fit;
    fit.parts = min(parts, max(choice.steps(p_), 1));
    fit.reduction = limits_.reduction;
    if (tiles(fit) * fit.parts * fit.cluster.depth * 2 > INT32_MAX) return;
    bool const persists = choice.uses_wgmma() && fit.cluster.depth == 1;
    fit.resident_clusters = max(device_.clusters_of(fit.cluster.blocks()), 1) * choice.resident;
    ScheduleRequest const request{int(tiles(fit)), choice.steps(p_), persists ? fit.resident_clusters : INT32_MAX,
                                  fit.streams ? 0 : fit.parts, fit.reduction};
    choice.schedule = fit.streams ? StreamKSchedule(request).summary() : SplitKSchedule(request).summary();
    if (fit.tile.teams > 1 && choice.schedule.items < 2) return;
    if (choice.uses_wgmma() && !lay_out(choice)) return;

    // The blocks that run together read the least if they cover as many bytes of the weights as of the tokens.
    int const down = ceil_div(p_.rows, fit.tile.rows());
    int const across = max(ceil_div(p_.columns, fit.tile.width), 1);
    double const side = std::sqrt(4.0 * fit.resident_clusters * fit.tile.width / fit.tile.rows());
    int const height = max(int(std::lround(side)), ceil_div(fit.resident_clusters, across));
    fit.group = max(ceil_div(down, max((down + height / 2) / height, 1)), 1);
    fit.a = {across == 1, across == 1 ? 2 : 1};
    fit.b = {false, 1};
    choice.cycles = Int4Cost(choice, p_, device_).cycles();
    found_.push_back(choice);
  }

  /// As many stages as fit. A block with one item takes its epilogue's buffers from the stages.
  bool lay_out(Int4Choice& choice) const {
    FittedTile& tile = choice.fit.tile;
    int const room = (device_.shared_bytes + reserved_shared_bytes) / choice.resident - reserved_shared_bytes;
    int const stage = int4_stage_bytes(tile, choice.stage(p_));
    auto const stages_beside = [&](int buffers) {
      return min((room - 16 - tile.consumers() * buffers * chunk_bytes) / (stage + 16), most_fitted_stages);
    };
    if (choice.schedule.items > 1 || tile.teams > 1) {
      tile.buffers = 1;
      while (tile.buffers < min(tile.chunks(), 4) && stages_beside(2 * tile.buffers) >= 2 + tile.teams)
        tile.buffers *= 2;
    }
    tile.stages = 0;
    tile.lay_out(choice.fit.cluster.depth);  // for the last tile's needs
    tile.stages = int(std::min<int64_t>(stages_beside(tile.buffers), choice.schedule.steps + 2));
    tile.buffers_offset = max(round_up(tile.buffers_offset, 1024), tile.stages * stage);
    return tile.stages >= 2 && tile.shared_bytes() <= room;
  }

  Int4Problem p_;
  GemmDevice const& device_;
  FitLimits limits_;
  std::vector<Int4Choice> found_;
};

}  // namespace tilework::detail
