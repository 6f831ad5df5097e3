// TiledMMA: an MMA atom repeated over threads and values, and each thread's share of A, B and C.
#pragma once

#include "mma_atom.hpp"
#include "tiling/mma.hpp"

namespace tilework {

template <class Tiled, class Index>
struct ThrMMA;

/// `Atom` repeated over threads as `AtomLayout` says, along (M,N,K).
///
/// Each mode of `Permutation` is `_`, or the tile that the atoms are spread over: an integer, or a layout that says
/// where each row goes. A larger tile gives each thread more values, and no more threads.
///
/// Atoms along K share their elements of C: each holds the sum over its own part of K, and the kernel adds those up.
template <MmaLike Atom, LayoutLike AtomLayout, TupleLike Permutation = Tile<X, X, X>>
struct TiledMMA : Atom {
  using AtomLayoutMNK = AtomLayout;
  using PermutationMNK = Permutation;
  using AtomShape_MNK = typename Atom::Shape_MNK;
  /// (thread in atom, atom m, atom n, atom k) to thread number.
  using ThrLayoutVMNK = detail::Result<detail::Call<detail::op::mma_threads, typename Atom::ThrID, AtomLayout>>;
  static_assert(is_static_v<AtomLayout> && is_static_v<Permutation>, "a TiledMMA's arrangement must be static");

  template <class ThreadValues, int I, int J>
  using Operand = tuple<ThreadValues, Coord<Int<I>, Int<J>>, AtomShape_MNK, ThrLayoutVMNK, Permutation>;
  using OperandA = Operand<typename Atom::ALayout, 0, 2>;
  using OperandB = Operand<typename Atom::BLayout, 1, 2>;
  using OperandC = Operand<typename Atom::CLayout, 0, 1>;

  TILEWORK_HOST_DEVICE constexpr auto get_thr_layout_vmnk() const {
    return detail::perform<detail::op::mma_threads>(typename Atom::ThrID{}, AtomLayout{});
  }

  /// One thread's view.
  template <Integral Index>
  TILEWORK_HOST_DEVICE constexpr auto get_slice(Index thread) const {
    get_thr_layout_vmnk();  // refuses an arrangement that has no thread layout
    return ThrMMA<TiledMMA, Index>{*this, thread};
  }
  /// Another name for `get_slice`.
  template <Integral Index>
  TILEWORK_HOST_DEVICE constexpr auto get_thread_slice(Index thread) const {
    return get_slice(thread);
  }

  /// (thread, value) to the column-major index in the tile's (M,K).
  TILEWORK_HOST_DEVICE constexpr auto get_layoutA_TV() const {
    return detail::perform<detail::op::mma_thread_values>(OperandA{});
  }
  /// (thread, value) to the column-major index in the tile's (N,K).
  TILEWORK_HOST_DEVICE constexpr auto get_layoutB_TV() const {
    return detail::perform<detail::op::mma_thread_values>(OperandB{});
  }
  /// (thread, value) to the column-major index in the tile's (M,N).
  TILEWORK_HOST_DEVICE constexpr auto get_layoutC_TV() const {
    return detail::perform<detail::op::mma_thread_values>(OperandC{});
  }

  /// @name Every thread's share at once
  /// A tensor or layout of A's (M,K,...), B's (N,K,...) or C's (M,N,...), regrouped as
  /// ((thread in atom, (atom i, atom j)), (value in atom, (rest i, rest j, ...))). A partition is a slice of it.
  /// @{
  template <Arranged T>
  TILEWORK_HOST_DEVICE constexpr auto thrfrg_A(T&& a) const {
    return detail::rearrange<detail::op::thrfrg>(a, OperandA{});
  }
  template <Arranged T>
  TILEWORK_HOST_DEVICE constexpr auto thrfrg_B(T&& b) const {
    return detail::rearrange<detail::op::thrfrg>(b, OperandB{});
  }
  template <Arranged T>
  TILEWORK_HOST_DEVICE constexpr auto thrfrg_C(T&& c) const {
    return detail::rearrange<detail::op::thrfrg>(c, OperandC{});
  }
  /// @}

  /// The extent of the tile along M, N or K.
  template <int I>
  TILEWORK_HOST_DEVICE constexpr auto tile_size_mnk() const {
    using Chosen = tuple_element_t<I, decltype(append<3>(Permutation{}, X{}))>;
    if constexpr (std::is_same_v<Chosen, X>) {
      return size<I>(AtomShape_MNK{}) * size<I + 1>(ThrLayoutVMNK{});
    } else {
      return size(Chosen{});
    }
  }
};

/// One thread of a `TiledMMA`.
template <class Tiled, class Index>
struct ThrMMA : Tiled {
  Index thread;

  /// This thread's view of an (M,K,...) tensor, as (value in atom, m, k, ...).
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_A(T&& a) const {
    return detail::view_at(a.data(),
                           detail::perform<detail::op::partition_A>(a.layout(), thread, typename Tiled::OperandA{}));
  }
  /// This thread's view of an (N,K,...) tensor, as (value in atom, n, k, ...).
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_B(T&& b) const {
    return detail::view_at(b.data(),
                           detail::perform<detail::op::partition_B>(b.layout(), thread, typename Tiled::OperandB{}));
  }
  /// This thread's view of an (M,N,...) tensor, as (value in atom, m, n, ...).
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_C(T&& c) const {
    return detail::view_at(c.data(),
                           detail::perform<detail::op::partition_C>(c.layout(), thread, typename Tiled::OperandC{}));
  }

  /// Zeroed registers for this thread's share of A.
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_fragment_A(T&& a) const {
    return Tiled::make_fragment_A(partition_A(a));
  }
  /// Zeroed registers for this thread's share of B.
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_fragment_B(T&& b) const {
    return Tiled::make_fragment_B(partition_B(b));
  }
  /// Zeroed registers for this thread's share of C.
  template <TensorLike T>
  TILEWORK_HOST_DEVICE constexpr auto partition_fragment_C(T&& c) const {
    return Tiled::make_fragment_C(partition_C(c));
  }
};

/// A `TiledMMA`, as opposed to a bare atom.
template <class T>
concept TiledMmaLike = MmaLike<T> && requires { typename T::ThrLayoutVMNK; };

/// Tiles an atom or an operation.
/// @code
/// make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{}, Layout<Shape<_2, _2>>{}, Tile<_32, _32, _16>{})  // 128 threads
/// @endcode
template <class Op, LayoutLike AtomLayout = Layout<Shape<_1, _1, _1>, Stride<_0, _0, _0>>,
          TupleLike Permutation = Tile<X, X, X>>
  requires MmaLike<Op> || MmaOperation<Op>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_mma(Op const&, AtomLayout const& = {}, Permutation const& = {}) {
  return TiledMMA<std::conditional_t<MmaLike<Op>, Op, MMA_Atom<Op>>, AtomLayout, Permutation>{};
}

/// The number of threads, in all or along one mode of (V,M,N,K).
template <int... I, TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto size(Mma const& mma) {
  return size<I...>(mma.get_thr_layout_vmnk());
}

/// The extent of the tile along M, N or K.
template <int I, TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto tile_size(Mma const& mma) {
  return mma.template tile_size_mnk<I>();
}

/// The (M,N,K) that the tiling covers at once.
template <TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto tile_shape(Mma const& mma) {
  return make_shape(tile_size<0>(mma), tile_size<1>(mma), tile_size<2>(mma));
}

/// The shape of a thread's share of an (m, k) tile of A: (values, m, k).
template <TiledMmaLike Mma, TupleLike S>
TILEWORK_HOST_DEVICE constexpr auto partition_shape_A(Mma const&, S const& tile) {
  return get<0>(detail::perform<detail::op::partition_A>(make_layout(tile), _0{}, typename Mma::OperandA{})).shape();
}
/// The shape of a thread's share of an (n, k) tile of B: (values, n, k).
template <TiledMmaLike Mma, TupleLike S>
TILEWORK_HOST_DEVICE constexpr auto partition_shape_B(Mma const&, S const& tile) {
  return get<0>(detail::perform<detail::op::partition_B>(make_layout(tile), _0{}, typename Mma::OperandB{})).shape();
}
/// The shape of a thread's share of an (m, n) tile of C: (values, m, n).
template <TiledMmaLike Mma, TupleLike S>
TILEWORK_HOST_DEVICE constexpr auto partition_shape_C(Mma const&, S const& tile) {
  return get<0>(detail::perform<detail::op::partition_C>(make_layout(tile), _0{}, typename Mma::OperandC{})).shape();
}

/// Zeroed accumulators for a tile of C.
template <TiledMmaLike Mma, TupleLike S>
TILEWORK_HOST_DEVICE constexpr auto partition_fragment_C(Mma const& mma, S const& tile) {
  return Mma::make_fragment_C(partition_shape_C(mma, tile));
}

}  // namespace tilework
