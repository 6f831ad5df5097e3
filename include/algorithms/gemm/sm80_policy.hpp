// The choices of the SM80 GEMM, and the layouts, MMA and copies that follow from them.
#pragma once

#include "../../tilework.hpp"

namespace tilework {

/// The tuned choices. To change some, derive from this and name them again.
struct Sm80Policy {
  static constexpr int block_m = 128;
  static constexpr int block_n = 256;
  static constexpr int block_k = 64;  ///< 32 or 64
  static constexpr int warp_m = 64;
  static constexpr int warp_n = 64;
  static constexpr int stages = 3;
  static constexpr int blocks_per_multiprocessor = 1;
  static constexpr int group_m = 8;  ///< rows of tiles that run together and share B in the L2
};

template <class P>
concept Sm80PolicyLike = (P::block_k == 32 || P::block_k == 64) && P::warp_m % 16 == 0 && P::warp_n % 16 == 0 &&
                         P::block_m % P::warp_m == 0 && P::block_n % P::warp_n == 0 && P::block_n % 64 == 0 &&
                         P::stages >= 2 && P::group_m >= 1 && P::blocks_per_multiprocessor >= 1;

/// Everything static about the kernel.
template <Sm80PolicyLike P>
struct Sm80Tiling {
  using Block = Shape<Int<P::block_m>, Int<P::block_n>, Int<P::block_k>>;
  using Warps = Shape<Int<P::block_m / P::warp_m>, Int<P::block_n / P::warp_n>>;
  static constexpr int threads = warp_size * size_v<Warps>;
  static constexpr int vector = 8;  ///< halves in 16 bytes

  /// Each warp takes 16 of N at once, so that one ldmatrix.x4 fills B for two instructions.
  using Mma = decltype(make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Warps>{},
                                      make_tile(_16{} * get<0>(Warps{}), _16{} * get<1>(Warps{}), _16{})));

  /// Rows of `Columns` halves, whose 16-byte pieces are swizzled so that 8 rows of one column hit all banks.
  template <int Columns>
  using Swizzled = decltype(composition(Swizzle < Columns == 32 ? 2 : 3, 3, 3 > {},
                                        Layout<Shape<_8, Int<Columns>>, Stride<Int<Columns>, _1>>{}));
  template <int Rows>
  using Staged = decltype(tile_to_shape(Swizzled<P::block_k>{}, Shape<Int<Rows>, Int<P::block_k>, Int<P::stages>>{}));
  using SharedA = Staged<P::block_m>;                                              ///< (m, k, stage)
  using SharedB = Staged<P::block_n>;                                              ///< (n, k, stage)
  using SharedC = decltype(tile_to_shape(Swizzled<64>{}, select<0, 1>(Block{})));  ///< (m, n), over A and B

  /// Each thread moves 16 bytes, and neighbours share a row of `Columns`.
  template <class Op, int Columns>
  using ByRows = decltype(make_tiled_copy(
      Copy_Atom<Op, half_t>{},
      make_layout(Shape<Int<threads * vector / Columns>, Int<Columns / vector>>{}, LayoutRight{}),
      Layout<Shape<_1, Int<vector>>>{}));
  template <bool Ragged>
  using Load = ByRows<SM80_CP_ASYNC<uint128_t, true, Ragged>, P::block_k>;
  using Store = ByRows<UniversalCopy<uint128_t>, 64>;
  using ReadA = decltype(make_tiled_copy_A(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{}));
  using ReadB = decltype(make_tiled_copy_B(Copy_Atom<SM75_U32x4_LDSM_N, half_t>{}, Mma{}));

  static_assert(P::block_m * P::block_k % (threads * vector) == 0 &&
                    P::block_n * P::block_k % (threads * vector) == 0 && P::block_m * 64 % (threads * vector) == 0,
                "the block's tiles must give every thread whole 16-byte vectors; use larger tiles or fewer warps");

  static constexpr int operand_elements = cosize_v<SharedA> + cosize_v<SharedB>;
  static constexpr std::size_t shared_bytes =
      sizeof(half_t) * (operand_elements > cosize_v<SharedC> ? operand_elements : cosize_v<SharedC>);
};

}  // namespace tilework
