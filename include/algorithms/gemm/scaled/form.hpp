// The fitted kernel's form for scaled fp8.
//
// Swapped, its width follows M in steps of 8. But scales in blocks then cost each thread a load for each of its columns
// in every step, for which shared memory has no time to spare where M is large. So those also have a form that is not.
#pragma once

#include "../../parts/promoting_loop.hpp"
#include "../../parts/tile_feed.hpp"
#include "../fitted/kernel.hpp"
#include "scales.hpp"

namespace tilework::detail {

/// The members are those of `FittedForm`. `InputA` and `InputB` are the caller's.
template <Fp8 InputA, Fp8 InputB, Promotion How, Build Kind>
struct ScaledForm {
  using Input = InputA;
  using A = SizedSource<true, 1>;
  using B = A;
  static constexpr Build build = Kind;
  static constexpr Promotion promotion = How;
  static constexpr bool light = Kind == Build::light, swapped = How != Promotion::by_rows;
  static constexpr Widths widths = widths_of(Kind, true, How);
  static constexpr int blocks = blocks_of(Kind), widest = widths.widest;
  using Loop = PromotingLoop<std::conditional_t<swapped, InputB, InputA>, std::conditional_t<swapped, InputA, InputB>,
                             How, blocks, widths.narrowest, widest, widths.step>;
  using Accumulator = typename Loop::Accumulator;
  using Work = ClusterWorkList;
  static constexpr int consumers = light ? 1 : 2;
  static constexpr int consumer_registers = 232;
  static constexpr int feeders = has_slots(How) ? consumers * warp_size : 0;
  static constexpr int threads =
      light ? warpgroup_size + SizedRing::producers * warp_size + feeders : 3 * warpgroup_size;

  template <class Call>
  TILEWORK_DEVICE static void multiply(Loop& loop, Accumulator& sums, Call const& call, WorkItem const& item,
                                       int width) {
    if constexpr (has_slots(How)) {
      loop.run(sums, item.steps, width);
    } else {
      auto const scale = [&](ScaleSource const& scales, int row) {
        return scales.first(0, item.batch)[row * scales.row_stride];
      };
      loop.run(
          sums, item.steps, width,
          [&](int row) { return row < item.rows_left ? scale(call.scales_of_b, item.row + row) : 0; },
          [&](int column) {
            return column < item.columns_left ? scale(call.scales_of_a, row_of_a(call, item.column + column)) : 0;
          });
    }
  }

  /// Starts the copies of one step's scales: the fine ones of the caller's A, whose `TileFeed` is `rows`, and the
  /// coarse ones of its B.
  template <class Feed>
  TILEWORK_DEVICE static void fetch_scales(CallScales const& call, SizedRing const& ring, FittedTile const& tile,
                                           WorkItem const& item, Feed const& rows, int step, SizedStage stage,
                                           int thread) {
    auto const& [of_a, of_b] = call;
    int const k = item.first_k + step * scale_block;
    auto* const slot = reinterpret_cast<float*>(ring.memory() + tile.scales_offset() + stage.index * tile.scale_bytes);
    rows.fetch_scales(of_a.first(k, item.batch), of_a.row_stride, slot, swapped ? tile.width : tile.rows());
    if (thread < ScaleSlot::coarse) {
      int const offset = thread * (swapped ? scale_block : ScaleSlot::piece_of(tile.width));
      bool const exists =
          swapped ? offset < min(item.rows_left, tile.rows()) : offset < min(item.columns_left, tile.width);
      fetch_word<float>(
          of_b.first(k, item.batch) + of_b.offset(exists ? (swapped ? item.row : item.column) + offset : 0),
          slot + thread, exists);
    }
  }

  TILEWORK_DEVICE static void feed(CallScales const& call, SizedRing const& ring, FittedTile const& tile,
                                   WorkItem const& item, SizedStage& next, int thread) {
    using Feed = TileFeed<feeders, swapped ? widest : consumers * blocks * chunk_side>;
    Feed const rows(thread, swapped ? item.columns_left : item.rows_left,
                    [&](int i) { return (swapped ? item.column : item.row) + i; });
    ring.feed(item.steps, next,
              [&](int step, SizedStage stage) { fetch_scales(call, ring, tile, item, rows, step, stage, thread); });
  }
};

}  // namespace tilework::detail
