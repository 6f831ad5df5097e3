// The divides: a layout cut into tiles, as (within a tile, which tile).
#pragma once

#include "complement.hpp"
#include "composition.hpp"

namespace tilework {
namespace detail {
namespace engine {

TILEWORK_CONSTEXPR Node logical_divide(Workspace& w, Node const& layout, Node const& tiler) {
  if (tiler.is(Kind::keep)) return layout;
  if (tiler.is(Kind::tuple)) return by_mode(w, layout, tiler, true, logical_divide);
  Value const count = size(layout);
  Gaps const gaps = find_gaps(w, as_layout(tiler), count);
  w.require(either(equal(gaps.first_hole, no_hole), count <= gaps.first_hole),
            "copies of the tile leave a gap at element {} of {}; give the tile strides that divide one another",
            gaps.first_hole, count);
  if (w.refused) return pair(w, layout, unit());
  return compose(w, layout, pair(w, as_layout(tiler), fill_gaps(w, {gaps.modes, gaps.period, 0, no_hole}, count)));
}

/// Turns modes `((a0,b0),(a1,b1),c)` into `((a0,a1),(b0,b1,c))`, as deep as the tiler goes.
/// A mode under `_` is taken as already in two parts if it has two, and otherwise as one whole tile.
TILEWORK_CONSTEXPR Node unzip(Workspace& w, Node const& layout, Node const& tiler) {
  if (!tiler.is(Kind::tuple) || w.refused) return layout.rank == 2 ? layout : pair(w, layout, unit());
  List firsts(w);
  List seconds(w);
  for (int i = 0; i < tiler.rank; ++i) {
    Node const halves = unzip(w, layout[i], tiler[i]);
    firsts.push(halves[0]);
    seconds.push(halves[1]);
  }
  seconds.push_modes(layout, tiler.rank);
  return pair(w, firsts.nest(), seconds.nest());
}

/// `(a,(b,c))` as `(a,b,c)`. With `both`, the modes of `a` are spread out too.
TILEWORK_CONSTEXPR Node spread_out(Workspace& w, Node const& zipped, bool both) {
  List modes(w);
  both&& zipped[0].rank > 1 ? modes.push_modes(zipped[0]) : modes.push(zipped[0]);
  zipped[1].rank > 1 ? modes.push_modes(zipped[1]) : modes.push(zipped[1]);
  return modes.nest();
}

TILEWORK_CONSTEXPR Node zipped_divide(Workspace& w, Node const& layout, Node const& tiler) {
  return unzip(w, logical_divide(w, layout, tiler), tiler);
}
TILEWORK_CONSTEXPR Node tiled_divide(Workspace& w, Node const& layout, Node const& tiler) {
  return spread_out(w, zipped_divide(w, layout, tiler), false);
}
TILEWORK_CONSTEXPR Node flat_divide(Workspace& w, Node const& layout, Node const& tiler) {
  return spread_out(w, zipped_divide(w, layout, tiler), true);
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(logical_divide, "DT")
TILEWORK_DETAIL_OPERATION(zipped_divide, "DT")
TILEWORK_DETAIL_OPERATION(tiled_divide, "DT")
TILEWORK_DETAIL_OPERATION(flat_divide, "DT")

}  // namespace detail

/// Splits a layout, or each mode under a tuple, into (within a tile, which tile).
///
/// Law: the result is `composition(layout, make_layout(tiler, complement(tiler, size(layout))))`, and every element
/// appears. The last tile may overhang the last leaf.
/// @code
/// logical_divide(Layout<_24>{}, Layout<_4, _2>{})  // (_4,(_2,_3)):(_2,(_1,_8))
/// @endcode
template <Arranged L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto logical_divide(L&& layout, T const& tiler) {
  return detail::rearrange<detail::op::logical_divide>(layout, tiler);
}

/// `logical_divide`, arranged as ((tile m, tile n), (rest m, rest n, ...)).
template <Arranged L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto zipped_divide(L&& layout, T const& tiler) {
  return detail::rearrange<detail::op::zipped_divide>(layout, tiler);
}

/// `logical_divide`, arranged as ((tile m, tile n), rest m, rest n, ...).
template <Arranged L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto tiled_divide(L&& layout, T const& tiler) {
  return detail::rearrange<detail::op::tiled_divide>(layout, tiler);
}

/// `logical_divide`, arranged as (tile m, tile n, rest m, rest n, ...).
template <Arranged L, Tiler T>
TILEWORK_HOST_DEVICE constexpr auto flat_divide(L&& layout, T const& tiler) {
  return detail::rearrange<detail::op::flat_divide>(layout, tiler);
}

}  // namespace tilework
