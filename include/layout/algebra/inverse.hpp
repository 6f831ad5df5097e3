// The inverses: from an offset back to an index.
#pragma once

#include "composition.hpp"
#include "image.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// Follows the strides 1, then that mode's extent, and so on, for as long as some leaf has the next.
TILEWORK_CONSTEXPR Node plain_right_inverse(Workspace& w, Node const& layout) {
  if (has_axes(layout)) return w.refuse("{} gives coordinates, not offsets", layout);
  if (is_empty(layout).is(1)) return leaf(0, 0);
  List const unused = merge(w, leaves(w, layout), false);
  List position(w);
  Value next = 1;
  for (Node const& mode : unused) {
    position.push(number(next));
    next = next * mode.extent;
  }

  List chain(w);
  Value reached = 1;
  for (int i = 0; i < unused.size() && reached.known(); ++i) {
    if (!unused[i].stride.is(reached.number)) continue;
    chain.push(leaf(unused[i].extent, position[i].extent));
    reached = reached * unused[i].extent;
    unused[i] = unit();
    i = -1;
  }

  // Run-time values may continue the chain. A static result cannot grow, so then that is refused.
  bool const stays_static = chain.size() > 0 && reached.known();
  bool undecided = !reached.known();
  int turns = 0;
  for (Node const& mode : unused) {
    undecided = undecided || !mode.stride.known();
    if (!mode.stride.is(0)) turns = stays_static ? 1 : turns + 1;
  }
  for (int turn = 0; undecided && turn < turns; ++turn) {
    Node link = unit();
    for (int i = unused.size() - 1; i >= 0; --i) {
      if (unused[i].stride.is(0)) continue;
      Value const continues = both(equal(unused[i].stride, reached), 1 < unused[i].extent);
      link = leaf(choose(continues, unused[i].extent, link.extent), choose(continues, position[i].extent, link.stride));
    }
    if (stays_static) {
      w.require(equal(link.extent, 1),
                "the run-time stride {} makes the inverse longer than its static type; make that stride static",
                reached);
    } else {
      chain.push(link);
      reached = reached * link.extent;
    }
  }

  Value mixed_signs = 0;
  for (Node const& mode : unused) mixed_signs = either(mixed_signs, both(mode.stride < 0, 1 < mode.extent));
  if (mixed_signs.is(1) && is_known(layout)) mixed_signs = Search(w, leaves(w, layout)).may_reach(reached);
  w.require(!mixed_signs,
            "with a negative stride, the offset {} may be a sum of several modes, which has no inverse here", reached);
  return merge(w, chain, false).layout();
}

TILEWORK_CONSTEXPR Node right_inverse(Workspace& w, Node const& layout) {
  if (layout.is_plain_layout()) return plain_right_inverse(w, layout);
  if (!layout[0].is(Kind::swizzle) || !layout[2].is_plain_layout() || !layout[1].extent.is(0)) {
    return w.refuse("only a swizzle of a plain layout at offset 0 has a right inverse");
  }
  // A swizzle is its own inverse. In a last block that is not full, it soon leaves what the inner layout covers.
  SwizzleBits const swizzle(w, layout[0]);
  Node const inner = plain_right_inverse(w, layout[2]);
  Value const covered = size(inner);
  Value length = covered / swizzle.block() * swizzle.block();
  if (covered.known()) {
    if (swizzle.block() / swizzle.grain() > 4096 && !length.is(covered.number))
      return w.refuse("the swizzle's last block is too large to search");
    while ((swizzle(length) + swizzle.grain() <= covered).is(1)) length = length + swizzle.grain();
    length = length + max(covered - swizzle(length), 0);
  } else {
    w.require(equal(length, covered), "the layout covers {} offsets, which is no whole number of swizzle blocks",
              covered);
  }
  return branch(w, Kind::composed, inner, number(0), branch(w, Kind::composed, layout[0], number(0), leaf(length, 1)));
}

/// The sorted strides are the radix of an offset, and each digit is the coordinate in one leaf.
TILEWORK_CONSTEXPR Node plain_left_inverse(Workspace& w, Node const& layout) {
  if (has_axes(layout)) return w.refuse("{} gives coordinates, not offsets", layout);
  List const modes = radix(w, layout);
  Value last_position = 1;
  for (int i = 0; i + 1 < modes.size(); ++i) last_position = last_position * modes[i].extent;
  SortedLeaves const sorted = sort_by_stride(w, modes);

  List result(w);
  Node open = unit();  // the leaf whose digit is being sized; at first, the offsets below the least stride
  open.stride = 1;
  Value position = 0;
  Value carried = 0;
  auto const require_fit = [&](Value idle, Value largest_digit) {
    w.require(either(either(idle, largest_digit < open.extent), equal(position, last_position)),
              "the mode {}:{} overlaps the modes below it, so an offset does not tell its coordinate", open.extent,
              open.stride);
  };
  for (int i = 0; i < sorted.leaves.size() && !w.refused; ++i) {
    Node const& next = sorted.leaves[i];
    Value const idle = next.stride.known() ? 0 : either(equal(next.extent, 1), equal(next.stride, 0));
    w.require(either(idle, 0 < next.stride), "the stride {} is negative, and a layout has no negative indices",
              next.stride);
    w.require(either(idle, divides(open.stride, next.stride)), "the stride {} is no multiple of the next smaller, {}",
              next.stride, open.stride);
    Value const base = choose(idle, 1, next.stride / open.stride);
    result.push(leaf(base, position));
    require_fit(idle, min(base - 1, open.extent - 1 + carried));
    carried = choose(idle, carried, (open.extent - 1 + carried) / base);
    open = leaf(choose(idle, open.extent, next.extent), choose(idle, open.stride, next.stride));
    position = choose(idle, position, sorted.position[i].extent);
  }
  require_fit(0, open.extent - 1 + carried);
  result.push(leaf(open.extent, position));
  return w.refused ? unit() : merge(w, result, false).layout();
}

TILEWORK_CONSTEXPR Node left_inverse(Workspace& w, Node const& layout) {
  if (is_empty(domain(layout)).is(1)) return leaf(0, 0);
  if (layout.is_plain_layout()) return plain_left_inverse(w, layout);
  if (!layout[0].is(Kind::swizzle) || !layout[2].is_plain_layout()) {
    return w.refuse("only a swizzle of a plain layout has a left inverse");
  }
  Node const unswizzled = branch(w, Kind::composed, layout[0], number(0), leaf(cosize(w, layout).extent, 1));
  return branch(w, Kind::composed, plain_left_inverse(w, layout[2]), number(layout[1].extent * -1), unswizzled);
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(right_inverse, "A")
TILEWORK_DETAIL_OPERATION(left_inverse, "A")

}  // namespace detail

/// The indices of the offsets 0, 1, 2 and on, for as long as `layout` reaches them all.
///
/// Law: `layout(result(i)) == i`, and for an injective layout no longer result exists.
/// @code
/// right_inverse(Layout<Shape<_4, _2>, Stride<_2, _1>>{})  // (_2,_4):(_4,_1)
/// @endcode
template <LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto right_inverse(L const& layout) {
  return detail::perform<detail::op::right_inverse>(layout);
}

/// An index for every offset that `layout` reaches.
///
/// Law: `layout(result(layout(i))) == layout(i)`; for an injective layout, `result(layout(i)) == i`.
template <LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto left_inverse(L const& layout) {
  return detail::perform<detail::op::left_inverse>(layout);
}

}  // namespace tilework
