// TiledCopy: a copy atom repeated over threads and values, and each thread's share of the source and destination.
#pragma once

#include "copy_atom.hpp"
#include "share.hpp"
#include "tiled_mma.hpp"
#include "tiling/copy.hpp"

namespace tilework {
namespace detail {

/// What one thread reads of a tensor, or writes. `Tested` is a parameter so that it is part of the function's name: one
/// program may link builds with and without the tests.
template <bool Reads, bool Tested, class Tiled, Integral Index, TensorLike T>
TILEWORK_HOST_DEVICE constexpr auto share_of(T& tensor, Index thread) {
  using Op = std::conditional_t<Reads, op::partition_S, op::partition_D>;
  using Side = std::conditional_t<Reads, typename Tiled::ValLayoutSrc, typename Tiled::ValLayoutDst>;
  auto const plan = perform<Op>(tensor.layout(), thread, typename Tiled::TiledLayout_TV{}, typename Tiled::Tiler_MN{},
                                typename Tiled::ValLayoutRef{}, Side{}, Int<aligned_elements<Tiled, Reads>()>{});
  using Plan = Bare<decltype(plan)>;
  constexpr int apart = int(tuple_element_t<1, Plan>::value);
  auto const view = view_at(tensor.data(), slot<0>(plan));
  if constexpr (Tested && tuple_element_t<2, Plan>::value != 0) {
    auto const extents = product_each(tensor.shape());
    auto const identity = make_identity_tensor(extents);
    auto const places = share_of<Reads, false, Tiled>(identity, thread);
    TileTest<Bare<decltype(places)>, Bare<decltype(extents)>> const first{places, extents, 0, true};
    return make_share<apart>(view, make_tensor(first, view.shape()));
  } else if constexpr (apart != 0) {
    return make_share<apart>(view, Untested{});
  } else {
    return view;
  }
}

}  // namespace detail

template <class Tiled, class Index>
struct ThrCopy;

/// `Atom` repeated over a tile of shape `TileShape`, where `ThreadValues` maps (thread, value) to the tile's
/// column-major index.
template <CopyLike Atom, LayoutLike ThreadValues, TupleLike TileShape>
struct TiledCopy : Atom {
  using TiledLayout_TV = ThreadValues;
  using Tiler_MN = TileShape;
  using TiledNumThr = decltype(size<0>(ThreadValues{}));
  using TiledNumVal = decltype(size<1>(ThreadValues{}));
  static_assert(is_static_v<ThreadValues> && is_static_v<TileShape>, "a TiledCopy's arrangement must be static");

  /// One thread's view.
  template <Integral Index>
  TILEWORK_HOST_DEVICE constexpr auto get_slice(Index thread) const {
    return ThrCopy<TiledCopy, Index>{thread};
  }
  /// Another name for `get_slice`.
  template <Integral Index>
  TILEWORK_HOST_DEVICE constexpr auto get_thread_slice(Index thread) const {
    return get_slice(thread);
  }

  /// (thread, value) to the index in the tile that the thread reads.
  TILEWORK_HOST_DEVICE constexpr auto get_layoutS_TV() const {
    return detail::perform<detail::op::side_thread_values>(ThreadValues{}, typename Atom::ValLayoutRef{},
                                                           typename Atom::ValLayoutSrc{});
  }
  /// (thread, value) to the index in the tile that the thread writes.
  TILEWORK_HOST_DEVICE constexpr auto get_layoutD_TV() const {
    return detail::perform<detail::op::side_thread_values>(ThreadValues{}, typename Atom::ValLayoutRef{},
                                                           typename Atom::ValLayoutDst{});
  }
};

/// One thread of a `TiledCopy`.
template <class Tiled, class Index>
struct ThrCopy {
  using ThreadValues = typename Tiled::TiledLayout_TV;
  using TileShape = typename Tiled::Tiler_MN;
  using Reference = typename Tiled::ValLayoutRef;
  Index thread;

  /// What this thread reads, as ((value in atom, atom), tile m, tile n, ...).
  ///
  /// The tiling may overhang the tensor. An access to an element out there is refused in the simulator, and on a GPU
  /// with `TILEWORK_CHECKED`.
  template <TensorLike T, bool Tested = detail::shares_know_their_tile>
  TILEWORK_HOST_DEVICE constexpr auto partition_S(T&& from) const {
    return detail::share_of<true, Tested, Tiled>(from, thread);
  }
  /// What this thread writes, in the same arrangement.
  template <TensorLike T, bool Tested = detail::shares_know_their_tile>
  TILEWORK_HOST_DEVICE constexpr auto partition_D(T&& to) const {
    return detail::share_of<false, Tested, Tiled>(to, thread);
  }

  /// A fragment that is already this thread's, regrouped to match the partitions. No data moves.
  template <TensorLike T>
  TILEWORK_HOST_DEVICE static constexpr auto retile_D(T&& fragment) {
    return detail::rearrange<detail::op::retile>(fragment, ThreadValues{}, TileShape{}, size<1>(Reference{}));
  }
  /// The same as `retile_D`, for a fragment that is the source.
  template <TensorLike T>
  TILEWORK_HOST_DEVICE static constexpr auto retile_S(T&& fragment) {
    return retile_D(fragment);
  }
};

/// A `TiledCopy`, as opposed to a bare atom.
template <class T>
concept TiledCopyLike = CopyLike<T> && requires { typename T::TiledLayout_TV; };

/// Tiles an atom by a (thread, value) layout over a tile of the given shape.
template <CopyLike Atom, LayoutLike ThreadValues, TupleLike TileShape>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_impl(Atom const&, ThreadValues const&, TileShape const&) {
  return TiledCopy<Atom, ThreadValues, TileShape>{};
}

/// Threads arranged as `threads`, each with a block arranged as `values`. Both map coordinates to numbers.
/// @code
/// make_tiled_copy(atom, Layout<Shape<_32, _4>, Stride<_4, _1>>{}, Layout<Shape<_1, _8>>{})  // a 32x32 tile
/// @endcode
template <CopyLike Atom, LayoutLike Threads, LayoutLike Values = Layout<_1, _0>>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy(Atom const& atom, Threads const& threads,
                                                    Values const& values = {}) {
  auto const tiling = detail::perform<detail::op::copy_tiling>(threads, values);
  return make_tiled_copy_impl(atom, get<0>(tiling), get<1>(tiling));
}

/// The copy that gives each thread the values of A that `mma` wants it to have.
template <CopyLike Atom, TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_A(Atom const& atom, Mma const& mma) {
  return make_tiled_copy_impl(atom, mma.get_layoutA_TV(), select<0, 2>(tile_shape(mma)));
}
/// The same as `make_tiled_copy_A` for B, whose tile is (n, k).
template <CopyLike Atom, TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_B(Atom const& atom, Mma const& mma) {
  return make_tiled_copy_impl(atom, mma.get_layoutB_TV(), select<1, 2>(tile_shape(mma)));
}
/// The same as `make_tiled_copy_A` for C, whose tile is (m, n).
template <CopyLike Atom, TiledMmaLike Mma>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_C(Atom const& atom, Mma const& mma) {
  return make_tiled_copy_impl(atom, mma.get_layoutC_TV(), select<0, 1>(tile_shape(mma)));
}

/// The copy whose threads hold the values that those of `other` read.
template <CopyLike Atom, TiledCopyLike Other>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_S(Atom const& atom, Other const& other) {
  return make_tiled_copy_impl(atom, other.get_layoutS_TV(), typename Other::Tiler_MN{});
}
/// The copy whose threads hold the values that those of `other` write.
template <CopyLike Atom, TiledCopyLike Other>
TILEWORK_HOST_DEVICE constexpr auto make_tiled_copy_D(Atom const& atom, Other const& other) {
  return make_tiled_copy_impl(atom, other.get_layoutD_TV(), typename Other::Tiler_MN{});
}

/// The number of threads.
template <TiledCopyLike Tiled>
TILEWORK_HOST_DEVICE constexpr auto size(Tiled const&) {
  return typename Tiled::TiledNumThr{};
}

}  // namespace tilework
