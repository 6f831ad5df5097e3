// Facts about a layout as a function: injectivity, equality, and the vectors that it allows.
#pragma once

#include "algebra/common.hpp"
#include "algebra/image.hpp"
#include "subbyte.hpp"

namespace tilework {
namespace detail {
namespace engine {

TILEWORK_CONSTEXPR bool require_known_offsets(Workspace& w, Node const& layout) {
  if (!is_known(layout)) w.refuse("each `?` must be static; on the host, pass Term(layout)");
  if (has_axes(domain(layout))) w.refuse("{} gives coordinates, not offsets", layout);
  return !w.refused;
}

/// Takes the digits that the leaves of `layout` need from `index`.
TILEWORK_CONSTEXPR int64_t consume_digits(Node const& layout, int64_t& index) {
  if (layout.children == nullptr) {
    int64_t const digit = index % layout.extent.number;
    index /= layout.extent.number;
    return (Value(digit) * layout.stride).number;
  }
  int64_t offset = 0;
  for (int i = 0; i < layout.rank; ++i)
    offset = compute_safely(Opcode::add, offset, consume_digits(layout.children[i], index));
  return offset;
}

/// A known, non-empty layout or a swizzle at an index. Unlike `index`, it takes no nodes, so it can run in long loops.
TILEWORK_CONSTEXPR int64_t value_at(Workspace& w, Node const& function, int64_t index) {
  if (function.is(Kind::swizzle)) return SwizzleBits(w, function)(index).number;
  if (!function.is(Kind::composed)) return consume_digits(function, index);
  int const nodes = w.node_count;
  Value const inner = function[1].extent + value_at(w, function[2], index);
  int64_t const offset = engine::index(w, function[0], number(inner)).extent.number;
  w.node_count = nodes;
  return offset;
}

/// Two indices meet if, in the highest leaf where they differ, the lower leaves can make up the difference.
TILEWORK_CONSTEXPR Node is_injective(Workspace& w, Node const& layout) {
  if (layout.is(Kind::composed) && layout[0].is(Kind::swizzle)) return is_injective(w, layout[2]);
  if (!layout.is_plain_layout()) w.refuse("the outer function {} is no swizzle", layout[0]);
  if (!require_known_offsets(w, layout) || is_empty(layout).is(1)) return number(1);
  List upward(w);
  for (Node const& mode : leaves(w, layout)) {
    if (mode.stride.is(0) && !mode.extent.is(1)) return number(0);
    upward.push(leaf(mode.extent, abs(mode.stride)));
  }
  List differences(w);
  Value span = 0;
  List const rising = sort_by_stride(w, upward).leaves;
  for (Node const& mode : rising) {
    Search search(w, differences);
    for (int64_t step = 1; step < mode.extent.number && !(span < mode.stride * step).is(1); ++step) {
      if (!search.may_reach(span + mode.stride * step)) continue;
      if (search.gave_up() || !span.known()) w.refuse("the modes interleave too much to decide");
      return number(0);
    }
    differences.push(leaf(mode.extent * 2 - 1, mode.stride));
    span = span + (mode.extent - 1) * mode.stride;
  }
  return number(1);
}

/// Coalesced, a plain layout has one spelling. Others are compared index by index.
TILEWORK_CONSTEXPR Node same_function(Workspace& w, Node const& a, Node const& b) {
  constexpr int64_t most_indices = 1 << 16;
  if (!require_known_offsets(w, a) || !require_known_offsets(w, b)) return number(0);
  w.require(size(a).known() && size(b).known(), overflow_cause);
  if (!size(a).same_as(size(b)) || size(a).is(0)) return number(size(a).same_as(size(b)));
  if (a.is_plain_layout() && b.is_plain_layout()) {
    Node const x = coalesce(w, a);
    Node const y = coalesce(w, b);
    bool same = x.rank == y.rank;
    for (int i = 0; same && i < x.rank; ++i)
      same = x[i].extent.same_as(y[i].extent) && x[i].stride.same_as(y[i].stride);
    return number(same);
  }
  w.require(size(a) <= most_indices, "swizzled layouts are compared only up to the size {}; slice them", most_indices);
  for (int64_t i = 0; i < size(a).number && !w.refused; ++i) {
    if (value_at(w, a, i) != value_at(w, b, i)) return number(0);
  }
  return number(1);
}

TILEWORK_CONSTEXPR Node vector_width(Workspace& w, Node const& layout, Node const& bits) {
  w.require(0 < bits.extent, "an element has at least one bit");
  int64_t width = 1;
  while (!w.refused && bits.extent.number <= 64 / width && in_aligned_runs(w, layout, 2 * width).is(1)) width *= 2;
  return number(width);
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(is_injective, "A")
TILEWORK_DETAIL_OPERATION(same_function, "AA")
TILEWORK_DETAIL_OPERATION(vector_width, "AI")

}  // namespace detail

/// 1 if no two indices give the same offset, and otherwise 0. The layout must be static, or a `Term`.
/// @code
/// static_assert(is_injective(Layout<Shape<_3, _2>, Stride<_2, _3>>{}));
/// @endcode
template <LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto is_injective(L const& layout) {
  return detail::perform<detail::op::is_injective>(layout);
}

/// 1 if the layouts have one size and the same offset at every index, however they nest; `==` compares spellings.
/// They must be static, or `Term`s.
template <LayoutLike A, LayoutLike B>
TILEWORK_HOST_DEVICE constexpr auto same_function(A const& a, B const& b) {
  return detail::perform<detail::op::same_function>(a, b);
}

/// The most elements of type `T`, up to 16 bytes, that the layout's type proves to be adjacent and aligned in every
/// run of consecutive indices.
template <class T, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto vector_width(L const& layout) {
  return detail::perform<detail::op::vector_width>(layout, Int<sizeof_bits_v<T>>{});
}

}  // namespace tilework
