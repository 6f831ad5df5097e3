// The box that one TMA instruction moves, derived from a global and a shared layout.
//
// Each leaf of the global tensor is one of TMA's dimensions, and is known by its axis in the tensor's coordinates.
#pragma once

#include "../../layout/algebra/compact.hpp"
#include "runs.hpp"
#include "swizzled_rows.hpp"
#include "tma_tensor.hpp"

namespace tilework::detail {
namespace engine {

TILEWORK_CONSTEXPR int64_t common_factor(int64_t a, int64_t b) { return b == 0 ? a : common_factor(b, a % b); }

TILEWORK_CONSTEXPR void require_boxes_aligned(Workspace& w, List const& steps, Node const& box, int64_t bits,
                                              int64_t row_bytes) {
  int64_t const alignment = row_bytes > 16 ? 8 * row_bytes : 128;
  for (Node const& step : steps) {
    w.require(either(step.extent <= 1, divides(8 * alignment, step.stride * bits)),
              "boxes of {} would start {} bytes apart, but TMA needs a multiple of {}{}", box, step.stride * bits / 8,
              alignment,
              row_bytes > 16 ? ", which is 8 swizzled rows; tile_to_shape of a swizzle atom gives such a layout" : "");
  }
}

/// The coordinates of the tile at the origin. `tiler` is `_` for the sizes of the shared layout's modes.
TILEWORK_CONSTEXPR Node first_tile(Workspace& w, Node const& identity, Node const& shared, Node const& tiler) {
  List modes(w);
  Node const wanted = tiler.is(Kind::keep) ? shared : tiler;
  if (wanted.rank > identity.rank)
    return w.refuse("the tile has {} modes, but the tensor has only {}", wanted.rank, identity.rank);
  for (int i = 0; i < wanted.rank; ++i) {
    bool const by_size = tiler.is(Kind::keep) || (wanted[i].is(Kind::tuple) && !identity[i].branches());
    if (identity[i].branches() && !wanted[i].is(Kind::tuple) && !leaves(w, identity[i])[0].extent.known()) {
      return w.refuse(
          "mode {} of the tensor is nested with a run-time first extent, so the tile's share of each part is unknown; "
          "make that extent static, or pass a tile that is nested alike",
          i);
    }
    Value const first = leaves(w, identity[i])[0].extent;
    if (by_size && identity[i].branches() && divides(first, size(wanted[i])).is(0) &&
        divides(size(wanted[i]), first).is(0)) {
      return w.refuse(
          "mode {} of the tensor is nested with a first extent of {}, which neither divides the tile's {} nor is "
          "a multiple of it, so a tile would be no box; choose another tile",
          i, first, size(wanted[i]));
    }
    modes.push(compose(w, identity[i], by_size ? number(size(wanted[i])) : wanted[i]));
  }
  return modes.nest();
}

/// A copy's description: (the box's extent along each leaf of the tiled modes, those leaves from fastest to slowest,
/// the bytes of a swizzled row or 16, the axis of every leaf, the sizes of the tile's modes, the blocks that share a
/// tile). After a refusal the bytes are 0, on which nothing else is refused. `given` is (the tensor's shape, the tiler,
/// the bits of an element, the blocks).
///
/// TMA writes a box compactly, one dimension after another. So the box follows the shared layout from offset 0 for as
/// long as each next stride starts a new dimension. The tile is then a whole number of boxes for each block.
TILEWORK_CONSTEXPR Node tma_box(Workspace& w, Node const& shared, Node const& given) {
  constexpr int64_t most_in_a_dimension = 256;
  int64_t const bits = given[2].extent.number;
  int64_t const blocks = given[3].extent.number;
  int64_t const row_bytes = swizzled_row_bytes(w, shared, bits);
  Node const plain = domain(shared);
  if (!is_known(plain)) w.refuse("the shared layout must be static");
  List modes(w);
  modes.push_modes(given[0]);
  Node const identity = make_identity_layout(w, modes.tuple());
  List axes(w);
  for (Node const& part : leaves(w, identity)) axes.push(number(part.axis));
  if (axes.size() > most_tma_dimensions)
    w.refuse("TMA takes up to 5 modes, each part of a nested one counted, but the tensor has {}", axes.size());
  Node const tile = w.refused ? unit() : first_tile(w, identity, plain, given[1]);
  CommonRuns const runs(w, plain, tile);

  List box(w);
  List sizes(w);
  for (int mode = 0; mode < tile.rank; ++mode) {
    sizes.push(number(w.refused ? 1 : size(tile[mode])));
    for (int i = leaves(w, identity[mode]).size(); i > 0; --i) box.push(number(1));
  }
  List order(w);
  List used(w);  // the run of each entry of `order`
  for (int64_t filled = 1; !w.refused;) {
    int part = 0;
    auto const run_of = [&](int i) { return box[i].extent.is(1) ? runs.find(filled, 1, axes[i].extent.number) : -1; };
    while (part < box.size() && run_of(part) < 0) ++part;
    if (part == box.size()) break;
    int const run = run_of(part);
    // Packed elements move as bytes.
    int64_t const first_limit = row_bytes > 16 ? 8 * row_bytes / bits : most_in_a_dimension * max(8 / bits, 1).number;
    int64_t extent = min(runs.extent(run), order.size() == 0 ? first_limit : most_in_a_dimension).number;
    while (runs.extent(run) % extent != 0) --extent;
    if (extent == 1) break;
    box[part] = number(extent);
    order.push(number(part));
    used.push(number(run));
    filled *= extent;
  }
  if (order.size() == 0) w.refuse("no mode of the shared layout is contiguous");

  // Where the boxes do not go round the blocks, they are cut from their slowest dimension on.
  int64_t cuts = w.refused ? 1 : blocks / common_factor(blocks, size(plain).number / size(box.tuple()).number);
  for (int i = order.size() - 1; i >= 0 && cuts > 1; --i) {
    Value& extent = box[int(order[i].extent.number)].extent;
    int64_t const factor = common_factor(cuts, extent.number);
    extent = extent / factor;
    cuts /= factor;
    if (!extent.is(1)) break;
  }
  if (cuts > 1) w.refuse("the tile cannot be cut into equal shares for {} blocks", blocks);

  int64_t const line = w.refused ? 128 : box[int(order[0].extent.number)].extent.number * bits;
  if (row_bytes > 16 && line != 8 * row_bytes)
    w.refuse("the swizzle is for lines of {} bytes, but the contiguous run has {}", row_bytes, line / 8);
  w.require(line % 128 == 0, "the contiguous run has {} bytes, but TMA moves multiples of 16", line / 8);
  for (int i = 0; i < order.size(); ++i)
    runs.take(int(used[i].extent.number), box[int(order[i].extent.number)].extent.number);
  require_boxes_aligned(w, runs.first, box.tuple(), bits, row_bytes);

  for (int part = 0; part < box.size(); ++part) {
    bool listed = false;
    for (Node const& entry : order) listed = listed || entry.extent.is(part);
    if (!listed) order.push(number(part));
  }
  return branch(w, Kind::tuple, box.tuple(), order.tuple(), number(w.refused ? 0 : row_bytes), axes.tuple(),
                sizes.tuple(), number(blocks));
}

/// Takes a box out of the runs of a shared layout and its coordinates, and then the steps from one block's boxes to the
/// next's. Gives (whether it went well, offsets of a block's boxes, their coordinates, offsets of the blocks, their
/// coordinates). `map` is (bits of an element, what `tma_box` gave).
TILEWORK_CONSTEXPR Node deal_boxes(Workspace& w, CommonRuns const& runs, Node const& map, bool has_shared_side) {
  Node const wanted = map[1];
  Node const box = wanted[0];
  int64_t filled = 1;
  for (Node const& dimension : wanted[1]) {
    auto const part = int(dimension.extent.number);
    int64_t const extent = box[part].extent.number;
    if (extent == 1 || w.refused) continue;
    int run = 0;
    auto const counts_along = [&](Node const& steps) {
      return !steps.extent.is(1) && steps.stride.is(1) && steps.axis == wanted[3][part].extent.number;
    };
    while (run < runs.second.size() && !counts_along(runs.second[run])) ++run;
    if (run == runs.second.size()) {
      w.refuse("the tile does not count along each mode of the tensor as the map's boxes of {} do", box);
    } else if (runs.extent(run) % extent != 0 || (has_shared_side && !runs.first[run].stride.is(filled))) {
      w.refuse("the map was made for another shared layout, with boxes of {}", box);
    } else {
      runs.take(run, extent);
    }
    filled *= extent;
  }
  require_boxes_aligned(w, runs.first, box, map[0].extent.number, wanted[2].extent.number);

  List offsets(w);
  List coordinates(w);
  int64_t blocks = wanted[5].extent.number;
  for (int run = runs.first.size() - 1; run >= 0; --run) {
    int64_t const factor = common_factor(blocks, runs.extent(run));
    int64_t const each = runs.extent(run) / factor;
    offsets.push(leaf(factor, runs.first[run].stride * each));
    coordinates.push(leaf(factor, runs.second[run].stride * each, runs.second[run].axis));
    runs.first[run].extent = each;
    runs.second[run].extent = each;
    blocks /= factor;
  }
  if (blocks > 1) w.refuse("this copy takes whole tiles of {}, of which each block moves its share", wanted[4]);
  return branch(w, Kind::tuple, number(!w.refused), remaining(w, runs.first), remaining(w, runs.second),
                remaining(w, offsets), remaining(w, coordinates));
}

/// The boxes of a copy, as `deal_boxes` gives them.
TILEWORK_CONSTEXPR Node tma_boxes(Workspace& w, Node const& coordinates, Node const& shared, Node const& map) {
  if (!has_axes(coordinates)) w.refuse("the global side must be a tile of get_tma_tensor, not of the data");
  if (swizzled_row_bytes(w, shared, map[0].extent.number) != map[1][2].extent.number)
    w.refuse("the map was made for another shared layout, with boxes of {}", map[1][0]);
  return deal_boxes(w, CommonRuns(w, domain(shared), coordinates), map, true);
}

/// The same for a prefetch, which has no shared side.
TILEWORK_CONSTEXPR Node tma_prefetch(Workspace& w, Node const& coordinates, Node const& map) {
  if (!has_axes(coordinates)) w.refuse("it takes a tile of get_tma_tensor, not of the data");
  List const nowhere = leaves(w, coordinates);
  for (Node& part : nowhere) part = leaf(part.extent, 0);
  return deal_boxes(w, CommonRuns(w, graft(w, coordinates, nowhere), coordinates), map, false);
}

/// The tensor's extents and strides, a leaf for each dimension. Nothing steps along an extent of 1, so its stride may
/// be anything, and is replaced by one that TMA takes. `map` is (bits of an element, what `tma_box` gave).
TILEWORK_CONSTEXPR Node tma_source(Workspace& w, Node const& global, Node const& map) {
  List const parts = leaves(w, global);
  Node const order = map[1][1];
  if (parts.size() != map[1][3].rank)
    w.refuse("the map has {} dimensions, but this tensor has {}", map[1][3].rank, parts.size());
  List dimensions(w);
  for (int i = 0; i < map[1][3].rank; ++i) {
    Node const part = w.refused ? unit() : parts[i < order.rank ? int(order[i].extent.number) : i];
    Value const is_single = equal(part.extent, 1);
    if (i == 0) {
      w.require(
          either(is_single, equal(part.stride, 1)),
          "the shared layout is contiguous along the tensor's mode {}:{}, whose stride is not 1; TMA cannot transpose",
          part.extent, part.stride);
    }
    dimensions.push(leaf(part.extent, choose(is_single, 128 / map[0].extent.number, part.stride)));
  }
  return dimensions.nest();
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(tma_box, "make_tma_copy", "A|*", tma_box)
TILEWORK_DETAIL_NAMED_OPERATION(tma_source, "make_tma_copy", "L|*", tma_source)
TILEWORK_DETAIL_NAMED_OPERATION(tma_new_source, "change_tma_descriptor", "L|*", tma_source)
TILEWORK_DETAIL_NAMED_OPERATION(tma_boxes, "copy", "LA|*", tma_boxes)
TILEWORK_DETAIL_NAMED_OPERATION(tma_prefetch, "prefetch", "L|*", tma_prefetch)

}  // namespace tilework::detail
