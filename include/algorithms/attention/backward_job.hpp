// The items of the backward kernel, and its shared memory.
//
// A block keeps the rows of one side, keys or queries, and the other side's stream past as the columns of its scores.
// Either side has two arrays: K and V, or Q and dO.
#pragma once

#include "../../atom/hopper/bulk_copy.hpp"
#include "../../atom/hopper/wgmma.hpp"
#include "../parts/item_queue.hpp"
#include "../parts/tma_source.hpp"
#include "maps.hpp"
#include "scores.hpp"
#include "tile_grid.hpp"

namespace tilework::detail::attention {

enum class Pass {
  all,         ///< keeps 128 keys for dK and dV, and adds to dQ in global memory, in no fixed order
  keys,        ///< the same without dQ
  split_keys,  ///< keeps 64 keys, with dV in one warpgroup and dK in the other, where one cannot hold both
  queries,     ///< keeps 128 queries for dQ
};

/// A step has so many `Columns`, and the ring so many `Stages`.
template <Pass Kind, int Columns, int Stages>
struct BackwardChoices {
  static constexpr Pass pass = Kind;
  static constexpr int columns = Columns, stages = Stages;
};

/// What the backward pass needs of each query: the base-2 logarithm of its softmax's sum, and rowsum(dO ∘ O). Both are
/// in whole tiles, so that a bulk copy can fetch them.
struct QueryStatistics {
  static constexpr int tile = 128;
  float *exponents, *deltas;
  int tiles;  ///< of each head and outer index

  TILEWORK_DEVICE int64_t index(AttentionSizes const& sizes, Sequence const& s, int head, int query) const {
    int const first = sizes.packed() ? s.query_start / tile + s.batch : 0;
    return int64_t((s.outer * sizes.heads + head) * tiles + first) * tile + query;
  }
};

template <class T, int Features, class Chosen>
struct BackwardTiling {
  using Element = T;
  static constexpr Pass pass = Chosen::pass;
  static constexpr bool keeps_keys = pass != Pass::queries;
  static constexpr int features = Features;
  static constexpr int rows = pass == Pass::split_keys ? 64 : 128, columns = Chosen::columns;
  static constexpr int consumers = 2 * warpgroup_size, warps = consumers / warp_size;
  static constexpr int threads = consumers + warpgroup_size;
  static_assert(!keeps_keys || QueryStatistics::tile % columns == 0);

  using Stacked = Layout<Shape<Int<rows / 64>, _1>>;
  using ScoreMma = decltype(make_tiled_mma(SM90_64xNxK_SS<columns, float, T>{}, Stacked{}));
  using GradientMma = decltype(make_tiled_mma(SM90_64xNxK_RS<Features, float, T>{}, Stacked{}));
  using Kept = TmaTile<T, rows, Features, Follows::row>;
  using Streamed = TmaTile<T, columns, Features, Follows::column>;
  struct Statistic {
    using Element = float;
    using Stage = Layout<Shape<Int<columns>>>;
    static constexpr int bytes = 4 * columns;
  };
  using KeptRing = StageRing<1, 1, Kept, Kept>;
  using Ring = std::conditional_t<keeps_keys, StageRing<Chosen::stages, 1, Streamed, Streamed, Statistic, Statistic>,
                                  StageRing<Chosen::stages, 1, Streamed, Streamed>>;
};

struct BackwardItem {
  Sequence sequence;
  Band band;  ///< of kept rows by streamed columns
  int key_head;
  int head, heads;  ///< of the queries: the first, and how many
  int part;         ///< of the key head's heads
  int first_row;
  int first_column, last_column;  ///< the starts of those two steps
  Span plain;                     ///< the columns that every row sees
};

/// Where a pass puts a gradient. If a key head's heads are shared among items, each has its own batch of `parts`.
template <class Element>
struct GradientTarget {
  HeadArray<Element> whole;
  HeadArray<float> parts;
  float factor;
};

template <class T, class Variant>
struct BackwardJob {
  using Element = typename T::Element;
  SequenceLoad<typename T::Kept::Stage, Element> kept[2];
  SequenceLoad<typename T::Streamed::Stage, Element> streamed[2];
  GradientTarget<Element> targets[2];
  QueryStatistics statistics;
  float* query_sums;  ///< of dQ, for `Pass::all`
  TileGrid<T::rows> grid;
  Divisor parts;
  ScoreRules<Variant> rules;
  Tickets tickets;

  TILEWORK_DEVICE bool find(int ticket, BackwardItem& item) const {
    auto const place = grid[ticket];
    if (place.rows <= 0) return false;
    Sequence const& s = place.sequence;
    Band const band = T::keeps_keys ? s.band.transposed() : s.band;
    int const heads = T::keeps_keys ? int(grid.sizes.group) / parts : 1;
    int const last_row = place.first + place.rows - 1;
    Span const seen = band.seen_by_any(place.first, last_row);
    bool const any = seen.first < seen.end;
    item = {.sequence = s,
            .band = band,
            .key_head = place.head / (T::keeps_keys ? parts : grid.sizes.group),
            .head = place.head * heads,
            .heads = heads,
            .part = place.head % parts,
            .first_row = place.first,
            .first_column = any ? seen.first / T::columns * T::columns : 0,
            .last_column = any ? (seen.end - 1) / T::columns * T::columns : -1,
            .plain = band.seen_by_all(place.first, last_row)};
    // Keys that do not exist must give dQ nothing, whatever their weights come to.
    if (T::pass == Pass::all && place.rows < T::rows) item.plain.end = 0;
    return true;
  }

  /// Calls `step(head, column)` for each step that the variant does not hide. All blocks start at the last column, so
  /// that they find one another's loads in L2.
  template <std::invocable<int, int> Step>
  TILEWORK_DEVICE void for_each_step(BackwardItem const& item, Step const& step) const {
    int const first_column = item.first_column;
    int head = item.head;
    TILEWORK_NO_UNROLL
    for (int column = item.last_column; column >= first_column;) {
      bool const hidden = T::keeps_keys ? rules.hides(item.sequence, head, column, T::columns, item.first_row, T::rows)
                                        : rules.hides(item.sequence, head, item.first_row, T::rows, column, T::columns);
      if (!hidden) step(head, column);
      if (!T::keeps_keys || ++head == item.head + item.heads) head = item.head, column -= T::columns;
    }
  }

  /// The coordinates of a tile of one side.
  template <bool OfKeys, class Load>
  TILEWORK_DEVICE static auto tile_of(Load const& load, BackwardItem const& item, int head, int first) {
    Sequence const& s = item.sequence;
    return OfKeys ? load.tile(s.key_start, s.keys(), first, item.key_head, s.outer)
                  : load.tile(s.query_start, s.queries(), first, head, s.outer);
  }

  /// The producer's whole work.
  template <class Storage>
  TILEWORK_DEVICE void produce(Storage& shared) const {
    typename ItemQueue<BackwardItem>::Writer items(shared.items);
    StageWriter kept_ring(typename T::KeptRing(shared.kept, shared.kept_pipeline));
    StageWriter ring(typename T::Ring(shared.streamed, shared.pipeline));
    for (int ticket = Tickets::first(); ticket < tickets.count; ticket = tickets.after(ticket)) {
      BackwardItem item;
      if (!find(ticket, item)) continue;
      items.push(item);
      auto const kept_tile = [&] { return tile_of<T::keeps_keys>(kept[0], item, item.head, item.first_row); };
      prefetch(kept[0].tma(), kept_tile());
      prefetch(kept[1].tma(), kept_tile());
      // Their one stage is free only once the item before has ended, and so after the ring's first.
      bool loaded = false;
      auto const load_kept = [&] {
        kept_ring.fill([&](std::uint64_t& landed, auto const& first, auto const& second) {
          copy(kept[0].tma().with(landed), kept_tile(), first);
          copy(kept[1].tma().with(landed), kept_tile(), second);
        });
        loaded = true;
      };
      for_each_step(item, [&](int head, int column) {
        ring.fill([&](std::uint64_t& landed, auto const& first, auto const& second, auto const&... numbers) {
          Tensor tile = tile_of<!T::keeps_keys>(streamed[0], item, head, column);
          copy(streamed[0].tma().with(landed), tile, first);
          copy(streamed[1].tma().with(landed), tile, second);
          if constexpr (T::keeps_keys)
            load_statistics(statistics.index(grid.sizes, item.sequence, head, column), landed, numbers...);
        });
        if (!loaded) load_kept();
      });
      if (!loaded) load_kept();
    }
    items.close();
  }

 private:
  template <TensorLike Tile>
  TILEWORK_DEVICE void load_statistics(int64_t first, std::uint64_t& landed, Tile const& exponents,
                                       Tile const& deltas) const {
    auto const load = SM90_BULK_COPY_G2S::with(landed);
    copy(load, make_tensor(make_gmem_ptr(statistics.exponents + first), exponents.layout()), exponents);
    copy(load, make_tensor(make_gmem_ptr(statistics.deltas + first), deltas.layout()), deltas);
  }
};

}  // namespace tilework::detail::attention
