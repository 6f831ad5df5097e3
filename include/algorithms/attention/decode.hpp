// The forward kernel's job for decoding: an item is the few queries of all heads that share a key head, with one piece
// of their keys. A second kernel merges the pieces.
#pragma once

#include <bit>

#include "../parts/item_queue.hpp"
#include "maps.hpp"
#include "pieces.hpp"

namespace tilework::detail::attention {

/// The 64 rows of a tile of queries go through some heads of a group, and then on to the next query.
struct QueryRows {
  Divisor heads;  ///< in a tile: a power of two
  int queries;
  Divisor head_tiles, tiles;  ///< of one key head

  explicit QueryRows(AttentionSizes const& sizes)
      : heads(int(std::bit_ceil(unsigned(min(sizes.group, 64))))),
        queries(64 / int(heads)),
        head_tiles(ceil_div(int(sizes.group), int(heads))),
        tiles(head_tiles * ceil_div(sizes.queries, queries)) {}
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
  AttentionResults<float> partial;  ///< with a batch for each piece of a batch
  KeyPieces<T::keys> pieces;
  AttentionCache cache;
  QueryRows rows;
  Divisor page_size, key_heads, batches;
  ScoreRules<Variant> rules;
  Tickets tickets;

  TILEWORK_DEVICE bool find(int ticket, Item& item) const {
    int const of_batch = ticket / rows.tiles / key_heads;
    int const piece = of_batch / batches;
    item.sequence = pieces.sequence(of_batch % batches);
    auto const cut = pieces.cut(item.sequence);
    if (piece >= cut.count) return false;
    int const tile = ticket % rows.tiles;
    int const member = tile % rows.head_tiles * rows.heads;
    item.head = ticket / rows.tiles % key_heads * pieces.sizes.group + member;
    item.heads = min(pieces.sizes.group - member, rows.heads);
    item.first_query = tile / rows.head_tiles * rows.queries;
    item.queries = min(item.sequence.queries() - item.first_query, rows.queries);
    item.template find_keys<T::keys>();
    item.first_key = cut.first_key + piece * cut.step;
    item.last_key = min(item.first_key + (cut.step - T::keys), cut.last_key);
    item.template skip_hidden_end<T::keys>(rules);
    item.slot = cut.count == 1 ? -1 : item.sequence.batch * pieces.most + piece;
    return true;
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
      if (Item item; pieces.lengths == nullptr && find(Tickets::first(), item)) prefetch_keys(item);
    }
  }
  TILEWORK_DEVICE void prefetch_keys(Item const& item) const {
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
    Location at{.head = item.head / pieces.sizes.group, .skipped = loader * loads};
    key += at.skipped * step;
    int const batch = item.sequence.batch;
    TILEWORK_UNROLL
    for (int i = 0; i < loads; ++i, key += step) {
      bool const exists = key < item.sequence.keys();
      at.first[i] = Paged ? key % page_size : key;
      at.page[i] = !exists ? -1 : Paged ? cache.page_table[batch * cache.table_stride + key / page_size] : batch;
      if (Paged && checked && exists && (at.page[i] < 0 || at.page[i] >= cache.pages))
        fail("attention: the page table names a page that the cache does not have");
    }
    return at;
  }
  template <TensorLike Tile>
  TILEWORK_DEVICE static void load_keys(KeyLoad const& from, Location const& at, std::uint64_t& landed,
                                        Tile const& to) {
    TILEWORK_UNROLL
    for (int i = 0; i < loads; ++i) {
      copy(from.with(landed), rows_at(from, at.first[i], at.head, at.page[i]),
           local_tile(to, product_each(shape(KeyPart{})), make_coord(at.skipped + i, 0)));
    }
  }

  /// What a cache holds past its length may be NaN, which even a weight of 0 would pass on.
  template <TensorLike Tile>
  TILEWORK_DEVICE void trim_values(Tile const& tile, int keys) const {
    if (keys >= T::keys || (pieces.lengths == nullptr && !Paged)) return;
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
    partial.store(mine, output, logarithms, item.sequence, item.slot, own, 1);
  }
};

}  // namespace tilework::detail::attention
