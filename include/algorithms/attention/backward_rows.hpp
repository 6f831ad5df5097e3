// The small kernels before and after the backward kernel.
#pragma once

#include "../../atom/overlap.hpp"
#include "../parts/bodies.hpp"
#include "../reduce_across.hpp"
#include "../store_rows.hpp"
#include "backward_job.hpp"
#include "query_sums.hpp"

namespace tilework::detail::attention {

constexpr int row_threads = 256;

template <class Element>
struct Preparation {
  HeadArray<Element const> out, gradient;
  HeadArray<float const> log_sum_exp, log_sum_exp_gradient;
  QueryStatistics statistics;
  float* query_sums;  ///< to clear, or null
  int* counters;      ///< the two passes' tickets
  TileGrid<QueryStatistics::tile> grid;
};

/// Eight values as floats.
template <class Element>
TILEWORK_DEVICE auto load_eight(Element const* from) {
  Tensor values = make_tensor<Element>(Shape<_8>{});
  copy(AutoVectorizingCopy{}, make_tensor(make_gmem_ptr(from), Shape<_8>{}), values);
  return convert<float>(values);
}

/// A block has a tile of queries. One that does not exist or saw no key gets the exponent +∞, and so no weights.
template <class Element, int Features, class File>
__global__ void __launch_bounds__(row_threads) prepare_backward_kernel(Preparation<Element> const p) {
  constexpr int tile = QueryStatistics::tile;
  constexpr int lanes = Features / 8;
  constexpr int together = row_threads / lanes;
  wait_for_previous_kernel();
  release_next_kernel();
  if (blockIdx.x == 0 && threadIdx.x < 2) p.counters[threadIdx.x] = 0;
  if (p.grid.tiles == 0) return;
  auto const [s, head, first, rows] = p.grid[int(blockIdx.x)];
  if (rows <= 0) return;
  int64_t const index = p.statistics.index(p.grid.sizes, s, head, first);
  int const position = s.query_start + first;

  __shared__ float deltas[tile];
  int const lane = int(threadIdx.x % lanes);
  float products[tile / together];
  TILEWORK_UNROLL
  for (int i = 0; i < tile / together; ++i) {
    int const row = position + min(i * together + int(threadIdx.x / lanes), rows - 1);
    Tensor out = load_eight(p.out.at(s.outer, head, row) + 8 * lane);
    Tensor gradient = load_eight(p.gradient.at(s.outer, head, row) + 8 * lane);
    products[i] = 0;
    TILEWORK_UNROLL
    for (int j = 0; j < 8; ++j) products[i] = fmaf(out(j), gradient(j), products[i]);
  }
  TILEWORK_UNROLL
  for (int i = 0; i < tile / together; ++i) {
    float const sum = reduce_across_warp<lanes>(products[i]);
    if (lane == 0) deltas[i * together + threadIdx.x / lanes] = sum;
  }
  __syncthreads();
  if (int const row = int(threadIdx.x); row < tile) {
    float const logarithm = row < rows ? *p.log_sum_exp.at(s.outer, head, position + row) : -infinity;
    bool const weighs = logarithm != -infinity;
    // The weights are computed again from the logarithm, whose last bit here is worth an eighth of them.
    if (checked && weighs && fabsf(logarithm) > 0x1p20F && deltas[row] != 0) {
      fail_in_batch(
          "attention: in batch %d and head %d, the scores of query %d are all so far from 0 that its gradients would "
          "be wrong; hide keys with -infinity",
          s.batch, head, first + row);
    }
    bool const has_own = weighs && p.log_sum_exp_gradient.data != nullptr;
    p.statistics.exponents[index + row] = weighs ? logarithm * log2_e : infinity;
    p.statistics.deltas[index + row] =
        (weighs ? deltas[row] : 0) - (has_own ? *p.log_sum_exp_gradient.at(s.outer, head, position + row) : 0);
  }
  if (p.query_sums == nullptr) return;
  auto* const sums = reinterpret_cast<float4*>(p.query_sums + index * Features);
  TILEWORK_UNROLL
  for (int i = 0; i < tile * Features / 4; i += row_threads) sums[i + threadIdx.x] = {};
}

/// Rounds the sums of dQ. A block has the queries of one step, and its threads the values that they had there.
template <class Element, int Features, class File>
__global__ void __launch_bounds__(row_threads)
    finish_queries_kernel(TileGrid<QueryStatistics::tile> const grid, QueryStatistics const statistics,
                          float const* sums, HeadArray<Element> const to, float scale) {
  using Halves = QueryHalves<Element, Features>;
  wait_for_previous_kernel();
  release_next_kernel();
  auto const place = grid[int(blockIdx.x)];
  int const skipped = int(blockIdx.y) * Halves::queries;
  if (place.rows <= skipped) return;
  Sequence const& s = place.sequence;
  sums += statistics.index(grid.sizes, s, place.head, place.first + skipped) * Features;
  Tensor of_warp = make_tensor(make_gmem_ptr(sums + threadIdx.x / warp_size * cosize_v<typename Halves::OfWarp>),
                               typename Halves::OfWarp{});
  typename Halves::Fragment values;
  copy(AutoVectorizingCopy{}, of_warp(_, threadIdx.x % warp_size), make_tensor(values.data(), _32{}));
  axpby(scale, values, _0{}, values);
  int const warpgroup = int(threadIdx.x / warpgroup_size);
  store_rows(typename Halves::Mma{}.get_slice(threadIdx.x % warpgroup_size), values, [&](int row) {
    row += skipped + 64 * Halves::query_half(warpgroup);
    return row >= place.rows
               ? nullptr
               : to.at(s.outer, place.head, s.query_start + place.first + row) + 64 * Halves::feature_half(warpgroup);
  });
}

/// The keys that a block of `finish_keys_kernel` takes.
template <int Features>
constexpr int finished_keys = 4 * row_threads / Features;

/// Adds up the parts of dK, in the grid's first row, and of dV.
template <class Element, int Features, class File>
__global__ void __launch_bounds__(row_threads)
    finish_keys_kernel(TileGrid<finished_keys<Features>> const grid, int parts, GradientTarget<Element> const keys,
                       GradientTarget<Element> const values) {
  wait_for_previous_kernel();
  release_next_kernel();
  auto const [s, head, first, rows] = grid[int(blockIdx.x)];
  int const row = int(threadIdx.x / (Features / 4));
  int const feature = int(threadIdx.x % (Features / 4) * 4);
  if (row >= rows) return;
  GradientTarget<Element> const target = blockIdx.y == 0 ? keys : values;
  int const position = s.key_start + first + row;
  Tensor sums = make_tensor<float>(Shape<_4>{});
  clear(sums);
  for (int part = 0; part < parts; ++part) {
    auto const four =
        *reinterpret_cast<float4 const*>(target.parts.at(s.outer * parts + part, head, position) + feature);
    sums(0) += four.x, sums(1) += four.y, sums(2) += four.z, sums(3) += four.w;
  }
  copy(AutoVectorizingCopy{}, convert<Element>(sums),
       make_tensor(make_gmem_ptr(target.whole.at(s.outer, head, position) + feature), Shape<_4>{}));
}

}  // namespace tilework::detail::attention
