// The forward kernel's job for decoding: an item is the few queries of all heads that share a key head, with one piece
// of their keys. A second kernel merges the pieces.
//
// Blocks work in crews, whose members take neighbouring key heads through the same keys, because the memory is faster
// when they do. Each crew has a `Stretch` of all tiles of keys.
#pragma once

#include "../parts/stretch.hpp"
#include "maps.hpp"
#include "pieces.hpp"

namespace tilework::detail::attention {

/// The tiles of keys that any query of a sequence sees.
template <int Keys>
struct KeyTiles {
  int first_key, count;

  TILEWORK_HOST_DEVICE explicit KeyTiles(Sequence const& s) {
    QueryTile all{.sequence = s, .queries = s.queries()};
    all.find_keys<Keys>();
    first_key = all.first_key;
    count = (all.last_key - all.first_key) / Keys + 1;
  }
};

struct Crews {
  Divisor members;
  int count;
  int units;        ///< of a batch; each has an item for every member
  int tiles;        ///< of the longest sequence that there may be
  int64_t stretch;  ///< in tiles, if all sequences have that length
};

/// A paged cache is loaded so many keys at a time.
constexpr int page_step = 16;

template <class T, class Variant, bool Paged>
struct DecodeJob {
  using Element = typename T::Element;
  static constexpr int step = Paged ? page_step : T::keys;
  /// One thread starts too few loads of pages to keep the memory busy.
  static constexpr int loaders = Paged ? 4 : 1;
  static constexpr int loads = T::keys / step / loaders;
  static constexpr int early_tiles = (64 << 10) / T::Keys::bytes;
  using KeyPart = decltype(composition(typename T::Keys::Stage{}, Shape<Int<step>, Int<T::features>>{}));
  template <LayoutLike Shared>
  using Load =
      decltype(make_tma_copy(SM90_TMA_LOAD{}, tensor_of<T::features, Element>({}, 0, 0, 0, nullptr), Shared{}));
  using KeyLoad = Load<KeyPart>;

  struct Item : QueryTile {
    int slot;  ///< among the partial results, or −1 if the sequence has one piece
  };

  Load<typename T::Queries::Stage> q;  ///< of (head, feature, query, batch), with a box of `rows`
  KeyLoad k, v;
  AttentionResults<Element> results;
  Pieces pieces;
  AttentionSizes sizes;
  AttentionCache cache;
  QueryRows rows;
  Crews crews;
  Divisor page_size;
  TMA::CacheHintSm90 hint;
  ScoreRules<Variant> rules;

  TILEWORK_DEVICE Sequence sequence(int batch) const {
    int const given = cache.lengths != nullptr ? cache.lengths[batch] : sizes.keys;
    if (checked && (given < 0 || given > sizes.keys))
      fail_in_batch("attention: batch %d has the length %d, outside 0 and the %d of `keys`", batch, given, sizes.keys);
    return sizes.sequence(batch, batch, {0, sizes.queries}, {0, max(min(given, sizes.keys), 0)});
  }

  TILEWORK_DEVICE Stretch even_stretch() const {
    return {int(blockIdx.x) / crews.members, crews.stretch, sizes.batches, crews.units, crews.tiles};
  }
  TILEWORK_DEVICE Stretch begin() const {
    if (cache.lengths == nullptr) return even_stretch();
    return {int(blockIdx.x) / crews.members, crews.count, sizes.batches, crews.units,
            [this](int batch) { return KeyTiles<T::keys>(sequence(batch)).count; }};
  }

  /// Returns the piece's `parts`.
  TILEWORK_DEVICE int take(Stretch& stretch, Item& item) const {
    item.sequence = sequence(stretch.batch());
    KeyTiles<T::keys> const tiles(item.sequence);
    Stretch::Piece const piece = stretch.take(tiles.count);
    int const of_batch = piece.unit * crews.members + int(blockIdx.x) % crews.members;
    int const tile = of_batch % rows.tiles;
    int const member = tile % rows.head_tiles * rows.heads;
    item.head = of_batch / rows.tiles * sizes.group + member;
    item.heads = min(sizes.group - member, rows.heads);
    item.first_query = tile / rows.head_tiles * rows.queries;
    item.queries = min(item.sequence.queries() - item.first_query, rows.queries);
    item.template find_keys<T::keys>();
    item.first_key = tiles.first_key + piece.first_step * T::keys;
    item.last_key = item.first_key + (piece.steps - 1) * T::keys;
    item.template skip_hidden_end<T::keys>(rules);
    item.slot = piece.parts == 1 ? -1 : Pieces::slot(int(blockIdx.x), piece.parts > 1);
    return piece.parts;
  }
  TILEWORK_DEVICE bool find(Stretch& stretch, Item& item) const {
    bool const exists = !stretch.done();
    int const parts = exists ? take(stretch, item) : 0;
    // A block that has no item at all must say so too.
    if (pieces.cuts != nullptr && stretch.done() && (exists || item.queries == 0))
      pieces.cuts[blockIdx.x] = {parts, item.sequence.batch, item.head, item.heads, item.first_query};
    return exists;
  }

  TILEWORK_DEVICE ScoreRow row_of(Item const& item, int row) const {
    if (row % rows.heads >= item.heads) return {item.head, item.sequence.queries()};
    return {item.head + row % rows.heads, item.first_query + row / rows.heads};
  }

  /// Lengths and pages may be the previous kernel's results. Without them, the memory can start on the first tiles.
  TILEWORK_DEVICE void prepare() const {
    prefetch_tma_descriptor(k);
    prefetch_tma_descriptor(q);
    prefetch_tma_descriptor(v);
    if constexpr (!Paged && !HidesTiles<Variant>) {
      if (cache.lengths == nullptr) prefetch_keys(even_stretch());
    }
  }
  TILEWORK_DEVICE void prefetch_keys(Stretch stretch) const {
    Item item;
    take(stretch, item);
    for (int i = 0; i < early_tiles && item.last_key - i * T::keys >= item.first_key; ++i) {
      Location const at = locate_keys(item, item.last_key - i * T::keys, 0);
      prefetch(k, rows_at(k, at.first[0], at.head, at.page[0]));
      prefetch(v, rows_at(v, at.first[0], at.head, at.page[0]));
    }
  }
  TILEWORK_DEVICE static void prefetch_queries(Item const& /*item*/) {}
  template <TensorLike Tile>
  TILEWORK_DEVICE void load_queries(Item const& item, std::uint64_t& landed, Tile const& to) const {
    copy(q.with(landed), rows_at(q, item.head, item.first_query, item.sequence.batch), to);
  }

  /// For each load of a tile, its first position and its page or batch. Past the length that is −1, which gives zeros.
  struct Location {
    int head;
    int skipped;  ///< the loads of other warps before these
    int first[loads] = {}, page[loads] = {};
  };
  TILEWORK_DEVICE Location locate_keys(Item const& item, int key, int loader) const {
    Location at{.head = item.head / sizes.group, .skipped = loader * loads};
    key += at.skipped * step;
    int const batch = item.sequence.batch;
    TILEWORK_UNROLL
    for (int i = 0; i < loads; ++i, key += step) {
      bool const exists = key < item.sequence.keys();
      at.first[i] = Paged ? key % page_size : key;
      at.page[i] = !exists ? -1 : Paged ? cache.page_table[batch * cache.table_stride + key / page_size] : batch;
      if (Paged && checked && exists && (at.page[i] < 0 || at.page[i] >= cache.pages))
        fail_in_batch("attention: the table of batch %d names the page %d, but `pages` is %d", batch, at.page[i],
                      cache.pages);
    }
    return at;
  }
  template <TensorLike Tile>
  TILEWORK_DEVICE void load_keys(KeyLoad const& from, Location const& at, std::uint64_t& landed, Tile const& to) const {
    TILEWORK_UNROLL
    for (int i = 0; i < loads; ++i) {
      copy(from.with(landed, hint), rows_at(from, at.first[i], at.head, at.page[i]),
           local_tile(to, product_each(shape(KeyPart{})), make_coord(at.skipped + i, 0)));
    }
  }

  /// What a cache holds past its length may be NaN, which even a weight of 0 would pass on.
  template <TensorLike Tile>
  TILEWORK_DEVICE void trim_values(Tile const& tile, int keys) const {
    if (keys >= T::keys || (cache.lengths == nullptr && !Paged)) return;
    constexpr int vectors = T::features / 8;
    int const thread = int(T::Team::index());
    for (int row = keys + thread / vectors; row < round_up(keys, step); row += T::Team::size / vectors)
      *reinterpret_cast<uint4*>(&tile(row, thread % vectors * 8)) = {};
    fence_view_async_shared();
    T::Team::synchronize();
  }

  template <class Mine, TensorLike Output, TensorLike ByRow>
  TILEWORK_DEVICE void store(Item const& item, Mine const& mine, Output const& output, ByRow const& logarithms) const {
    auto const own = [&](int row) { return row_of(item, row); };
    // Most warps have no row.
    if (own(int(mine.thread) / warp_size * 16).position >= item.sequence.queries()) return;
    if (item.slot < 0) return results.store(mine, output, logarithms, item.sequence, item.sequence.batch, own);
    auto const in_slot = [&](int row) {
      return ScoreRow{row, own(row).position < item.sequence.queries() ? 0 : item.sequence.queries()};
    };
    pieces.results.store(mine, output, logarithms, item.sequence, item.slot, in_slot, 1);
  }
};

}  // namespace tilework::detail::attention
