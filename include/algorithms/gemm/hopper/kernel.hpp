// The Hopper GEMM: persistent blocks, in which one thread loads and up to three warpgroups multiply.
#pragma once

#include "../kernel.hpp"
#include "epilogue.hpp"

namespace tilework {

/// A block's shared memory.
template <class T, class Output>
struct Sm90Storage {
  using Stored = TmaEpilogue<T, Output>;
  static constexpr int epilogue_bytes =
      Stored::applies ? Stored::shared_bytes : T::Policy::Epilogue::template shared_bytes<T, Output>;

  alignas(1024) typename T::Input stages[cosize_v<typename T::A::Shared> + cosize_v<typename T::B::Shared>];
  alignas(1024) char epilogue[detail::most(epilogue_bytes, 1)];
  TmaPipeline<T::Policy::stages, T::Policy::cluster_m> pipeline;

  /// (row, k, stage)
  TILEWORK_DEVICE auto a() { return make_tensor(make_smem_ptr(stages), typename T::A::Shared{}); }
  TILEWORK_DEVICE auto b() {
    return make_tensor(make_smem_ptr(stages + cosize_v<typename T::A::Shared>), typename T::B::Shared{});
  }
};

/// The tensor maps, over (row, k, batch) and (m, n, batch).
template <class LoadA, class LoadB, class StoreC>
struct Sm90Maps {
  LoadA a;
  LoadB b;
  StoreC c;
};
template <class... Maps>
Sm90Maps(Maps...) -> Sm90Maps<Maps...>;

/// The coordinates of one matrix of a batch, from (row, column) on. A batch stride of 0 means one matrix for all.
template <class Tma, class T, TupleLike S>
TILEWORK_DEVICE auto coordinates_from(Tma const& tma, Matrix<T> const& matrix, Position at, S const& shape) {
  auto const first = make_coord(at.row, at.column, matrix.batch_stride == 0 ? 0 : at.batch);
  return domain_offset(first, tma.get_tma_tensor(append(shape, 1)))(_, _, _0{});
}

/// Loads the block's tiles in turn, as far ahead of the consumers as there are stages.
template <class T, class Work, class Maps, class Storage>
TILEWORK_DEVICE void produce(Work const& work, Maps const& maps, Storage& shared) {
  using P = typename T::Policy;
  using A = typename T::A;
  using B = typename T::B;
  Tensor shared_a = shared.a();
  Tensor shared_b = shared.b();
  auto const [first_k, depth] = work.split.share(work.product.k, P::block_k);
  int const rank = P::cluster_m == 1 ? 0 : block_rank_in_cluster();
  auto const my_lines = B::along_k ? make_coord(rank, 0) : make_coord(0, rank);

  PipelineState<P::stages> state;
  for (unsigned tile = blockIdx.x; tile < unsigned(work.tiles); tile += gridDim.x) {
    Position const at = work.template corner<P>(int(tile));
    for (int left = depth; left > 0; left -= P::block_k, ++state) {
      int const k = first_k + (depth - left);
      Tensor a = coordinates_from(maps.a, work.product.a, {at.row, k, at.batch}, typename A::Tile{});
      Tensor b = coordinates_from(maps.b, work.product.b, {at.column, k, at.batch}, typename B::Tile{});
      std::uint64_t& landed = shared.pipeline.producer_acquire(state, T::stage_bytes);
      copy(maps.a.with(landed), a, shared_a(_, _, state.index));
      if constexpr (P::cluster_m == 1) {
        copy(maps.b.with(landed), b, shared_b(_, _, state.index));
      } else {
        copy(maps.b.with(landed, (1 << P::cluster_m) - 1), local_tile(b, typename B::Share{}, my_lines),
             local_tile(shared_b(_, _, state.index), typename B::Share{}, my_lines));
      }
    }
  }
  if constexpr (P::cluster_m > 1) shared.pipeline.producer_tail(state);
}

/// Multiplies the block's tiles in turn, and finishes each.
template <class T, class Work, class Maps, class Storage>
TILEWORK_DEVICE void consume(Work const& work, Maps const& maps, Storage& shared, int warpgroup) {
  using P = typename T::Policy;
  using Stored = typename Storage::Stored;
  typename T::Mma const mma;
  // The descriptors are the warpgroup's, so they can stay in the registers that a warp shares.
  auto const ours = mma.get_slice(warpgroup * warpgroup_size);
  Tensor a = ours.partition_A(shared.a());  // (value, m, k, stage)
  Tensor b = ours.partition_B(shared.b());  // (value, n, k, stage)
  int const depth = get<1>(work.split.share(work.product.k, P::block_k));
  int const lane = int(threadIdx.x) % warp_size;

  PipelineState<P::stages> state;
  Stored finished;
  for (unsigned tile = blockIdx.x; tile < unsigned(work.tiles); tile += gridDim.x) {
    Tensor sums = partition_fragment_C(mma, typename T::TileC{});
    clear(sums);
    warpgroup_fence_operand(sums);

    // One stage's products stay in flight while the next stage's are issued, and a line of the tile before leaves.
    PipelineState<P::stages> previous = state;
    TILEWORK_NO_UNROLL
    for (int left = depth; left > 0; left -= P::block_k, ++state) {
      shared.pipeline.consumer_wait(state);
      warpgroup_arrive();
      gemm(mma, a(_, _, _, state.index), b(_, _, _, state.index), sums);
      warpgroup_commit_batch();
      warpgroup_wait<1>();
      if (left < depth) shared.pipeline.consumer_release(previous, lane);
      previous = state;
      finished.send_line(maps.c, shared.epilogue);
    }
    while (finished.pending()) finished.send_line(maps.c, shared.epilogue);
    Position const at = work.template corner<P>(int(tile));
    warpgroup_wait<0>();
    warpgroup_fence_operand(sums);
    if (depth > 0) shared.pipeline.consumer_release(previous, lane);

    Tensor lines = T::in_lines(sums);
    if (!work.split.template gather<T>(lines)) break;
    Tensor c = matrix_from<true>(work.product.c, at, typename T::TileC{});
    if constexpr (!Stored::applies) {
      if (Storage::epilogue_bytes > 0) T::synchronize();  // the tile before may still be leaving
      P::Epilogue::template run<T>(lines, c, work.output(at), shared.epilogue);
    } else if (Stored::can_store(work)) [[likely]] {
      finished.take(lines, c, work.output(at));
    } else {
      DirectEpilogue::run<T>(lines, c, work.output(at), nullptr);
    }
  }
  finished.send_all(maps.c, shared.stages);
  if (Stored::applies && lane == 0) tma_store_wait<0>();
}

inline namespace TILEWORK_TARGET {

/// The grid is (blocks, splits of K). Unless K is split, it has no more blocks than run at once. For a target other
/// than sm_90a the body is empty.
template <Sm90PolicyLike P, class Work, class Maps>
__global__ void __launch_bounds__(Sm90Tiling<P>::threads + warpgroup_size, P::blocks_per_multiprocessor)
    sm90_gemm_kernel(__grid_constant__ Work const work, __grid_constant__ Maps const maps) {
  if constexpr (detail::compiles_bodies && compiled_for_sm90a) {
    using T = Sm90Tiling<P>;
    using Storage = Sm90Storage<T, std::remove_pointer_t<decltype(work.product.c.data)>>;
    Storage& shared = *dynamic_shared_memory<Storage>();
    if (threadIdx.x == 0) shared.pipeline.initialize(T::threads / warp_size);
    if (threadIdx.x == T::threads && work.product.k > 0) {
      prefetch_tma_descriptor(maps.a);
      prefetch_tma_descriptor(maps.b);
    }
    if constexpr (Storage::Stored::applies) {
      if (threadIdx.x == warp_size && Storage::Stored::can_store(work)) prefetch_tma_descriptor(maps.c);
    }
    P::cluster_m == 1 ? __syncthreads() : cluster_sync();
    wait_for_previous_kernel();
    release_next_kernel();

    // Where registers are scarce, the producer's warpgroup gives the consumers most of its own.
    constexpr int budget = 65536 / warpgroup_size / P::blocks_per_multiprocessor;
    constexpr int granted = budget / (T::consumers + 1) / 8 * 8;
    constexpr int for_producer = 40;
    constexpr int for_consumers = (granted * (T::consumers + 1) - for_producer) / T::consumers / 8 * 8;
    constexpr bool trades = granted < 256 && P::warp_m * P::warp_n / warpgroup_size > granted / 2;
    if (int const warpgroup = warpgroup_number(); warpgroup == T::consumers) {
      if constexpr (trades) warpgroup_reg_dealloc<for_producer>();
      if (threadIdx.x == T::threads) produce<T>(work, maps, shared);
    } else {
      if constexpr (trades) warpgroup_reg_alloc<for_consumers>();
      consume<T>(work, maps, shared, warpgroup);
    }
  }
}

}  // namespace TILEWORK_TARGET
}  // namespace tilework
