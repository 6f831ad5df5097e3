// The offsets that all of a TiledCopy's threads touch in a tile. Needs no CUDA header.
#pragma once

#include "../../layout/algebra/common.hpp"
#include "../../layout/properties.hpp"
#include "copy.hpp"

namespace tilework::detail {
namespace engine {

/// (access, vector) of one side of a tiled copy over all of `layout`. `copy` is (thread values, tiler, reference, side,
/// bits of an element, whether the copy takes the widest vectors that it finds).
TILEWORK_CONSTEXPR Node copy_access(Workspace& w, Node const& layout, Node const& copy) {
  Node const tiles = zipped_divide(w, domain(layout), copy[1]);
  Node const tile = compose(w, tiles[0], side_thread_values(w, copy[0], copy[2], copy[3]));
  Node values = pair(w, tile[1], tiles[1]);
  Node vector = number(size(copy[3][1]));
  if (copy[5].extent.is(1)) {
    values = sort_by_stride(w, leaves(w, values)).leaves.layout();
    vector = vector_width(w, with_domain(w, layout, pair(w, values, tile[0])), copy[4]);
    while (divides(vector.extent, size(values)).is(0)) vector.extent = vector.extent / 2;  // or it spans threads
  }
  return branch(w, Kind::tuple, with_domain(w, layout, pair(w, tile[0], values)), vector);
}

/// Whether the instruction finds its runs of adjacent values in `layout`.
TILEWORK_CONSTEXPR Node copy_fits(Workspace& w, Node const& layout, Node const& copy) {
  return number(w.succeeds([&] {
    Node const given = copy_access(w, layout, copy);
    Node const access = domain(given[0]);
    return in_aligned_runs(w, with_domain(w, given[0], pair(w, access[1], access[0])), given[1].extent).is(1);
  }));
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(copy_access, "access", "A|*", copy_access)
TILEWORK_DETAIL_OPERATION(copy_fits, "A|*")

}  // namespace tilework::detail
