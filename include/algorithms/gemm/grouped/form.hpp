// The fitted kernel's form for a grouped product. It is always swapped, so a group's rows are the kernel's columns, and
// each item gets the narrowest wgmma that covers its own.
#pragma once

#include "../../parts/group_work_list.hpp"
#include "../../parts/tile_feed.hpp"
#include "../fitted/kernel.hpp"
#include "groups.hpp"

namespace tilework::detail {

/// A source whose tiles differ in height. It loads the least of a few boxes that covers an item, or nothing if the
/// feeders gather the rows. What a box has of the next group reaches only results that are not stored.
template <int ElementBytes>
struct GroupSource : SizedSource<true, ElementBytes> {
  static constexpr int most_boxes = 8;
  TmaDescriptor boxes[most_boxes];
  Divisor grain;  ///< by which their heights grow, up to the stage's
  bool loads;

  TILEWORK_DEVICE typename SizedSource<true, ElementBytes>::Tile tile_for(WorkItem const& item, int row) const {
    int const box = (item.columns_left - 1) / grain;
    return {&boxes[box], row, loads ? min((box + 1) * grain, this->rows) : 0, 0};
  }
};

/// `Dense` is a `FittedForm` or a `ScaledForm`.
template <class Dense>
struct GroupedForm : Dense {
  using Input = typename Dense::Input;
  using B = GroupSource<sizeof(Input)>;
  using Work = GroupWorkList;
  static constexpr int consumer_registers = 232;
  static constexpr int feeders = 2 * warp_size;

  template <class Call>
  TILEWORK_DEVICE static void feed(Call const& call, SizedRing const& ring, FittedTile const& tile,
                                   WorkItem const& item, SizedStage& next, int thread) {
    if (item.steps == 0) return;
    TileFeed<feeders, Dense::widest> const rows(thread, item.columns_left,
                                                [&](int i) { return row_of_a(call, item.column + i); });
    ring.feed(item.steps, next, [&](int step, SizedStage stage) {
      if constexpr (has_slots(Dense::promotion)) Dense::fetch_scales(call, ring, tile, item, rows, step, stage, thread);
      if (!gathers(call)) return;
      auto const& matrix = call.product.b;
      constexpr int bytes = sizeof(Input);
      int const k = step * B::depth;
      rows.fetch_rows(reinterpret_cast<char const*>(matrix.data + k), unsigned(matrix.leading) * bytes,
                      min(item.depth - k, B::depth) * bytes,
                      ring.memory() + ring.offset(stage) + tile.rows() * sized_row_bytes);
    });
  }
};

}  // namespace tilework::detail
