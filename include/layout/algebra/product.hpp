// The products: copies of a block, placed as a second layout says.
#pragma once

#include "compact.hpp"
#include "divide.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// Where each copy of `block` starts.
TILEWORK_CONSTEXPR Node place_copies(Workspace& w, Node const& block, Node const& copies) {
  Gaps gaps = find_gaps(w, block, 0);
  gaps.modes.push(leaf(1, gaps.period));  // the last mode of a radix is unbounded, so there are always enough repeats
  return w.refused ? copies : compose_radix(w, merge(w, gaps.modes, true), copies);
}

TILEWORK_CONSTEXPR Node logical_product(Workspace& w, Node const& block, Node const& tiler) {
  if (tiler.is(Kind::keep)) return block;
  if (tiler.is(Kind::tuple)) return by_mode(w, block, tiler, true, logical_product);
  return pair(w, block, place_copies(w, block, as_layout(tiler)));
}

TILEWORK_CONSTEXPR Node zipped_product(Workspace& w, Node const& block, Node const& tiler) {
  return unzip(w, logical_product(w, block, tiler), tiler);
}
TILEWORK_CONSTEXPR Node tiled_product(Workspace& w, Node const& block, Node const& tiler) {
  return spread_out(w, zipped_product(w, block, tiler), false);
}
TILEWORK_CONSTEXPR Node flat_product(Workspace& w, Node const& block, Node const& tiler) {
  return spread_out(w, zipped_product(w, block, tiler), true);
}

/// Pairs each mode of the block with the same mode of its copies.
TILEWORK_CONSTEXPR Node product_by_rank(Workspace& w, Node const& block, Node const& copies, bool block_first) {
  int const rank = block.rank > copies.rank ? block.rank : copies.rank;
  Node const inner = padded(w, block, rank);
  Node const outer = place_copies(w, inner, padded(w, copies, rank));
  List modes(w);
  for (int i = 0; i < rank; ++i) modes.push(block_first ? pair(w, inner[i], outer[i]) : pair(w, outer[i], inner[i]));
  return modes.nest();
}

TILEWORK_CONSTEXPR Node blocked_product(Workspace& w, Node const& block, Node const& copies) {
  return product_by_rank(w, block, copies, true);
}
TILEWORK_CONSTEXPR Node raked_product(Workspace& w, Node const& block, Node const& copies) {
  return product_by_rank(w, block, copies, false);
}

TILEWORK_CONSTEXPR Node tile_to_shape(Workspace& w, Node const& block, Node const& target, Node const& order) {
  if (block.rank > target.rank)
    return w.refuse("the block has {} modes, but the shape has only {}", block.rank, target.rank);
  Node const inner = padded(w, block, target.rank);
  List counts(w);
  for (int i = 0; i < target.rank; ++i) {
    Value const whole = size(target[i]);
    Value const part = size(inner[i]);
    w.require(both(0 < part, divides(part, whole)),
              "mode {} of the shape, {}, is no multiple of the block's {}; round it up", i, whole, part);
    counts.push(number(w.refused ? 1 : whole / part));
  }
  Node const copies =
      order.is(Kind::keep) ? column_major(w, counts.tuple()) : make_ordered_layout(w, counts.tuple(), order);
  return blocked_product(w, inner, copies);
}

TILEWORK_CONSTEXPR Node tile_to_shape_row_major(Workspace& w, Node const& block, Node const& target) {
  List order(w);
  for (int i = 0; i < target.rank; ++i) order.push(number(target.rank - i));
  return tile_to_shape(w, block, target, order.tuple());
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(logical_product, "DT")
TILEWORK_DETAIL_OPERATION(zipped_product, "DT")
TILEWORK_DETAIL_OPERATION(tiled_product, "DT")
TILEWORK_DETAIL_OPERATION(flat_product, "DT")
TILEWORK_DETAIL_OPERATION(blocked_product, "DL")
TILEWORK_DETAIL_OPERATION(raked_product, "DL")
TILEWORK_DETAIL_OPERATION(tile_to_shape, "DNc")
TILEWORK_DETAIL_NAMED_OPERATION(tile_to_shape_row_major, "tile_to_shape", "DN", tile_to_shape_row_major)

}  // namespace detail

/// (within a block, which copy), where `tiler` counts in whole copies of `block`.
///
/// Law: the result is `make_layout(block, composition(complement(block, enough), tiler))`, injective if both are.
/// @code
/// logical_product(Layout<_4, _2>{}, Layout<_4>{})  // (_4,(_2,_2)):(_2,(_1,_8))
/// @endcode
template <LayoutLike L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto logical_product(L const& block, T const& tiler) {
  return detail::perform<detail::op::logical_product>(block, tiler);
}

/// `logical_product`, arranged as ((block m, block n), (copy m, copy n, ...)).
template <LayoutLike L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto zipped_product(L const& block, T const& tiler) {
  return detail::perform<detail::op::zipped_product>(block, tiler);
}

/// `logical_product`, arranged as ((block m, block n), copy m, copy n, ...).
template <LayoutLike L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto tiled_product(L const& block, T const& tiler) {
  return detail::perform<detail::op::tiled_product>(block, tiler);
}

/// `logical_product`, arranged as (block m, block n, copy m, copy n, ...).
template <LayoutLike L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto flat_product(L const& block, T const& tiler) {
  return detail::perform<detail::op::flat_product>(block, tiler);
}

/// Whole blocks side by side: ((block m, copy m), (block n, copy n)).
template <LayoutLike L, LayoutLike Copies>
TILEWORK_HOST_DEVICE constexpr auto blocked_product(L const& block, Copies const& copies) {
  return detail::perform<detail::op::blocked_product>(block, copies);
}

/// Blocks interleaved element by element: ((copy m, block m), (copy n, block n)).
template <LayoutLike L, LayoutLike Copies>
TILEWORK_HOST_DEVICE constexpr auto raked_product(L const& block, Copies const& copies) {
  return detail::perform<detail::op::raked_product>(block, copies);
}

/// Repeats `block` until it has the given shape, which must be a multiple of it. `order` is that of the repeats:
/// `LayoutLeft`, `LayoutRight` or a `Step`.
template <LayoutLike L, IntTuple S, class Order = LayoutLeft>
TILEWORK_HOST_DEVICE constexpr auto tile_to_shape(L const& block, S const& shape,
                                                  [[maybe_unused]] Order const& order = {}) {
  if constexpr (std::is_same_v<Order, LayoutLeft>) {
    return detail::perform<detail::op::tile_to_shape>(block, shape);
  } else if constexpr (std::is_same_v<Order, LayoutRight>) {
    return detail::perform<detail::op::tile_to_shape_row_major>(block, shape);
  } else {
    return detail::perform<detail::op::tile_to_shape>(block, shape, order);
  }
}

}  // namespace tilework
