// The forward kernel before Hopper, on mma.sync. A block has one item, and all its threads load.
#pragma once

#include "../../atom/copy/sm80.hpp"
#include "../../atom/mma/operations.hpp"
#include "../../atom/overlap.hpp"
#include "../accumulator_as_a.hpp"
#include "../copy_within.hpp"
#include "../parts/bodies.hpp"
#include "../staged_gemm.hpp"
#include "prompt_items.hpp"
#include "results.hpp"

namespace tilework::detail::attention {

/// At most 96 KB of shared memory, which every card has from sm_80 on. With 128 features, 64 keys would leave a variant
/// no registers, and an A100 no room for a second block.
template <class T, int Features>
struct MmaSyncAttention {
  using Element = T;
  static constexpr int queries = Features > 128 ? 64 : 128, keys = Features == 128 ? 48 : queries / 2;
  static constexpr int warps = 4, threads = warps * warp_size;
  static constexpr int shared_bytes = 2 * Features * (queries + 4 * keys);

  using Operation =
      std::conditional_t<std::is_same_v<T, half_t>, SM80_16x8x16_F32F16F16F32_TN, SM80_16x8x16_F32BF16BF16F32_TN>;
  using Mma = TiledMMA<MMA_Atom<Operation>, Layout<Shape<Int<warps>, _1>>, Tile<Int<16 * warps>, _16, _16>>;
  using Queries = Shape<Int<queries>, Int<Features>>;
  using Keys = Shape<Int<keys>, Int<Features>>;
};

template <class T, class Variant>
struct MmaSyncJob {
  HeadArray<typename T::Element const> q, k, v;
  AttentionResults<typename T::Element> results;
  PromptItems<T::queries, T::keys> items;
  ScoreRules<Variant> rules;
};

template <class T, class Job>
TILEWORK_DEVICE void attend_by_mma_sync(Job const& job, QueryTile const& item) {
  using Element = typename T::Element;
  typename T::Mma const mma;
  auto const writer = make_coalesced_copy<1>(Copy_Atom<SM80_CP_ASYNC_CACHEGLOBAL_ZFILL<uint128_t>, Element>{},
                                             Int<T::threads>{}, typename T::Keys{}, Shape<_1, _8>{});
  auto* const shared = reinterpret_cast<Element*>(dynamic_shared_memory<uint128_t>());
  Tensor q = make_tensor(make_smem_ptr(shared), make_shared_layout_A(mma, writer, typename T::Queries{}));
  auto const key_layout = make_shared_layout_B(mma, writer, typename T::Keys{});
  auto const k = [&](int stage) {
    return make_tensor(make_smem_ptr(shared + size(q) + stage * size(key_layout)), key_layout);
  };
  auto const v = [&](int stage) { return k(2 + stage); };

  Sequence const& s = item.sequence;
  auto const loader = writer.get_slice(threadIdx.x);
  auto const fetch = [&](HeadArray<Element const> const& array, int head, int first, int left, auto const& tile) {
    Tensor from = make_tensor(make_gmem_ptr(array.at(s.outer, head, first)), product_each(shape(tile)),
                              make_stride(multiple_of<8>(array.position_stride), _1{}));
    if (left >= size<0>(tile)) return copy(writer, loader.partition_S(from), loader.partition_D(tile));
    copy_or_zero(loader, from, tile, make_shape(left, size<1>(tile)));
  };
  auto const fetch_keys = [&](int key, int stage) {
    int const head = item.head / job.items.grid.sizes.group;
    fetch(job.k, head, s.key_start + key, s.keys() - key, k(stage));
    fetch(job.v, head, s.key_start + key, s.keys() - key, v(stage));
    cp_async_fence();
  };

  auto const mine = mma.get_slice(threadIdx.x);
  auto const row_of = [&](int row) { return job.items.row_of(item, row); };
  Tensor output = mine.partition_fragment_C(q);
  clear(output);
  OnlineSoftmax<decltype(size<0>(rows_and_columns(mine, output)))::value> softmax;
  int key = s.keys() > 0 ? item.last_key : -1;
  if (key >= 0) {
    fetch(job.q, item.head, s.query_start + item.first_query, item.queries, q);
    fetch_keys(key, 0);
  }
  TILEWORK_NO_UNROLL
  for (int stage = 0; key >= item.first_key; stage ^= 1) {
    cp_async_wait<0>();
    __syncthreads();
    int const next = item.shown_up_to<T::keys>(key - T::keys, job.rules);
    if (next >= item.first_key) fetch_keys(next, stage ^ 1);
    Tensor scores = partition_fragment_C(mine, Shape<Int<T::queries>, Int<T::keys>>{});
    clear(scores);
    staged_gemm(mine, q, k(stage), scores);
    item.template adjust<one_run>(mine, scores, job.rules, row_of, key, item.plain);
    softmax.weigh(mine, scores, job.rules.exponent_scale);
    softmax.rescale(mine, output);
    staged_gemm(mine, accumulator_as_A(mine, scores), select<1, 0>(v(stage)), output);
    key = next;
  }
  Tensor logarithms = softmax.finish(mine, output);
  job.results.store(mine, output, logarithms, s, s.outer, row_of);
}

/// A build for sm_90a has the better kernel, and is spared this one.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
constexpr bool attends_by_mma_sync = false;
#else
constexpr bool attends_by_mma_sync = compiles_bodies && compiled_for<80>;
#endif

template <class T, class Job, class File>
__global__ void __launch_bounds__(T::threads, 2)
    mma_sync_attention_kernel(TILEWORK_DETAIL_GRID_CONSTANT Job const job) {
  if constexpr (attends_by_mma_sync) {
    wait_for_previous_kernel();
    // The item stays in shared memory, since the loop has no register to spare.
    alignas(QueryTile) __shared__ char memory[sizeof(QueryTile)];
    auto& item = *reinterpret_cast<QueryTile*>(memory);
    if (__syncthreads_or(threadIdx.x == 0 && job.items.find(int(blockIdx.x), job.rules, item)))
      attend_by_mma_sync<T>(job, item);
  } else {
    trap_for_missing_body();
  }
}

}  // namespace tilework::detail::attention
