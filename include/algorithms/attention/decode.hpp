// The forward kernel's job for decoding: an item is the few queries of all heads that share a key head, with one piece
// of their keys. A second kernel merges the pieces.
#pragma once

#include "../../atom/overlap.hpp"
#include "../parts/item_queue.hpp"
#include "maps.hpp"
#include "results.hpp"

namespace tilework::detail::attention {

/// The rows of a tile of queries come in strips, each one query of so many heads.
constexpr int decode_strip = 8;
/// A paged cache is loaded so many keys at a time.
constexpr int page_step = 16;

/// How the keys of each sequence are cut into pieces. The lengths are known only on the device.
template <int Keys>
struct KeyPieces {
  AttentionSizes sizes;
  int const* lengths;
  int most;          ///< pieces
  int fewest_tiles;  ///< in a piece

  TILEWORK_DEVICE Sequence sequence(int batch) const {
    int const given = lengths != nullptr ? lengths[batch] : sizes.keys;
    if (checked && (given < 0 || given > sizes.keys)) fail("attention: a cache's length lies outside 0 and `keys`");
    return sizes.sequence(batch, batch, {0, sizes.queries}, {0, max(min(given, sizes.keys), 0)});
  }

  struct Cut {
    int first_key, last_key;  ///< the starts of the first and the last tile
    int step;                 ///< the keys of a piece
    int count;
  };
  TILEWORK_DEVICE Cut cut(Sequence const& s) const {
    QueryTile all{.sequence = s, .queries = s.queries()};
    all.find_keys<Keys>();
    int const tiles = (all.last_key - all.first_key) / Keys + 1;
    int const each = max(ceil_div(tiles, most), fewest_tiles);
    return {all.first_key, all.last_key, each * Keys, ceil_div(tiles, each)};
  }
};

template <class T, class Variant, bool Paged>
struct DecodeJob {
  using Element = typename T::Element;
  static constexpr int strips = T::queries / decode_strip;
  static constexpr int step = Paged ? page_step : T::keys;
  static constexpr int early_tiles = (64 << 10) / T::Keys::bytes;
  template <class Tile, int Rows>
  using Part = decltype(composition(typename Tile::Stage{}, Shape<Int<Rows>, Int<T::features>>{}));
  using QueryPart = Part<typename T::Queries, decode_strip>;
  using KeyPart = Part<typename T::Keys, step>;
  template <LayoutLike Shared>
  using Load =
      decltype(make_tma_copy(SM90_TMA_LOAD{}, tensor_of<T::features, Element>({}, 0, 0, 0, nullptr), Shared{}));
  using KeyLoad = Load<KeyPart>;

  struct Item : QueryTile {
    int first_strip;
    int slot;  ///< among the partial results, or −1 if the sequence has one piece
  };

  Load<QueryPart> q;  ///< with heads and positions exchanged
  KeyLoad k, v;
  AttentionResults<Element> results;
  AttentionResults<float> partial;  ///< with a batch for each piece of a batch
  KeyPieces<T::keys> pieces;
  AttentionCache cache;
  Divisor page_size, key_heads, batches, strips_of_query, query_tiles;
  ScoreRules<Variant> rules;
  Tickets tickets;

  TILEWORK_DEVICE bool find(int ticket, Item& item) const {
    int const of_batch = ticket / query_tiles / key_heads;
    int const piece = of_batch / batches;
    item.sequence = pieces.sequence(of_batch % batches);
    auto const cut = pieces.cut(item.sequence);
    if (piece >= cut.count) return false;
    item.heads = pieces.sizes.group;
    item.head = ticket / query_tiles % key_heads * item.heads;
    item.first_strip = ticket % query_tiles * strips;
    item.first_query = item.first_strip / strips_of_query;
    item.queries =
        min((item.first_strip + strips - 1) / strips_of_query + 1, item.sequence.queries()) - item.first_query;
    item.template find_keys<T::keys>();
    item.first_key = cut.first_key + piece * cut.step;
    item.last_key = min(item.first_key + (cut.step - T::keys), cut.last_key);
    item.template skip_hidden_end<T::keys>(rules);
    item.slot = cut.count == 1 ? -1 : item.sequence.batch * pieces.most + piece;
    return true;
  }

  TILEWORK_DEVICE ScoreRow row_of(Item const& item, int row) const {
    int const strip = item.first_strip + row / decode_strip;
    int const member = strip % strips_of_query * decode_strip + row % decode_strip;
    if (member >= item.heads) return {item.head, item.sequence.queries()};
    return {item.head + member, strip / strips_of_query};
  }

  /// Lengths and pages may be the previous kernel's results. Without them, the memory can start on the first tiles.
  TILEWORK_DEVICE void prepare() const {
    prefetch_tma_descriptor(k);
    prefetch_tma_descriptor(q);
    prefetch_tma_descriptor(v);
    Item item;
    if (Paged || HidesTiles<Variant> || pieces.lengths != nullptr || !find(Tickets::first(), item)) return;
    for (int i = 0; i < early_tiles && item.last_key - i * T::keys >= item.first_key; ++i) {
      Location const at = locate_keys(item, item.last_key - i * T::keys);
      prefetch(k, rows_at(k, at.first[0], at.head, at.page[0]));
      prefetch(v, rows_at(v, at.first[0], at.head, at.page[0]));
    }
  }
  TILEWORK_DEVICE static void prefetch_queries(Item const& /*item*/) {}
  template <TensorLike Tile>
  TILEWORK_DEVICE void load_queries(Item const& item, std::uint64_t& landed, Tile const& to) const {
    TILEWORK_UNROLL
    for (int strip = 0; strip < strips; ++strip) {
      auto const [head, query] = row_of(item, strip * decode_strip);
      copy(q.with(landed), rows_at(q, head, query, item.sequence.batch),
           local_tile(to, product_each(shape(QueryPart{})), make_coord(strip, 0)));
    }
  }

  /// For each load of a tile, its first position and its page or batch. Past the length that is −1, which gives zeros.
  struct Location {
    int head;
    int first[T::keys / step] = {}, page[T::keys / step] = {};
  };
  TILEWORK_DEVICE Location locate_keys(Item const& item, int key) const {
    Location at{.head = item.head / pieces.sizes.group};
    int const batch = item.sequence.batch;
    TILEWORK_UNROLL
    for (int i = 0; i < T::keys / step; ++i, key += step) {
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
    for (int i = 0; i < T::keys / step; ++i) {
      copy(from.with(landed), rows_at(from, at.first[i], at.head, at.page[i]),
           local_tile(to, product_each(shape(KeyPart{})), make_coord(i, 0)));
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
    auto const rows = [&](int row) { return row_of(item, row); };
    // Most warps have no row.
    if (rows(int(mine.thread) / warp_size * 16).position >= item.sequence.queries()) return;
    if (item.slot < 0) return results.store(mine, output, logarithms, item.sequence, item.sequence.batch, rows);
    partial.store(mine, output, logarithms, item.sequence, item.slot, rows, 1);
  }
};

constexpr int merge_threads = 128;

/// A weighted mean of four features, whose weights are `total` × 2^`shift` together.
struct PartialMean {
  float shift = -3.4028234e38F, total = 0;
  float sums[4] = {};

  TILEWORK_DEVICE void add(PartialMean const& other) {
    float const common = fmaxf(shift, other.shift);
    float const mine = fast_exp2(shift - common);
    float const theirs = fast_exp2(other.shift - common);
    shift = common;
    total = total * mine + other.total * theirs;
    TILEWORK_UNROLL
    for (int i = 0; i < 4; ++i) sums[i] = sums[i] * mine + other.sums[i] * theirs;
  }
};

/// A block merges the pieces of one query. The grid goes through queries, then heads, then batches.
template <class Element, int Features, int Keys, class File>
__global__ void __launch_bounds__(merge_threads)
    merge_pieces_kernel(KeyPieces<Keys> const pieces, AttentionResults<float> const partial,
                        AttentionResults<Element> const results) {
  constexpr int lanes = Features / 4;
  constexpr int teams = merge_threads / lanes;
  __shared__ float shared[teams][sizeof(PartialMean) / 4][lanes];
  int const query = int(blockIdx.x % pieces.sizes.queries);
  int const head = int(blockIdx.x / pieces.sizes.queries % pieces.sizes.heads);
  int const batch = int(blockIdx.x / pieces.sizes.queries / pieces.sizes.heads);
  int const lane = int(threadIdx.x % lanes);
  int const team = int(threadIdx.x / lanes);
  release_next_kernel();
  wait_for_previous_kernel();
  int const count = pieces.cut(pieces.sequence(batch)).count;
  if (count == 1) return;

  PartialMean mean;
  constexpr int together = 4;  // so that their loads overlap
  for (int first = team; first < count; first += together * teams) {
    PartialMean loaded[together];
    TILEWORK_UNROLL
    for (int i = 0; i < together; ++i) {
      if (first + i * teams >= count) continue;
      int const slot = batch * pieces.most + first + i * teams;
      float4 const four = reinterpret_cast<float4 const*>(partial.out.at(slot, head, query))[lane];
      loaded[i] = {*partial.log_sum_exp.at(slot, head, query), 1, {four.x, four.y, four.z, four.w}};
    }
    TILEWORK_UNROLL
    for (PartialMean const& each : loaded) mean.add(each);
  }
  shared[team][0][lane] = mean.shift;
  shared[team][1][lane] = mean.total;
  TILEWORK_UNROLL
  for (int i = 0; i < 4; ++i) shared[team][2 + i][lane] = mean.sums[i];
  __syncthreads();
  if (team > 0) return;
  TILEWORK_UNROLL
  for (int other = 1; other < teams; ++other) {
    auto const& its = shared[other];
    mean.add({its[0][lane], its[1][lane], {its[2][lane], its[3][lane], its[4][lane], its[5][lane]}});
  }
  Tensor values = make_tensor<float>(Shape<_4>{});
  TILEWORK_UNROLL
  for (int i = 0; i < 4; ++i) values(i) = mean.total == 0 ? 0 : mean.sums[i] * fast_reciprocal(mean.total);
  copy(AutoVectorizingCopy{}, convert<Element>(values),
       make_tensor(make_gmem_ptr(results.out.at(batch, head, query) + 4 * lane), Shape<_4>{}));
  if (lane == 0 && results.log_sum_exp.data != nullptr)
    *results.log_sum_exp.at(batch, head, query) = (mean.shift + fast_log2(mean.total)) / log2_e;
}

}  // namespace tilework::detail::attention
