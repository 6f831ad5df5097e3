// Scaled fp8 on mma.sync, for the GPUs from sm_89 on that have no wgmma: a main loop for the ordinary kernel.
#pragma once

#include "../mma_sync/policies.hpp"
#include "scales.hpp"

namespace tilework::detail {

template <Fp8 A, Fp8 B>
using Fp8Operation = std::conditional_t<
    std::is_same_v<A, float_e4m3_t>,
    std::conditional_t<std::is_same_v<B, A>, SM89_16x8x32_F32E4M3E4M3F32_TN, SM89_16x8x32_F32E4M3E5M2F32_TN>,
    std::conditional_t<std::is_same_v<B, A>, SM89_16x8x32_F32E5M2E5M2F32_TN, SM89_16x8x32_F32E5M2E4M3F32_TN>>;

/// A tile of K is one block of scales. Its sums start at zero, and are then scaled and added to the totals. The kernel
/// moves both operands as if they had the caller's `InputA`.
template <Fp8 InputA, Fp8 InputB, ScalesLike Scaling>
struct ScaledLoop : MultistageLoop {
  template <class T, class PipeA, class PipeB, TensorLike Accumulator, class Call>
  TILEWORK_DEVICE static void run(PipeA& a, PipeB& b, Accumulator& totals, WorkItem const& item, Call const& call) {
    static_assert(T::Policy::block_k == scale_block);
    constexpr bool along_k = std::is_same_v<Scaling, BlockScales>;
    Tensor fresh = make_tensor_like(totals);
    clear(fresh);
    int k = item.first_k;
    for_each_step<T>(a, b, item.depth, [&](int step) {
      if (!std::is_same_v<InputA, InputB> && call.transposed) {
        multiply<InputB, InputA>(a[step], b[step], fresh);
      } else {
        multiply<InputA, InputB>(a[step], b[step], fresh);
      }
      if (step + 1 < T::steps) return;
      if constexpr (along_k) apply_scales<T>(fresh, item, call, k);
      axpby(1.F, fresh, _1{}, totals);
      clear(fresh);
      k += min(scale_block, INT32_MAX - k);
    });
    if constexpr (!along_k) apply_scales<T>(totals, item, call, 0);
  }

 private:
  template <class OfRows, class OfColumns, TensorLike A, TensorLike B, TensorLike Sums>
  TILEWORK_DEVICE static void multiply(A const& a, B const& b, Sums& sums) {
    gemm(MMA_Atom<Fp8Operation<OfRows, OfColumns>>{}, recast<OfRows const>(a), recast<OfColumns const>(b), sums);
  }

  /// Past the edge it takes the last scale that exists.
  template <class T, TensorLike Sums, class Call>
  TILEWORK_DEVICE static void apply_scales(Sums& sums, WorkItem const& item, Call const& call, int k) {
    Tensor where = T::mine(make_identity_tensor(typename T::TileC{}));
    ScaleSource const of_rows = call.transposed ? call.scales_of_b : call.scales_of_a;
    ScaleSource const of_columns = call.transposed ? call.scales_of_a : call.scales_of_b;
    float const* const rows = of_rows.first(k, item.batch);
    float const* const columns = of_columns.first(k, item.batch);
    TILEWORK_UNROLL
    for (int i = 0; i < size(sums); ++i) {
      int const row = item.row + min(int(get<0>(where(i))), item.rows_left - 1);
      int const column = item.column + min(int(get<1>(where(i))), item.columns_left - 1);
      sums(i) *= rows[of_rows.offset(row)] * columns[of_columns.offset(column)];
    }
  }
};

/// A warp holds two accumulators, and so has half the usual tile. Each of these fits in 99 KB of shared memory.
template <Fp8 InputA, Fp8 InputB, ScalesLike Scaling, int BlockM, int BlockN, int WarpM, int WarpN, int Stages,
          int Blocks>
struct ScaledPolicy : Retiled<GemmPolicy<Fp8Operation<InputA, InputA>, Order::t, Order::n>, BlockM, BlockN, scale_block,
                              WarpM, WarpN, Stages, Blocks> {
  using MainLoop = ScaledLoop<InputA, InputB, Scaling>;
};

}  // namespace tilework::detail
