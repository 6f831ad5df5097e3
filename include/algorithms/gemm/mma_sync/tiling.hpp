// What follows from a policy for the kernel before Hopper's: its TiledMMA, its copies and its shared layouts.
#pragma once

#include "../../../atom/copy/hinted.hpp"
#include "../../../atom/copy/sm80.hpp"
#include "../../staging.hpp"
#include "../common/epilogues.hpp"
#include "warp_tiling.hpp"

namespace tilework {
namespace detail {

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
constexpr bool compiles_superseded = false;
#else
constexpr bool compiles_superseded = true;
#endif

template <class T>
struct Given {
  using type = T;
};

/// `Chosen`, or if that is `Derived`, what `Rule` gives. The rule is not evaluated otherwise.
template <class Chosen, class Rule>
using OrDerived = typename std::conditional_t<std::is_same_v<Chosen, Derived>, Rule, Given<Chosen>>::type;

/// The copy of a (rows, k) tile out of global memory.
template <class P, class Mma, int Rows, bool AlongK>
struct LoadRule {
  using T = typename Mma::ValTypeA;
  static constexpr int threads = decltype(size(Mma{}))::value;
  static constexpr bool outer_product = size_v<typename Mma::ThrID> == 1;
  /// Values along K that share a register, and so must lie side by side in shared memory.
  static constexpr int pack = outer_product ? decltype(size<2>(typename Mma::Shape_MNK{}))::value : 1;
  static constexpr int across = AlongK ? 1 : pack;
  static constexpr int share = Rows * P::block_k / threads / across;
  static_assert(share > 0,
                "GEMM policy: a tile is too small to give each thread a part; use a larger block_k or fewer warps");
  static_assert(P::alignment * sizeof(T) <= 16 && 16 % P::alignment == 0,
                "GEMM policy: the alignment must be a power of two, of at most 16 bytes");

  /// A copy that goes straight to shared memory cannot transpose a vector.
  static constexpr int vector =
      min(min(P::alignment, share & -share), P::MainLoop::asynchronous && AlongK && outer_product ? pack : 16);
  static_assert(!P::MainLoop::asynchronous || (vector * sizeof(T) >= 4 && across == 1),
                "GEMM policy: cp.async moves at least 4 bytes and cannot transpose bytes; use PagedLoop");

  using Word = uint_byte_t<vector * sizeof(T)>;
  /// Where a tile takes half of a 128-byte cache line, the L2 fetches the other half for the next.
  using Direct = std::conditional_t<P::Operation::architecture >= 75 && sizeof(Word) == 16, SM75_LOAD_PREFETCH128<Word>,
                                    UniversalCopy<Word>>;
  using Op = std::conditional_t<P::MainLoop::asynchronous, SM80_CP_ASYNC<Word, sizeof(Word) == 16, true>, Direct>;
  using Block =
      std::conditional_t<AlongK, Shape<_1, Int<(vector < pack ? pack : vector)>>, Shape<Int<vector>, Int<across>>>;
  /// Across K, threads cover no more of a run than they must, down to 128 bytes. A thread's vectors then lie in few
  /// runs, and each run costs it a pointer.
  static constexpr int narrow = max(128 / int(sizeof(T)), threads * vector * across / P::block_k);
  using Covered = Shape<Int<(!AlongK && Rows % narrow == 0 ? narrow : Rows)>, Int<P::block_k>>;
  using type = decltype(make_coalesced_copy<int(AlongK)>(Copy_Atom<Op, T>{}, Int<threads>{}, Covered{}, Block{}));
};

}  // namespace detail

/// The copies and the shared layout of one operand, A or B.
template <GemmPolicyLike P, TiledMmaLike Mma, bool IsA>
struct OperandTiling {
  using Element = typename Mma::ValTypeA;
  static constexpr bool is_a = IsA;
  static constexpr int rows = IsA ? P::block_m : P::block_n;
  static constexpr bool along_k = IsA ? P::order_a == Order::t : P::order_b == Order::n;
  static constexpr int alignment = P::alignment;
  using Tile = Shape<Int<rows>, Int<P::block_k>>;
  using Step = Shape<Int<rows>, decltype(tile_size<2>(Mma{}))>;

  /// Global memory to shared memory, or to registers from where `Store` takes it on.
  using Load = detail::OrDerived<std::conditional_t<IsA, typename P::LoadA, typename P::LoadB>,
                                 detail::LoadRule<P, Mma, rows, along_k>>;
  using Store = std::conditional_t<
      P::MainLoop::asynchronous, Load,
      TiledCopy<Copy_Atom<AutoVectorizingCopy, Element>, typename Load::TiledLayout_TV, typename Load::Tiler_MN>>;

  TILEWORK_HOST_DEVICE static constexpr auto shared_layout() {
    if constexpr (IsA) {
      return make_shared_layout_A(Mma{}, Store{}, Tile{});
    } else {
      return make_shared_layout_B(Mma{}, Store{}, Tile{});
    }
  }
  TILEWORK_HOST_DEVICE static constexpr auto reader() {
    if constexpr (IsA) {
      return make_shared_reader_A(Mma{}, shared_layout());
    } else {
      return make_shared_reader_B(Mma{}, shared_layout());
    }
  }
  using Shared = decltype(shared_layout());  ///< (row, k) of one stage
  using Read = decltype(reader());           ///< shared memory to the MMA's registers

  static constexpr int stage_elements = round_up(cosize_v<Shared>, 128 / int(sizeof(Element)));
};

namespace detail {

template <GemmPolicyLike P>
struct BlockTiling {
  static_assert(!is_wgmma<typename P::Operation>,
                "GEMM policy: a wgmma needs a main loop on a stage ring; derive the policy from Sm90Policy");
  static_assert(
      cluster_of<P> == 1 && !requires { typename P::Roles; },
      "GEMM policy: only the Hopper kernel has clusters and Roles; derive the policy from Sm90Policy");
  using Mma = OrDerived<typename P::Mma, WarpTiling<P>>;
  using type = CommonTiling<P, Mma, BlockTeam<decltype(size(Mma{}))::value>>;
};

/// Whether a stage is known to be the two tiles and no padding. A build for sm_90a lists dozens of superseded kernels,
/// and to derive their shared layouts only for their sizes would take it longer than its own kernels do.
template <class P>
constexpr bool has_compact_stages =
    is_superseded<P> && P::MainLoop::asynchronous && sizeof(typename MMA_Traits<typename P::Operation>::ValTypeA) == 2;

template <class P, class A, class B>
TILEWORK_CONSTEXPR int stage_elements() {
  if constexpr (has_compact_stages<P>) {
    return (P::block_m + P::block_n) * P::block_k;
  } else {
    return A::stage_elements + B::stage_elements;
  }
}

}  // namespace detail

/// What a main loop and an epilogue get to work with, in the kernel before Hopper's. It meets `GemmTilingLike`.
template <GemmPolicyLike P>
struct GemmTiling : detail::BlockTiling<P>::type {
  using Mma = typename detail::BlockTiling<P>::Mma;
  using Input = typename Mma::ValTypeA;
  using A = OperandTiling<P, Mma, true>;
  using B = OperandTiling<P, Mma, false>;
  /// Dynamic shared memory is aligned as this is.
  using SharedUnit = Input;

  /// A thread's accumulator or partition of C, which is (value, m, n) as it is.
  template <TensorLike Partition>
  TILEWORK_DEVICE static auto arranged(Partition&& partition) {
    return make_tensor(partition.data(), partition.layout());
  }
  /// This thread's part of an (m, n) tile, in the same arrangement.
  template <TensorLike Tile>
  TILEWORK_DEVICE static auto mine(Tile const& tile) {
    return Mma{}.get_slice(GemmTiling::Team::index()).partition_C(tile);
  }

  static constexpr int steps = P::block_k / decltype(tile_size<2>(Mma{}))::value;  ///< of the MMA in one stage
  static constexpr int stage_bytes = int(sizeof(Input)) * detail::stage_elements<P, A, B>();
  static constexpr bool persistent = GemmTiling::Schedule::needs_loop;
  static constexpr bool has_body = detail::compiles_bodies && compiled_for<gemm_architecture<P>> &&
                                   compiled_for<Mma::Operation::architecture> &&
                                   (detail::compiles_superseded || !detail::is_superseded<P>);

  static_assert(decltype(size<3>(Mma{}))::value == 1,
                "GEMM policy: atoms along K would leave partial sums; use split-K");
  static_assert(GemmTiling::threads <= 1024, "GEMM policy: a block has at most 32 warps; use a larger warp tile");
  static_assert(
      steps >= 2 && P::block_k % steps == 0,
      "GEMM policy: block_k must be at least two whole steps of the MMA, so that one is read while one is used");

  template <class Output>
  static constexpr int shared_bytes =
      detail::max(P::stages * stage_bytes, P::Epilogue::template shared_bytes<GemmTiling, Output>);
};

}  // namespace tilework
