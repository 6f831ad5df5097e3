// The int4 kernel for Hopper. It is the fitted GEMM with another main loop, and with bulk copies for the weights.
//
// It computes the transpose of the caller's product: its rows are the weights' and its columns are the tokens.
#pragma once

#include "../fitted/kernel.hpp"
#include "wgmma_loop.hpp"

namespace tilework::detail {

/// The constants and parts of one kernel, as `consume_fitted` needs them.
template <Int4Input Input, Int4Build Kind>
struct Int4Form {
  static constexpr bool light = Kind == Int4Build::slim;  // there that means one warpgroup
  static constexpr bool shares = shares_multiprocessor(Kind);
  static constexpr int blocks = int4_blocks(Kind), widest = int4_widths(Kind, false).widest;
  static constexpr int threads = int4_threads(Kind, light ? 1 : 2);
  static constexpr Promotion promotion = Promotion::none;
  using Loop = Int4Loop<Input, Kind>;
  using Accumulator = typename Loop::Accumulator;
};

/// The job of one of two threads: the loads of the weights, or those of the tokens.
TILEWORK_DEVICE void produce_int4(Int4Ring const& ring, ClusterWorkList const& work, WorkItem item,
                                  Int4Source const& weights, SizedSource<true> const& tokens, bool for_weights) {
  wait_for_previous_kernel();
  SizedStage next;
  for (int turn = 1;; ++turn) {
    for_weights ? weights.produce(ring, item, next) : produce_tokens(ring, tokens, item, next);
    if (!work.has(turn)) break;
    item = work.item(turn);
  }
  release_next_kernel();
  if (for_weights && blockIdx.x + blockIdx.z == 0 && item.steps > 0) weights.view.require_header();
}

template <class Form, class Call, class File>
__global__ void __launch_bounds__(Form::threads, Form::shares ? 2 : 1)
    int4_wgmma_kernel(TILEWORK_DETAIL_GRID_CONSTANT Call const call,
                      TILEWORK_DETAIL_GRID_CONSTANT ClusterWorkList const work,
                      TILEWORK_DETAIL_GRID_CONSTANT FittedTile const tile,
                      TILEWORK_DETAIL_GRID_CONSTANT Int4Source const weights,
                      TILEWORK_DETAIL_GRID_CONSTANT SizedSource<true> const tokens,
                      TILEWORK_DETAIL_GRID_CONSTANT ChunkStore const store) {
  if constexpr (compiles_bodies && compiled_for_sm90a) {
    typename Form::Accumulator sums;
    char* const memory = sized_shared_memory();
    auto* const barriers = reinterpret_cast<std::uint64_t*>(memory + tile.barriers_offset());
    Int4Ring const ring{{memory,
                         barriers + 2,
                         tile.stages,
                         int4_stage_bytes(tile, weights.stage),
                         {1, 1, work.cluster().depth},
                         {0, 0, int(blockIdx.z)}},
                        weights.stage,
                        int4_wgmma_depth * tokens.bytes()};
    ring.spoil_in_simulator();
    constexpr int warps = warpgroup_size / warp_size;
    int const warp = __shfl_sync(~0U, int(threadIdx.x / warp_size), 0);
    int const producer = warp - tile.consumers() * warps;
    if (warp < warps && elect_one_sync()) {
      if (warp < 2 && work.cluster().depth > 1) initialize_barrier(barriers[warp], 1);
      ring.initialize(warp, warps, tile.warpgroups * warps, 0, true);
    }
    WorkItem first{};
    if (producer >= 0) first = work.item(0);
    if (producer == 0 && elect_one_sync()) weights.prefetch(first);
    if (producer == 1 && elect_one_sync()) ring.prefetch(tokens, ring.duty_for(false), first, first.column);
    __syncthreads();

    if (producer >= 0) {
      if constexpr (!Form::shares) warpgroup_reg_dealloc<40>();
      if (producer < SizedRing::producers && elect_one_sync())
        produce_int4(ring, work, first, weights, tokens, producer == 0);
    } else {
      if constexpr (!Form::shares) warpgroup_reg_alloc<232>();
      if (warp == 1 && store.usable && elect_one_sync()) prefetch_tma_descriptor(&store.whole);
      consume_fitted<Form>(call, ring, work, tile, store, warp, barriers, sums);
    }
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail
