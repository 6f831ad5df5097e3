// The pieces into which decoding cuts the keys, and the kernel that merges their results.
#pragma once

#include "../../atom/overlap.hpp"
#include "results.hpp"

namespace tilework::detail::attention {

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

constexpr int merge_threads = 128;

/// A weighted mean of four features, whose weights are `total` × 2^`shift` together.
struct PartialMean {
  float shift = lowest_float, total = 0;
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
