// The box that one TMA instruction moves, derived from a global and a shared layout.
#pragma once

#include "descriptor.hpp"

namespace tilework::detail {
namespace engine {

/// (the box's extent in each mode, the modes from fastest to slowest, the bytes of a swizzled row or 16).
///
/// TMA writes a box compactly, one dimension after another. So the box follows the shared layout from offset 0 for as
/// long as each next stride starts a new mode or continues the last. The tile is then a whole number of boxes.
TILEWORK_CONSTEXPR Node tma_box(Workspace& w, Node const& shared, Node const& element_bytes) {
  constexpr int64_t most_in_a_dimension = 256;
  int64_t const bytes = element_bytes.extent.number;
  int64_t const row_bytes = swizzled_row_bytes(w, shared, bytes);
  Node const plain = domain(shared);
  if (!is_known(plain)) w.refuse("the shared layout must be static");
  List box(w);
  List order(w);
  List first(w);  // the first leaf of each mode
  for (Node const& mode : plain) {
    box.push(number(1));
    first.push(coalesce(w, mode)[0]);
  }
  for (int64_t filled = 1; !w.refused;) {
    int mode = 0;
    while (mode < plain.rank && !(first[mode].stride.is(filled) && box[mode].extent.is(1))) ++mode;
    if (mode == plain.rank) break;
    int64_t const whole = first[mode].extent.number;
    int64_t extent = min(whole, order.size() == 0 && row_bytes > 16 ? row_bytes / bytes : most_in_a_dimension).number;
    while (whole % extent != 0) --extent;
    if (extent == 1) break;
    box[mode] = number(extent);
    order.push(number(mode));
    filled *= extent;
  }
  if (order.size() == 0) w.refuse("no mode of the shared layout is contiguous");
  int64_t const line = w.refused ? 16 : box[int(order[0].extent.number)].extent.number * bytes;
  if (row_bytes > 16 && line != row_bytes)
    w.refuse("the swizzle is for lines of {} bytes, but the contiguous run has {}", row_bytes, line);
  w.require(line % 16 == 0, "the contiguous run has {} bytes, but TMA moves multiples of 16", line);
  for (int mode = 0; mode < plain.rank; ++mode) {
    if (box[mode].extent.is(1)) order.push(number(mode));
  }
  for (Node const& step : leaves(w, zipped_divide(w, plain, box.tuple())[1])) {
    w.require(either(step.extent <= 1, divides(row_bytes > 16 ? 8 * row_bytes : 128, step.stride * bytes)),
              "boxes of {} would start {} bytes apart, but TMA needs a multiple of 128, and of 8 swizzled lines",
              box.tuple(), step.stride * bytes);
  }
  return branch(w, Kind::tuple, box.tuple(), order.tuple(), number(row_bytes));
}

/// The shared offset and the global coordinate of each box's corner, as layouts of its number. `map` is (bytes of an
/// element, what `tma_box` gave for the map).
TILEWORK_CONSTEXPR Node tma_boxes(Workspace& w, Node const& coordinates, Node const& shared, Node const& map) {
  Node const wanted = map[1];
  Node const plain = domain(shared);
  Node const box = wanted[0];
  if (!has_axes(domain(coordinates))) w.refuse("the global side must be a tile of get_tma_tensor, not of the data");
  if (plain.rank != box.rank || domain(coordinates).rank != box.rank)
    w.refuse("both tiles must have the {} modes of the map's shared layout", box.rank);
  if (w.refused) return branch(w, Kind::tuple, unit(), unit());
  Node const from = zipped_divide(w, coordinates, box);
  Node const to = zipped_divide(w, plain, box);
  bool suits = swizzled_row_bytes(w, shared, map[0].extent.number) == wanted[2].extent.number;
  Value filled = 1;
  for (Node const& dimension : wanted[1]) {
    auto const mode = int(dimension.extent.number);
    w.require(equal(size(coordinates[mode]), size(plain[mode])), "the tiles have the extents {} and {} in mode {}",
              size(coordinates[mode]), size(plain[mode]), mode);
    suits = suits && divides(box[mode].extent, size(plain[mode])).is(1);
    if (box[mode].extent.is(1)) continue;
    Node const steps = coalesce(w, from[0][mode]);
    if (!steps.is(Kind::leaf) || !steps.stride.is(1) || steps.axis != mode + 1)
      w.refuse("mode {} of the tile must count along that mode of the tensor", mode);
    Node const offsets = coalesce(w, to[0][mode]);
    suits = suits && offsets.is(Kind::leaf) && offsets.stride.same_as(filled);
    filled = filled * box[mode].extent;
  }
  if (!suits) w.refuse("the map was made for another shared layout, with boxes of {}", box);
  return branch(w, Kind::tuple, to[1], from[1]);
}

/// The first stride of 1 must be in the mode that the shared layout has contiguous.
TILEWORK_CONSTEXPR Node tma_source(Workspace& w, Node const& global, Node const& order) {
  if (global.rank < order.rank || global.rank > 5)
    w.refuse("TMA takes up to 5 modes, and the shared layout has {}", order.rank);
  for (Node const& mode : global) {
    if (!mode.is(Kind::leaf)) w.refuse("the mode {} is nested; TMA takes one extent and stride for each", mode);
  }
  if (w.refused) return number(0);
  Value const stride = global[int(order[0].extent.number)].stride;
  w.require(equal(stride, 1),
            "the shared layout is contiguous in mode {}, where the tensor has the stride {}; TMA cannot transpose",
            order[0], stride);
  return number(0);
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(tma_box, "make_tma_copy", "A|I", tma_box)
TILEWORK_DETAIL_NAMED_OPERATION(tma_source, "make_tma_copy", "L|*", tma_source)
TILEWORK_DETAIL_NAMED_OPERATION(tma_boxes, "copy", "LA|*", tma_boxes)

}  // namespace tilework::detail
