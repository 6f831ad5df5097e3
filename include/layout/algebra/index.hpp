// A layout as a function: from an index or coordinate to an offset, and slicing.
#pragma once

#include "coalesce.hpp"

namespace tilework {
namespace detail {
namespace engine {

/// A swizzle flips `bits` bits above the lowest `base` by the bits `shift` places higher (lower, if that is negative).
struct SwizzleBits {
  int64_t bits, base, shift;

  TILEWORK_CONSTEXPR SwizzleBits(Workspace& w, Node const& node)
      : bits(node[0].extent.number), base(node[1].extent.number), shift(node[2].extent.number) {
    if (bits < 0 || base < 0 || base > 62 || shift < -62 || shift > 62 || bits > distance() ||
        base + bits + distance() > 62) {
      w.refuse("{} is no swizzle: its two runs of bits must not overlap, and must lie within bits 0 to 61", node);
      bits = base = shift = 0;
    }
  }

  TILEWORK_CONSTEXPR int64_t distance() const { return shift < 0 ? -shift : shift; }
  /// Offsets that stay together, in order.
  TILEWORK_CONSTEXPR int64_t grain() const { return int64_t(1) << base; }
  /// An offset stays within its aligned block of this size.
  TILEWORK_CONSTEXPR int64_t block() const { return bits == 0 ? 1 : grain() << (bits + (shift < 0 ? -shift : 0)); }
  /// Adding a multiple of this before the swizzle or after it is the same.
  TILEWORK_CONSTEXPR int64_t period() const { return bits == 0 ? 1 : grain() << (bits + distance()); }

  TILEWORK_CONSTEXPR Value operator()(Value offset) const {
    Value const source = offset & ((grain() << bits) - grain()) << (shift > 0 ? shift : 0);
    Value const factor = int64_t(1) << distance();
    return offset ^ (shift > 0 ? source / factor : source * factor);
  }
};

/// Whether offsets need 64 bits: some leaf is that wide, or the known leaves together reach past 32.
TILEWORK_CONSTEXPR bool needs_64_bits(Node const& layout, Value& reach) {
  if (layout.is(Kind::leaf)) {
    if (layout.extent.known() && layout.stride.known()) reach = reach + (layout.extent - 1) * abs(layout.stride);
    return is_wide(layout.extent) || is_wide(layout.stride) || is_wide(reach);
  }
  for (Node const& mode : layout) {
    if (needs_64_bits(mode, reach)) return true;
  }
  return false;
}

/// `threadIdx.x` is unsigned; as a coordinate it is an `int`, unless the layout is 64 bits wide.
TILEWORK_CONSTEXPR Value as_index(Value index, bool wide) {
  bool const is_unsigned = index.tape != nullptr && step_of(index).opcode == Opcode::unsigned_input;
  return is_unsigned && !wide ? with_width(index, false) : index;
}

/// The digits of `index` in the radix of `modes`. The last digit takes all that is left.
TILEWORK_CONSTEXPR List digits(Workspace& w, Value index, List const& modes) {
  List result(w);
  for (int i = 0; i + 1 < modes.size(); ++i) {
    result.push(number(index % modes[i].extent));
    index = index / modes[i].extent;
  }
  result.push(number(index));
  return result;
}

/// Walks a coordinate through a plain layout, and collects one term of the offset for each leaf that it fixes.
class Walk {
 public:
  List terms;
  List varying;  // for each term, whether its stride waits for run time
  List kept;     // the modes under `_`

  TILEWORK_CONSTEXPR Walk(Workspace& w, Node const& layout, Node const& coord) : terms(w), varying(w), kept(w), w_(w) {
    Value reach = 0;
    wide_ = needs_64_bits(layout, reach);
    visit(layout, coord);
  }

 private:
  TILEWORK_CONSTEXPR void visit(Node const& layout, Node const& coord) {
    if (coord.is(Kind::keep)) return kept.push(layout);
    if (coord.is(Kind::number)) return fix(layout, as_index(coord.extent, wide_));
    if (coord.rank != layout.rank) {
      w_.refuse("the coordinate {} has {} modes, but {} has {}", coord, coord.rank, layout, layout.rank);
      return;
    }
    for (int i = 0; i < coord.rank; ++i) visit(layout[i], coord[i]);
  }

  TILEWORK_CONSTEXPR void fix(Node const& layout, Value index) {
    List const modes = radix(w_, layout);
    if (modes.size() > 1)
      w_.require(0 <= index, "the index {} is negative, and has no coordinate in nested modes", index);
    for (int i = 0; i + 1 < modes.size(); ++i) {
      w_.require(0 < modes[i].extent, "an empty layout has no element {}", index);
    }
    List const coords = digits(w_, index, modes);
    for (int i = 0; i < modes.size(); ++i) {
      Value const coord = wide_ ? with_width(coords[i].extent, true) : coords[i].extent;
      terms.push(number(coord * modes[i].stride, modes[i].axis));
      varying.push(number(!modes[i].stride.known()));
    }
  }

  Workspace& w_;
  bool wide_ = false;
};

/// Adds terms: an integer, or a tuple if they lie along axes.
TILEWORK_CONSTEXPR Node sum(Workspace& w, List const& terms) {
  Value plain = 0;
  int axes = 0;
  for (Node const& term : terms) {
    if (term.axis == 0) plain = plain + term.extent;
    if (term.axis % axis_radix > axes) axes = int(term.axis % axis_radix);
  }
  if (axes == 0) return number(plain);
  if (!plain.is(0)) w.refuse("strides along axes, such as 1@0, cannot be added to plain offsets");
  List sums(w);
  for (int axis = 1; axis <= axes; ++axis) {
    List along(w);
    for (Node const& term : terms) {
      if (term.axis % axis_radix == axis) along.push(number(term.extent, term.axis / axis_radix));
    }
    sums.push(sum(w, along));
  }
  return sums.tuple();
}

/// The value of a layout or swizzle at a coordinate.
TILEWORK_CONSTEXPR Node index(Workspace& w, Node const& function, Node const& coord) {
  if (function.is(Kind::swizzle)) {
    if (!coord.is(Kind::number)) return w.refuse("a swizzle takes an offset, not {}", coord), number(0);
    return number(SwizzleBits(w, function)(coord.extent));
  }
  if (function.is(Kind::composed)) {
    Node const inner = index(w, function[2], coord);
    Value const offset = function[1].extent;
    if (offset.is(0)) return index(w, function[0], inner);
    if (!inner.is(Kind::number)) return w.refuse("an offset cannot be added to the coordinate {}", inner), number(0);
    return index(w, function[0], number(offset + inner.extent));
  }
  if (!function.is_plain_layout()) return w.refuse("{} is not a layout", function), number(0);
  Walk const walk(w, function, coord);
  if (walk.kept.size() > 0) w.refuse("the coordinate {} has a `_`, so it gives a slice and not an offset", coord);
  return sum(w, walk.terms);
}

/// The same offset as two terms, to be added to a pointer one after the other. In an unrolled loop the second is a
/// constant that fits in the instruction, and the first takes only a few values.
TILEWORK_CONSTEXPR Node index_in_two(Workspace& w, Node const& layout, Node const& coord) {
  if (layout.is(Kind::composed) && layout[0].is(Kind::swizzle) && !layout[1].extent.is(0) &&
      !has_axes(domain(layout))) {
    SwizzleBits const swizzle(w, layout[0]);
    Value const inner = index(w, layout[2], coord).extent;
    Value const within = inner & (swizzle.period() - 1);
    return branch(w, Kind::tuple, number(swizzle(layout[1].extent + within)), number(inner - within));
  }
  if (!layout.is_plain_layout() || has_axes(layout)) return branch(w, Kind::tuple, index(w, layout, coord), number(0));
  Walk const walk(w, layout, coord);
  Value halves[2] = {0, 0};
  for (int i = 0; i < walk.terms.size(); ++i) {
    Value& half = halves[walk.varying[i].extent.is(1) ? 0 : 1];
    half = half + walk.terms[i].extent;
  }
  return branch(w, Kind::tuple, number(halves[0]), number(halves[1]));
}

/// The layout of the modes under `_`, and the offset that the other modes fix.
TILEWORK_CONSTEXPR Node slice_and_offset(Workspace& w, Node const& coord, Node const& layout) {
  if (coord.is(Kind::keep)) return branch(w, Kind::tuple, layout, number(0));
  Walk const walk(w, domain(layout), coord);
  if (!layout.is(Kind::composed)) return branch(w, Kind::tuple, walk.kept.nest(), sum(w, walk.terms));

  // Under a swizzle, only whole periods may leave the layout.
  bool const simple = layout[0].is(Kind::swizzle) && layout[2].is_plain_layout();
  Node const inner = slice_and_offset(w, coord, layout[2]);
  Value inside = layout[1].extent;
  Value outside = 0;
  if (!inner[1].is(Kind::number)) w.refuse("an offset cannot be added to the coordinate {}", inner[1]);
  for (Node const& term : walk.terms) {
    Value& share = simple && known_multiple(term.extent, SwizzleBits(w, layout[0]).period()) ? outside : inside;
    share = share + term.extent;
  }
  if (!simple) inside = layout[1].extent + inner[1].extent;
  return branch(w, Kind::tuple, branch(w, Kind::composed, layout[0], number(inside), inner[0]), number(outside));
}

TILEWORK_CONSTEXPR Node slice(Workspace& w, Node const& coord, Node const& subject) {
  if (domain(subject).is_plain_layout()) return slice_and_offset(w, coord, subject)[0];
  if (coord.is(Kind::keep)) return subject;
  List kept(w);
  if (coord.is(Kind::number)) return kept.tuple();
  if (coord.rank != subject.rank)
    return w.refuse("{} has {} modes, but {} has {}", coord, coord.rank, subject, subject.rank);
  for (int i = 0; i < coord.rank; ++i) {
    coord[i].is(Kind::keep) ? kept.push(subject[i]) : kept.push_modes(slice(w, coord[i], subject[i]));
  }
  return kept.tuple();
}

}  // namespace engine

TILEWORK_DETAIL_OPERATION(index, "*C")
TILEWORK_DETAIL_NAMED_OPERATION(index_in_two, "index", "AC", index_in_two)
TILEWORK_DETAIL_OPERATION(slice_and_offset, "CA")
TILEWORK_DETAIL_OPERATION(slice, "C*")

template <>
inline constexpr bool is_hot<op::index> = true;
template <>
inline constexpr bool is_hot<op::index_in_two> = true;

/// What calling a layout gives: an offset, or a slice if the coordinate has a `_`.
template <class L, class Coordinate>
TILEWORK_HOST_DEVICE constexpr auto call_layout(L const& layout, Coordinate const& coord) {
  if constexpr (has_underscore<Coordinate>) {
    return perform<op::slice>(coord, layout);
  } else {
    return perform<op::index>(layout, coord);
  }
}

}  // namespace detail

/// The modes of a layout or tuple that `coord` marks with `_`.
template <CoordLike Coordinate, Shaped L>
TILEWORK_HOST_DEVICE constexpr auto slice(Coordinate const& coord, L const& layout) {
  return detail::perform<detail::op::slice>(coord, layout);
}

/// A slice and the offset of its first element.
///
/// Law: `layout(coord with c in place of its _) == offset + slice(c)`, under a swizzle too.
template <CoordLike Coordinate, LayoutLike L>
TILEWORK_HOST_DEVICE constexpr auto slice_and_offset(Coordinate const& coord, L const& layout) {
  return detail::perform<detail::op::slice_and_offset>(coord, layout);
}

}  // namespace tilework
