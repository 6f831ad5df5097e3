// A block of the fitted kernel: its tile, its warpgroups and its shared memory, all as run-time numbers.
#pragma once

#include "../../parts/min_max.hpp"
#include "../../parts/scale_slots.hpp"
#include "../../parts/widths.hpp"

namespace tilework::detail {

/// A chunk is the 64×64 results that a warpgroup finishes at once.
constexpr int chunk_side = 64;
constexpr int chunk_bytes = 2 * chunk_side * chunk_side;  ///< of 16-bit results
/// The K of a step of 16-bit elements, and the most stages of a ring.
constexpr int fitted_depth = 64;
constexpr int most_fitted_stages = 32;

/// What is fixed when a fitted kernel is compiled, besides the operands' orders.
enum class Build {
  wide,    ///< each of two warpgroups has 64 rows of up to 256 columns
  tall,    ///< each has 128 rows of 64 to 160 columns
  triple,  ///< each has 192 rows of 64 to 104 columns; in one team they are side by side
  light,   ///< one has 64 rows of up to 128 columns, and two blocks fit on a multiprocessor
};

TILEWORK_HOST_DEVICE constexpr int blocks_of(Build build) {
  return build == Build::tall ? 2 : build == Build::triple ? 3 : 1;
}

/// The widths of a build. Where B's rows and not its K are contiguous, a box of fewer than 32 rows is slow to load.
/// A kernel that promotes its sums needs a second accumulator.
TILEWORK_HOST_DEVICE constexpr Widths widths_of(Build build, bool b_along_k, Promotion promotion = Promotion::none) {
  if (promotion == Promotion::by_rows) return {64, build == Build::wide ? 192 : 128, 16};
  if (promotion != Promotion::none)
    return {build == Build::tall ? 64 : 8, build == Build::wide ? 192 : build == Build::tall ? 128 : 64, 8};
  int const step = b_along_k ? 8 : 32;
  int const widest = build == Build::wide ? 256 : build == Build::tall ? 160 : build == Build::triple ? 104 : 128;
  return {blocks_of(build) > 1 ? 64 : step, widest / step * step, step};
}

/// A warpgroup multiplies `blocks` times 64 rows by `width` columns. The tile is `warpgroups` of those, or with two
/// `teams` each warpgroup has tiles of its own in turn.
///
/// Shared memory has the stages, then each warpgroup's buffers for chunks, the mbarriers, any scales, and any table of
/// groups. The last tile of a block with one team takes its buffers from the stages, so a block with one item needs no
/// others.
struct FittedTile {
  int warpgroups, teams, blocks, width;
  int stages = 0;
  int buffers = 0;         ///< of each warpgroup: 0, 1, 2 or 4
  int buffers_offset = 0;  ///< `lay_out` sets it
  int scale_bytes = 0;     ///< of each stage
  int table_bytes = 0;

  TILEWORK_HOST_DEVICE constexpr int consumers() const { return warpgroups * teams; }
  /// Where a team's warpgroup starts. A box has at most 256 rows, so those with three blocks cannot be stacked.
  TILEWORK_HOST_DEVICE constexpr int first_row(int member) const {
    return blocks < 3 ? member * blocks * chunk_side : 0;
  }
  TILEWORK_HOST_DEVICE constexpr int first_column(int member) const { return blocks < 3 ? 0 : member * width; }
  TILEWORK_HOST_DEVICE constexpr int rows() const { return first_row(warpgroups - 1) + blocks * chunk_side; }
  TILEWORK_HOST_DEVICE constexpr int columns() const { return first_column(warpgroups - 1) + width; }
  TILEWORK_HOST_DEVICE constexpr int stage_bytes() const { return (rows() + columns()) * 2 * fitted_depth; }
  /// Of one warpgroup.
  TILEWORK_HOST_DEVICE constexpr int chunks() const { return blocks * ((width + chunk_side - 1) / chunk_side); }

  constexpr void make_room_for_scales(Promotion promotion) {
    scale_bytes = has_slots(promotion) ? ScaleSlot::bytes(promotion == Promotion::by_rows ? rows() : width) : 0;
  }

  /// The stages also hold the last tile: if a cluster splits K, the chunks of sums that it is sent; then its buffers.
  TILEWORK_HOST_DEVICE constexpr int sums_bytes() const { return 4 * chunk_side * min(width, chunk_side); }
  constexpr void lay_out(int cluster_depth) {
    int const owned = (warpgroups * chunks() + cluster_depth - 1) / cluster_depth;
    int const last_tile = max(owned * (cluster_depth - 1) * sums_bytes(), warpgroups * chunks() * chunk_bytes);
    buffers_offset = max(stages * stage_bytes(), teams > 1 ? 0 : last_tile);
  }
  /// First comes one for each warpgroup's sums, then two for each stage.
  TILEWORK_HOST_DEVICE constexpr int barriers_offset() const {
    return buffers_offset + consumers() * buffers * chunk_bytes;
  }
  TILEWORK_HOST_DEVICE constexpr int scales_offset() const { return barriers_offset() + (1 + stages) * 16; }
  constexpr int table_offset() const { return scales_offset() + stages * scale_bytes; }
  constexpr int shared_bytes() const { return table_offset() + table_bytes; }
  /// The most stages that fit into so many bytes beside so many buffers for each warpgroup.
  constexpr int stages_within(int room, int buffers_each) const {
    int const left = room - 16 - table_bytes - consumers() * buffers_each * chunk_bytes;
    return min(left / (stage_bytes() + 16 + scale_bytes), most_fitted_stages);
  }
};

}  // namespace tilework::detail
