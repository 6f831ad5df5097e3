// The algebra of a TiledCopy, which the calculator shares. Needs no CUDA header.
#pragma once

#include "../../layout/algebra/inverse.hpp"
#include "../../layout/algebra/product.hpp"
#include "../../layout/local.hpp"

namespace tilework::detail {
namespace engine {

/// `thread_values` maps (thread, value) to the index in a tile as the atom's `reference` side holds it; the result is
/// the same for the atom's `side`, as (thread, (value in atom, atom)).
TILEWORK_CONSTEXPR Node side_thread_values(Workspace& w, Node const& thread_values, Node const& reference,
                                           Node const& side) {
  for (int i = 0; i < 2; ++i) {
    w.require(divides(size(reference[i]), size(thread_values[i])),
              "the tiling has {} {}, which is no multiple of the atom's {}", size(thread_values[i]),
              i == 0 ? "threads" : "values for each thread", size(reference[i]));
  }
  Node const atoms = zipped_divide(w, thread_values, product_each(w, reference));
  Node const within = compose(w, atoms[0], compose(w, right_inverse(w, reference), side));
  if (w.refused) return pair(w, unit(), pair(w, leaf(size(side[1]), 1), unit()));
  return pair(w, coalesce(w, pair(w, within[0], atoms[1][0])),
              pair(w, coalesce(w, within[1]), coalesce(w, atoms[1][1])));
}

/// Whether the types leave open that copies of `tiler` reach past the layout. Coordinates may: they make predicates.
TILEWORK_CONSTEXPR Node may_overhang(Workspace&, Node const& layout, Node const& tiler) {
  Node const plain = domain(layout);
  bool whole = true;
  for (int i = 0; i < tiler.rank && i < plain.rank; ++i) whole = whole && divides(size(tiler[i]), size(plain[i])).is(1);
  return number(!whole && !has_axes(plain));
}

/// A static distance from thread 0's first vector to another thread's that is no multiple of `alignment`; of several,
/// the least aligned. It is 0 if there is none, or if a thread's values cannot be adjacent anyway. A vector that is not
/// known to lie in the tile proves nothing, since a guard may skip it.
TILEWORK_CONSTEXPR int64_t misaligning_distance(Workspace& w, Node const& plain, Node const& parts, Node const& tiler,
                                                Node const& thread_values, int64_t alignment) {
  bool adjacent = false;
  for (Node const& mode : leaves(w, pair(w, parts[0][1], parts[1])))
    adjacent = adjacent || (!mode.extent.is(1) && !equal(mode.stride, 1).is(0));
  if (w.refused || !adjacent || has_axes(plain)) return 0;

  int64_t found = 0;
  Value thread = 1;
  for (Node const& mode : leaves(w, parts[0][0])) {
    if ((1 < mode.extent).is(1) && divides(alignment, mode.stride).is(0) && mode.stride.known() && thread.known()) {
      Node const extents = product_each(w, plain);
      Node const places = zipped_divide(w, make_identity_layout(w, extents), tiler)[0];
      Node const last = branch(w, Kind::tuple, number(thread), number(size(thread_values[1][0]) - 1));
      Node const place = index(w, places, index(w, thread_values, last));
      bool inside = true;
      for (int i = 0; i < place.rank; ++i) inside = inside && (place[i].extent < extents[i].extent).is(1);
      int64_t const distance = abs(mode.stride).number;
      if (inside && (found == 0 || (distance & -distance) < (found & -found))) found = distance;
    }
    thread = thread * mode.extent;
  }
  return found;
}

/// (the share's layout and offset, `misaligning_distance`, `may_overhang`)
TILEWORK_CONSTEXPR Node partition_copy(Workspace& w, Node const& layout, Node const& thread, Node const& thread_values,
                                       Node const& tiler, Node const& reference, Node const& side,
                                       Node const& alignment) {
  Node const mine = thread_coord(w, leaf(size(thread_values[0]), 1), thread)[0];
  Node const tiles = zipped_divide(w, domain(layout), tiler);
  Node const by_thread = side_thread_values(w, thread_values, reference, side);
  Node const parts = pair(w, compose(w, tiles[0], by_thread), tiles[1]);
  Node const at = thread.extent.known() ? mine : thread;  // the same, without a needless remainder
  Node const coord = branch(w, Kind::tuple, branch(w, Kind::tuple, at, keep()), all_modes(w, tiles[1]));
  Node const share = slice_and_offset(w, coord, with_domain(w, layout, parts));
  if (w.refused) return branch(w, Kind::tuple, share, number(0), number(0));
  bool const matters = !thread.extent.known() && !alignment.extent.is(1);
  int64_t const apart =
      matters ? misaligning_distance(w, domain(layout), parts, tiler, by_thread, alignment.extent.number) : 0;
  return branch(w, Kind::tuple, share, number(apart), may_overhang(w, layout, tiler));
}

/// A fragment is (value, m, k, ...). One tile of the copy takes all of mode 0 and the first few of each other mode:
/// as many as the tiling's further values move along that mode of the tile.
TILEWORK_CONSTEXPR Node retile(Workspace& w, Node const& any, Node const& thread_values, Node const& tiler,
                               Node const& per_atom) {
  Node const fragment = domain(any);
  if (fragment.rank <= tiler.rank)
    return w.refuse("a fragment has a mode of values and one for each of the tile's {}", tiler.rank), any;
  Value const given = size(fragment[0]);
  w.require(divides(given, size(thread_values[1])),
            "mode 0 has {} values, which do not divide the tiling's {} for each thread", given, size(thread_values[1]));
  Node const further = logical_divide(w, thread_values[1], number(given))[1];
  List const moves = merge(w, leaves(w, compose(w, make_identity_layout(w, product_each(w, tiler)), further)), false);

  List within(w);
  List result(w);
  result.push(unit());
  for (int mode = 1; mode <= tiler.rank; ++mode) {
    Value count = 1;
    for (Node const& move : moves) count = move.axis == mode ? count * move.extent : count;
    w.require(divides(count, size(fragment[mode])), "mode {} has {} values, which is no multiple of the {} in one tile",
              mode, size(fragment[mode]), count);
    Node const halves = logical_divide(w, fragment[mode], number(count));
    within.push(halves[0]);
    result.push(halves[1]);
  }
  result.push_modes(fragment, tiler.rank + 1);

  List values(w);
  values.push(fragment[0]);
  for (Node const& move : moves) {
    if (move.axis == 0) return w.refuse("the tiling gives a thread the same element twice"), any;
    Value place = 1;
    for (Node const& other : moves)
      place = other.axis == move.axis ? choose(other.stride < move.stride, place * other.extent, place) : place;
    values.push(compose(w, within[int(move.axis) - 1], leaf(move.extent, place)));
  }
  result[0] = logical_divide(w, values.nest(), per_atom);
  return with_domain(w, any, result.nest());
}

/// The (thread, value) layout and the tile of threads that each take a block of values.
TILEWORK_CONSTEXPR Node copy_tiling(Workspace& w, Node const& threads, Node const& values) {
  Node const owners = raked_product(w, threads, values);
  Node const inverse = right_inverse(w, owners);
  w.require(equal(size(inverse), size(owners)), "each layout must give every number from 0 up to its size once");
  Node const counts = column_major(w, branch(w, Kind::tuple, number(size(threads)), number(size(values))));
  return branch(w, Kind::tuple, compose(w, inverse, counts), product_each(w, owners));
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(partition_S, "partition_S", "AI|LTLLI", partition_copy)
TILEWORK_DETAIL_NAMED_OPERATION(partition_D, "partition_D", "AI|LTLLI", partition_copy)
TILEWORK_DETAIL_NAMED_OPERATION(copy_tiling, "make_tiled_copy", "LL", copy_tiling)
TILEWORK_DETAIL_NAMED_OPERATION(side_thread_values, "get_layout_TV", "L|LL", side_thread_values)
TILEWORK_DETAIL_OPERATION(retile, "A|LTI")
TILEWORK_DETAIL_OPERATION(may_overhang, "AT")

}  // namespace tilework::detail
