// The loads of the Hopper int4 kernel: bulk copies of the weights, and TMA for the tokens.
#pragma once

#include "../../../atom/hopper/bulk_hints.hpp"
#include "../../../atom/prefetch.hpp"
#include "../../parts/sized_ring.hpp"
#include "tiling.hpp"

namespace tilework::detail {

/// A stage has the tokens, as a box for each 64 of K, and from `weights_offset` on the weights.
struct Int4Ring : SizedRing {
  Int4Stage weights;
  int weights_offset;
};

/// The weights of a launch, and how they are read.
struct Int4Source {
  Int4View view;
  Int4Stage stage;
  Fit::Reading reading;

  TILEWORK_DEVICE void prefetch(WorkItem const& item) const {
    for_each_step(
        item, min(reading.prefetched_steps, item.steps), [](int /*bytes*/) {},
        [](char const* from, int /*place*/, int bytes, bool /*are_strips*/) { prefetch_to_l2(from, bytes); });
  }

  /// The consumers read these bytes by plain loads. One proxy fence here, after their release, stands for one in each
  /// of them.
  TILEWORK_DEVICE void produce(Int4Ring const& ring, WorkItem const& item, SizedStage& next) const {
    std::uint64_t* landed = nullptr;
    char* to = nullptr;
    auto const acquire = [&](int bytes) {
      landed = &ring.acquire(next, bytes);
      fence_view_async_shared();
      to = ring.memory() + ring.offset(next) + ring.weights_offset;
      ring.advance(next);
    };
    for_each_step(item, item.steps, acquire, [&](char const* from, int place, int bytes, bool are_strips) {
      if (are_strips && reading.once) return bulk_load_once(from, *landed, to + place, bytes);
      SM90_BULK_COPY_G2S::copy(from, landed, to + place, bytes);
    });
  }

 private:
  /// Calls `begin(bytes)` for each step, and then `visit(from, place in the stage, bytes, are strips)` for each of its
  /// runs. The addresses advance by additions, since every instruction here takes a consumer's turn.
  ///
  /// Strips past the last are not loaded: what the stage has there reaches only results past the edge. If K ends in the
  /// middle of a step, its last weights come twice, and the second time meet zeros.
  template <class Begin, class Visit>
  TILEWORK_DEVICE void for_each_step(WorkItem const& item, int steps, Begin const& begin, Visit const& visit) const {
    static_assert(int4_wgmma_depth == 2);
    Int4Places const& places = view.places;
    int const first = item.row / strip_rows;
    int const strips = min(places.strips - first, stage.strips);
    int const word_bytes = strips * strip_bytes;
    int const record_bytes = strips * stage.record_bytes;
    int64_t const next_words = int64_t(places.strips) * strip_bytes;
    char const* words = view.data + places.strip(first, item.first_k);
    char const* records = view.data + places.record(first, item.first_k);
    int const part = 2 * strip_depth >> stage.groups / 2;       // the K of a record, for 1, 2 or 4 of them
    int in_group = places.group - item.first_k % places.group;  // what is left of its K
    int left = view.header.k - item.first_k;
    TILEWORK_NO_UNROLL
    for (int step = 0; step < steps; ++step, words += 2 * next_words) {
      begin(2 * word_bytes + stage.groups * record_bytes);
      visit(words, stage.words(0), word_bytes, true);
      visit(left > strip_depth ? words + next_words : words, stage.words(1), word_bytes, true);
      TILEWORK_NO_UNROLL
      for (int i = 0; i < stage.groups; ++i) {
        visit(records, stage.records(i), record_bytes, false);
        left -= part;
        in_group -= part;
        if (in_group > 0 || left <= 0) continue;
        in_group = places.group;
        records += int64_t(places.strips) * stage.record_bytes;
      }
    }
  }
};

TILEWORK_DEVICE void produce_tokens(SizedRing const& ring, SizedSource<true> const& tokens, WorkItem const& item,
                                    SizedStage& next) {
  auto const tile = tokens.tile_at(item.column, 0);
  TILEWORK_NO_UNROLL
  for (int step = 0; step < item.steps; ++step, ring.advance(next)) {
    std::uint64_t& landed = ring.acquire(next, int4_wgmma_depth * tile.rows * sized_row_bytes);
    TILEWORK_UNROLL
    for (int i = 0; i < int4_wgmma_depth; ++i) {
      tokens.load<false, false>(tile, item.first_k + (step * int4_wgmma_depth + i) * sized_depth,
                                ring.memory() + ring.offset(next) + i * tokens.bytes(), landed, 0);
    }
  }
}

}  // namespace tilework::detail
