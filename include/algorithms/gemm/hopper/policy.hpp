// The choices of the Hopper GEMM, and the layouts that follow from them.
#pragma once

#include "../../../hopper.hpp"
#include "../policies.hpp"

namespace tilework {

/// One thread loads by TMA, and the warpgroups that hold the sums multiply by wgmma. Needs sm_90a.
struct WarpSpecializedLoop {
  static constexpr int architecture = 90;
};

/// An input type for which `Sm90Policy` has an instruction.
template <class Input>
concept Sm90Input = detail::OneOf<Input, half_t, bfloat16_t, tfloat32_t, float_e4m3_t, float_e5m2_t, std::int8_t>;

/// Hopper's tensor cores. The warp tile is a warpgroup's, and gives the instruction its N. Only 16-bit types can be
/// transposed, so the others are always read as `tn`.
template <Sm90Input Input, Order A, Order B>
struct Sm90Policy : GemmPolicy<SM90_64xNxK_SS<8, std::conditional_t<std::is_integral_v<Input>, int, float>, Input>,
                               sizeof(Input) == 2 ? A : Order::t, sizeof(Input) == 2 ? B : Order::n> {
  static constexpr int block_m = 128, block_n = 256, block_k = 128 / int(sizeof(Input));
  static constexpr int warp_m = 64, warp_n = 256;
  static constexpr int stages = 4;
  static constexpr int blocks_per_multiprocessor = 1;
  static constexpr int cluster_m = 2;  ///< blocks above one another, which load their B between them
  using MainLoop = WarpSpecializedLoop;
};

/// A policy for the Hopper kernel, which its main loop tells from the others.
template <class P>
concept Sm90PolicyLike = GemmPolicyLike<P> && std::is_same_v<typename P::MainLoop, WarpSpecializedLoop>;

/// What the Hopper kernel and its epilogues get to work with.
template <Sm90PolicyLike P>
struct Sm90Tiling {
  using Policy = P;
  using Input = typename MMA_Traits<typename P::Operation>::ValTypeA;
  using Sum = typename MMA_Traits<typename P::Operation>::ValTypeC;
  using Warpgroups = Shape<Int<P::block_m / P::warp_m>, Int<P::block_n / P::warp_n>>;
  using Mma = TiledMMA<MMA_Atom<SM90_64xNxK_SS<P::warp_n, Sum, Input>>, Layout<Warpgroups>>;
  using TileC = Shape<Int<P::block_m>, Int<P::block_n>>;
  using CompactC = decltype(make_layout(TileC{}, LayoutRight{}));
  static constexpr int consumers = size_v<Warpgroups>;
  static constexpr int threads = consumers * warpgroup_size;  ///< that hold sums; the producer's warpgroup comes last

  static_assert(P::block_m % P::warp_m == 0 && P::block_n % P::warp_n == 0 && P::warp_m % 64 == 0 && consumers <= 3,
                "GEMM policy: the block tile must be up to three warpgroup tiles, each of a multiple of 64 rows");
  static_assert(
      P::order_c == Order::t && P::alignment * sizeof(Input) == 16 && P::stages >= 2,
      "GEMM policy: the Hopper kernel writes row-major, needs 16 bytes of alignment, and has at least 2 stages");

  /// An operand's tile, of which each of `Sharers` blocks loads some whole lines.
  template <int Rows, bool AlongK, int Sharers>
  struct Operand {
    static constexpr bool along_k = AlongK;
    static constexpr int run_bytes = int(sizeof(Input)) * (AlongK ? P::block_k : Rows);
    using Atom =
        GMMA::Layout_Atom<Input, AlongK ? GMMA::Major::K : GMMA::Major::MN, detail::least(run_bytes & -run_bytes, 128)>;
    using Tile = Shape<Int<Rows>, Int<P::block_k>>;
    using Share = Shape<Int<AlongK ? Rows / Sharers : Rows>, Int<AlongK ? P::block_k : P::block_k / Sharers>>;
    /// (row, k, stage), with the lines of each 128-byte column together, so that they are one box.
    using Shared = decltype(tile_to_shape(Atom{}, append(Tile{}, Int<P::stages>{}),
                                          std::conditional_t<AlongK, Step<_0, _1, _2>, Step<_1, _0, _2>>{}));
    using Load = std::conditional_t<Sharers == 1, SM90_TMA_LOAD, SM90_TMA_LOAD_MULTICAST>;
  };
  using A = Operand<P::block_m, P::order_a == Order::t, 1>;
  using B = Operand<P::block_n, P::order_b == Order::n, P::cluster_m>;
  static constexpr int stage_bytes = int(sizeof(Input)) * (P::block_m + P::block_n) * P::block_k;

  /// The epilogues take a thread's sums in lines, each of which is 16 rows of this many columns to its warp.
  static constexpr int line_columns = detail::least(P::warp_n & -P::warp_n, 64);
  static constexpr int lines = P::warp_m / 64 * P::warp_n / line_columns;

  template <TensorLike Partition>
  TILEWORK_DEVICE static auto in_lines(Partition&& partition) {
    return composition(partition, Layout<Shape<Int<line_columns / 2>, Int<lines>, _1>>{});
  }
  /// This thread's part of an (m, n) tile, as (value, line, 1).
  template <TensorLike Tile>
  TILEWORK_DEVICE static auto mine(Tile const& tile) {
    return in_lines(Mma{}.get_slice(threadIdx.x).partition_C(tile));
  }
  /// A barrier for the threads that hold sums.
  TILEWORK_DEVICE static void synchronize() { named_barrier_sync(1, threads); }
};

}  // namespace tilework
