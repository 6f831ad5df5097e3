// Whether a copy instruction keeps elements of some width in one piece. Needs no CUDA header.
#pragma once

#include "../../layout/algebra/common.hpp"

namespace tilework::detail {
namespace engine {

/// The most bits that stay together, aligned, in each thread of a (thread, bit) layout, up to those of an `element`.
TILEWORK_CONSTEXPR int64_t piece_bits(Workspace& w, Node const& side, int64_t element) {
  int64_t piece = element;
  Node const all = pair(w, side[1], side[0]);
  while (piece > 1 && !both(in_aligned_runs(w, side[1], piece), in_aligned_runs(w, all, piece)).is(1)) piece /= 2;
  return piece;
}

TILEWORK_CONSTEXPR Node whole_elements(Workspace& w, Node const& /*type*/, Node const& bits, Node const& source,
                                       Node const& destination) {
  int64_t const element = bits.extent.number;
  if (size(source[0]).is(1)) {
    w.require(divides(element, size(source[1])),
              "the instruction moves {} bits, which is no whole number of {}-bit elements; give it a wider word",
              size(source[1]), bits);
  } else {
    Value const piece = min(piece_bits(w, source, element), piece_bits(w, destination, element));
    w.require(equal(piece, element),
              "the instruction deals out pieces of {} bits to its threads, which would cut {}-bit elements apart; copy "
              "them with DefaultCopy",
              piece, bits);
  }
  return number(1);
}

}  // namespace engine

TILEWORK_DETAIL_NAMED_OPERATION(whole_elements, "Copy_Atom", "*|ILL", whole_elements)

}  // namespace tilework::detail
