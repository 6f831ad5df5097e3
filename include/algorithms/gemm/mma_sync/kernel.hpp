// The GEMM kernel for every family before Hopper's: all threads of a block load, multiply and finish each tile
// together.
#pragma once

#include "../../../atom/opaque.hpp"
#include "../common/call.hpp"
#include "main_loops.hpp"

namespace tilework {

/// A block's part of an operand, as (row, k, k tile). `at` is its first row and k.
template <class Operand, class T>
TILEWORK_HOST_DEVICE auto tiles_of(Matrix<T> const& matrix, Position at, int depth) {
  return local_tile(matrix_from<Operand::along_k>(matrix, at, make_shape(Int<Operand::rows>{}, depth)),
                    typename Operand::Tile{}, make_coord(_0{}, _));
}

namespace detail {

template <GemmTilingLike T, class Call, class Work>
TILEWORK_DEVICE void multiply_item(Call const& call, Work const& work, int turn) {
  WorkItem item = work.item(turn);
  using P = typename T::Policy;
  using A = typename T::A;
  using B = typename T::B;
  static_assert(T::stage_bytes == sizeof(typename T::Input) * (A::stage_elements + B::stage_elements),
                "GEMM policy: a superseded kernel's stages must need no padding");
  Tensor tiles_a = tiles_of<A>(call.product.a, {item.row, item.first_k, item.batch}, item.depth);
  Tensor tiles_b = tiles_of<B>(call.product.b, {item.column, item.first_k, item.batch}, item.depth);
  auto* const shared = dynamic_shared_memory<typename T::Input>();
  OperandPipe<A, typename T::Mma, decltype(tiles_a)> a(tiles_a, item.rows_left, shared);
  OperandPipe<B, typename T::Mma, decltype(tiles_b)> b(tiles_b, item.columns_left, shared + A::stage_elements);
  Tensor accumulator = partition_fragment_C(typename T::Mma{}, typename T::TileC{});
  clear(accumulator);

  wait_for_previous_kernel();
  call.template prefetch<T>(item);
  if constexpr (requires { call.scales_of_a; }) {
    if (item.depth > 0) P::MainLoop::template run<T>(a, b, accumulator, item, call);
  } else {
    if (item.depth > 0) P::MainLoop::template run<T>(a, b, accumulator, item.depth);
  }
  T::synchronize();  // the epilogue takes over the stages
  release_next_kernel();
  item = work.item(turn, opaque(blockIdx.x));  // again, so that the main loop need not keep it in registers
  if (call.template completes<T>(item, accumulator)) call.template finish<T>(item, accumulator, shared);
}

/// These kernels use every register, and a loop over items costs some. So only a schedule that needs one gets it.
template <GemmPolicyLike P, class Call, class File, class T = GemmTiling<P>>
__global__ void __launch_bounds__(T::threads, P::blocks_per_multiprocessor)
    mma_sync_kernel(Call const call, typename T::Work const work) {
  if constexpr (!T::has_body) {
    trap_for_missing_body();
  } else if constexpr (!T::persistent) {
    multiply_item<T>(call, work, 0);
  } else {
    for (int turn = 0; work.has(turn); ++turn) {
      if (turn > 0) T::synchronize();  // the stages take over from the epilogue
      multiply_item<T>(call, work, turn);
    }
  }
}

}  // namespace detail
}  // namespace tilework
