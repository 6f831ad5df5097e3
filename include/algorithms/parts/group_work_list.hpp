// A work list for columns that come in groups, whose sizes only the device knows.
#pragma once

#include "../../atom/overlap.hpp"
#include "sized_ring.hpp"

namespace tilework::detail {

/// Each group has all the rows, and is an item's `batch`. Its columns are cut into the fewest tiles, which are about
/// equally wide and start at multiples of 8 from its first. The blocks take the tiles in turn.
class GroupWorkList {
 public:
  /// Where a group starts. One more entry follows the last.
  struct Start {
    int column, tile;
  };
  static constexpr int table_bytes(int groups) { return (groups + 1) * int(sizeof(Start)); }

  /// The space's `batches` are the groups, and its `columns` the most that they have together. `sizes` has the columns
  /// of each, or if it is `cumulative` their ends. The table is `table_offset` bytes into dynamic shared memory.
  GroupWorkList(TileSpace const& space, int const* sizes, bool cumulative, int resident_blocks, int table_offset)
      : space_(space),
        sizes_(sizes),
        cumulative_(cumulative),
        rows_(ceil_div(space.rows, space.tile_rows)),
        width_(space.tile_columns),
        steps_(ceil_div(space.depth, space.tile_depth)),
        workers_(at_most(most_items(space), resident_blocks)),
        table_offset_(table_offset) {}

  /// Of all blocks together, however the columns are grouped. It must be less than 2^30.
  static int64_t most_items(TileSpace const& space) {
    return (int64_t(space.columns / space.tile_columns) + min(space.batches, space.columns)) *
           ceil_div(space.rows, space.tile_rows);
  }

  dim3 grid() const { return {unsigned(workers_)}; }
  TILEWORK_HOST_DEVICE static constexpr ClusterShape cluster() { return {}; }
  TILEWORK_HOST_DEVICE static constexpr ClusterShape member(dim3 /*block*/) { return {0, 0, 0}; }

  /// By all threads of a block, before `has` and `item`. Returns whether the block has any item. Where bad sizes are
  /// not reported, a negative one counts as 0, and columns past the last are left out.
  TILEWORK_DEVICE bool read_groups() const {
    wait_for_previous_kernel();
    TILEWORK_NO_UNROLL
    for (int group = int(threadIdx.x); group < space_.batches; group += int(blockDim.x)) {
      int64_t const size = int64_t(sizes_[group]) - (cumulative_ && group > 0 ? sizes_[group - 1] : 0);
      if (checked && size < 0) fail("grouped gemm: a group has a negative number of rows");
      table()[group].column = size < 0 ? 0 : at_most(size, INT32_MAX);
    }
    __syncthreads();
    if (threadIdx.x < warp_size) add_up(int(threadIdx.x));
    __syncthreads();
    return has(0);
  }

  TILEWORK_DEVICE bool has(int turn) const { return number(turn) < table()[space_.batches].tile * rows_; }

  /// The item's `columns_left` are its own.
  TILEWORK_DEVICE WorkItem item(int turn) const {
    int const tile = number(turn) / rows_;
    int group = 0;
    TILEWORK_NO_UNROLL
    for (int left = space_.batches; left > 1; left -= left / 2) {
      if (table()[group + left / 2].tile <= tile) group += left / 2;
    }
    Start const start = table()[group];
    Start const end = table()[group + 1];
    int const tiles = end.tile - start.tile;
    auto const [across, down] = grouped_tile(number(turn) - start.tile * rows_, tiles, rows_, 8U);
    int const width = int((unsigned(end.column - start.column - 1) / unsigned(tiles) + 8) & ~7U);
    WorkItem item = item_at(space_, {.steps = steps_}, down, 0, group, 0);
    item.column = start.column + across * width;
    item.columns_left = min(end.column - item.column, width);
    return item;
  }

 private:
  TILEWORK_HOST_DEVICE static int at_most(int64_t value, int most) { return value < most ? int(value) : most; }
  TILEWORK_DEVICE Start* table() const { return reinterpret_cast<Start*>(sized_shared_memory() + table_offset_); }
  TILEWORK_DEVICE int number(int turn) const { return int(blockIdx.x) + turn * workers_; }

  /// The sum of the values of the lanes before this one.
  TILEWORK_DEVICE static int64_t sum_before(int64_t value, int lane) {
    int64_t sum = value;
    TILEWORK_UNROLL
    for (int distance = 1; distance < warp_size; distance *= 2) {
      int64_t const other = __shfl_up_sync(~0U, sum, distance);
      if (lane >= distance) sum += other;
    }
    return sum - value;
  }

  /// Turns the sizes in the table into starts. Each lane of a warp takes some adjacent groups.
  TILEWORK_DEVICE void add_up(int lane) const {
    int const each = ceil_div(space_.batches, warp_size);
    int const first = min(lane * each, space_.batches);
    int const end = min(first + each, space_.batches);
    int64_t own = 0;
    TILEWORK_NO_UNROLL
    for (int group = first; group < end; ++group) own += table()[group].column;
    int64_t const before = sum_before(own, lane);
    if (checked && before + own > space_.columns) fail("grouped gemm: the groups have more rows than M");

    Start next{at_most(before, space_.columns), 0};
    TILEWORK_NO_UNROLL
    for (int group = first; group < end; ++group) {
      int const size = min(table()[group].column, space_.columns - next.column);
      table()[group] = next;
      next = {next.column + size, next.tile + (size == 0 ? 0 : (size - 1) / width_ + 1)};
    }
    int const tiles_before = int(sum_before(next.tile, lane));
    TILEWORK_NO_UNROLL
    for (int group = first; group < end; ++group) table()[group].tile += tiles_before;
    if (lane == warp_size - 1) table()[space_.batches] = {next.column, next.tile + tiles_before};
  }

  TileSpace space_;
  int const* sizes_;
  bool cumulative_;
  Divisor rows_;  // of tiles
  Divisor width_;
  int steps_, workers_;
  int table_offset_;
};

}  // namespace tilework::detail
