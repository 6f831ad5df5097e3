// The results of the pieces into which decoding cuts the keys, and the kernel that merges them.
#pragma once

#include <bit>

#include "../../atom/overlap.hpp"
#include "results.hpp"

namespace tilework::detail::attention {

/// The 64 rows of a tile of queries go through some heads of a group, and then on to the next query.
struct QueryRows {
  Divisor heads;  ///< in a tile: a power of two
  int queries;
  Divisor head_tiles, tiles;  ///< of one key head
  int used;                   ///< the rows from here on are empty in every tile

  explicit QueryRows(AttentionSizes const& sizes)
      : heads(int(std::bit_ceil(unsigned(min(sizes.group, 64))))),
        queries(64 / int(heads)),
        head_tiles(ceil_div(int(sizes.group), int(heads))),
        tiles(head_tiles * ceil_div(sizes.queries, queries)),
        used(heads * min(sizes.queries, queries)) {}
};

struct Pieces {
  /// A block's last item. With more than one of `parts`, the same member of each following crew has another piece.
  struct Cut {
    int parts, batch, head, heads, first_query;
  };

  Cut* cuts;                        ///< for each block, or null if nothing is cut
  AttentionResults<float> results;  ///< with slots for batches, and rows for heads

  /// A block has a slot for the piece that starts some keys, and one for the piece that continues some.
  TILEWORK_HOST_DEVICE static int slot(int block, bool starts) { return 2 * block + int(starts); }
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

template <class Element>
struct MergeJob {
  Pieces pieces;
  AttentionResults<Element> results;
  QueryRows rows;
  int queries;
  int members;      ///< of a crew
  Divisor sharers;  ///< the teams that share the pieces of one row; a team has a lane for every four features
};

/// The grid goes through the first kernel's blocks, and then through the rows of their cuts.
template <class Element, int Features, class File>
__global__ void __launch_bounds__(merge_threads) merge_pieces_kernel(MergeJob<Element> const job) {
  constexpr int lanes = Features / 4;
  constexpr int teams = merge_threads / lanes;
  __shared__ float shared[teams][sizeof(PartialMean) / 4][lanes];
  int const lane = int(threadIdx.x % lanes);
  int const team = int(threadIdx.x / lanes);
  int const sharer = team % job.sharers;
  int const row = (int(blockIdx.y) * teams + team) / job.sharers;
  release_next_kernel();
  wait_for_previous_kernel();
  Pieces::Cut const cut = job.pieces.cuts[blockIdx.x];
  if (cut.parts <= 1) return;
  int const head = cut.head + row % job.rows.heads;
  int const query = cut.first_query + row / job.rows.heads;
  bool const exists = row < job.rows.used && head < cut.head + cut.heads && query < job.queries;

  PartialMean mean;
  constexpr int together = 4;  // so that their loads overlap
  for (int first = sharer; exists && first < cut.parts; first += together * job.sharers) {
    PartialMean loaded[together];
    TILEWORK_UNROLL
    for (int i = 0; i < together; ++i) {
      int const part = first + i * job.sharers;
      if (part >= cut.parts) continue;
      int const slot = Pieces::slot(int(blockIdx.x) + part * job.members, part == 0);
      float4 const four = reinterpret_cast<float4 const*>(job.pieces.results.out.at(slot, row, 0))[lane];
      loaded[i] = {*job.pieces.results.log_sum_exp.at(slot, row, 0), 1, {four.x, four.y, four.z, four.w}};
    }
    TILEWORK_UNROLL
    for (PartialMean const& each : loaded) mean.add(each);
  }
  shared[team][0][lane] = mean.shift;
  shared[team][1][lane] = mean.total;
  TILEWORK_UNROLL
  for (int i = 0; i < 4; ++i) shared[team][2 + i][lane] = mean.sums[i];
  __syncthreads();
  if (sharer > 0 || !exists) return;
  for (int other = 1; other < job.sharers; ++other) {
    auto const& its = shared[team + other];
    mean.add({its[0][lane], its[1][lane], {its[2][lane], its[3][lane], its[4][lane], its[5][lane]}});
  }
  Tensor values = make_tensor<float>(Shape<_4>{});
  TILEWORK_UNROLL
  for (int i = 0; i < 4; ++i) values(i) = mean.total == 0 ? 0 : mean.sums[i] * fast_reciprocal(mean.total);
  copy(AutoVectorizingCopy{}, convert<Element>(values),
       make_tensor(make_gmem_ptr(job.results.out.at(cut.batch, head, query) + 4 * lane), Shape<_4>{}));
  if (lane == 0 && job.results.log_sum_exp.data != nullptr)
    *job.results.log_sum_exp.at(cut.batch, head, query) = (mean.shift + fast_log2(mean.total)) / log2_e;
}

}  // namespace tilework::detail::attention
