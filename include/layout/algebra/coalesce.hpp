// Fewer modes for the same function: coalesce, flatten and filter.
#pragma once

#include "../engine/perform.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// Merges neighbours that are known to continue one another, and drops modes of extent 1.
/// With `keep_last`, a last leaf of extent 1 stays, because it is the one that counts on past the size.
TILEWORK_CONSTEXPR List merge(Workspace& w, List const& flat, bool keep_last) {
  List merged(w);
  for (int i = 0; i < flat.size(); ++i) {
    Node const& next = flat[i];
    if (next.extent.is(1) && !(keep_last && i + 1 == flat.size())) continue;
    if (merged.size() > 0 && merged.back().axis == next.axis && next.stride.known() &&
        (merged.back().extent * merged.back().stride).is(next.stride.number)) {
      merged.back().extent = merged.back().extent * next.extent;
    } else {
      merged.push(next);
    }
  }
  return merged;
}

/// A layout as a mixed radix: the digits of an index are its coordinates in these modes, and the last is unbounded.
TILEWORK_CONSTEXPR List radix(Workspace& w, Node const& layout) {
  List modes = merge(w, leaves(w, layout), true);
  if (modes.size() == 0) modes.push(unit());
  return modes;
}

/// Applies `function` to each mode of `layout` that has a partner in the tuple `guide`. Other modes stay, or are
/// dropped.
template <class Function>
TILEWORK_CONSTEXPR Node by_mode(Workspace& w, Node const& layout, Node const& guide, bool keep_others,
                                Function function) {
  if (guide.rank > layout.rank) {
    w.refuse("{} has {} modes, but {} has only {}", guide, guide.rank, layout, layout.rank);
    return layout;
  }
  List modes(w);
  for (int i = 0; i < guide.rank; ++i) modes.push(function(w, layout[i], guide[i]));
  if (keep_others) modes.push_modes(layout, guide.rank);
  return modes.nest();
}

TILEWORK_CONSTEXPR Node coalesce(Workspace& w, Node const& layout, Node const& profile = keep()) {
  if (profile.is(Kind::tuple)) return by_mode(w, layout, profile, true, coalesce);
  List const flat = leaves(w, layout);
  for (Node const& mode : flat) {
    if (mode.extent.is(0)) return leaf(0, 0);
  }
  return merge(w, flat, false).layout();
}

TILEWORK_CONSTEXPR Node flatten(Workspace& w, Node const& node) {
  if (node.is(Kind::composed)) return with_domain(w, node, flatten(w, domain(node)));
  return node.branches() ? leaves(w, node).as(node.kind) : node;
}

/// Gives extent 1 to the leaves whose stride is known to be 0.
TILEWORK_CONSTEXPR Node drop_known_repeats(Workspace& w, Node const& layout) {
  List const flat = leaves(w, layout);
  for (Node& mode : flat) {
    if (mode.stride.is(0) && !mode.extent.is(0)) mode.extent = 1;
  }
  return graft(w, layout, flat);
}

TILEWORK_CONSTEXPR void require_no_hidden_repeat(Workspace& w, Node const& mode) {
  w.require(either(!equal(mode.stride, 0), mode.extent <= 1),
            "the mode {}:0 has a run-time stride, so the result's type cannot show that it repeats; make the 0 static",
            mode.extent);
}

TILEWORK_CONSTEXPR Node filter_zeros(Workspace& w, Node const& layout) {
  List const flat = leaves(w, drop_known_repeats(w, layout));
  for (Node& mode : flat) {
    if (mode.stride.known()) continue;
    if (mode.extent.known()) require_no_hidden_repeat(w, mode);
    if (!mode.extent.known()) mode.extent = choose(equal(mode.stride, 0), min(mode.extent, 1), mode.extent);
  }
  return graft(w, layout, flat);
}

TILEWORK_CONSTEXPR Node filter(Workspace& w, Node const& layout, Node const& profile) {
  if (profile.is(Kind::tuple)) return by_mode(w, layout, profile, true, filter);
  return coalesce(w, filter_zeros(w, layout));
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(coalesce, "Dc")
TILEWORK_DETAIL_OPERATION(flatten, "*")
TILEWORK_DETAIL_OPERATION(filter_zeros, "D")
TILEWORK_DETAIL_OPERATION(filter, "Dc")

}  // namespace detail

/// The same function with the fewest modes. With a tuple as `profile`, each of its modes is coalesced by itself.
/// Modes merge only where the types prove that they may.
/// @code
/// coalesce(Layout<Shape<_2, _1, _4>, Stride<_1, _7, _2>>{})  // _8:_1
/// @endcode
template <Arranged L, CoordLike... Profile>
TILEWORK_HOST_DEVICE constexpr auto coalesce(L&& layout, Profile const&... profile) {
  return detail::rearrange<detail::op::coalesce>(layout, profile...);
}

/// The same leaves without nesting.
template <Shaped L>
TILEWORK_HOST_DEVICE constexpr auto flatten(L&& layout) {
  return detail::rearrange<detail::op::flatten>(layout);
}

/// Gives extent 1 to each mode of stride 0. A static extent stays static, so a run-time 0 under one is refused.
template <Arranged L>
TILEWORK_HOST_DEVICE constexpr auto filter_zeros(L&& layout) {
  return detail::rearrange<detail::op::filter_zeros>(layout);
}

/// `coalesce(filter_zeros(layout))`: the same offsets, without the repeats that stride 0 makes.
template <Arranged L, CoordLike... Profile>
TILEWORK_HOST_DEVICE constexpr auto filter(L&& layout, Profile const&... profile) {
  return detail::rearrange<detail::op::filter>(layout, profile...);
}

}  // namespace tilework
