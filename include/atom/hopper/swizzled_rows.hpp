// The swizzles that the hardware has. Needs no CUDA header.
#pragma once

#include "../../layout/swizzle.hpp"

namespace tilework::detail::engine {

/// The bytes of a row within which a layout's swizzle moves pieces of 16 bytes; 16 if there is none. wgmma and TMA have
/// only these, and take the row's number from the address bits above 128 bytes.
TILEWORK_CONSTEXPR int64_t swizzled_row_bytes(Workspace& w, Node const& layout, int64_t element_bits) {
  if (layout.is_plain_layout()) return 16;
  if (layout[0].is(Kind::swizzle) && layout[2].is_plain_layout()) {
    SwizzleBits const swizzle(w, layout[0]);
    if (swizzle.bits == 0 || (swizzle.bits <= 3 && swizzle.grain() * element_bits == 128 && swizzle.shift == 3))
      return 16 << swizzle.bits;
  }
  int base = 0;
  while (element_bits << base < 128) ++base;
  w.refuse("the hardware cannot undo {}; for these elements it has Swizzle<B,{},3> with B up to 3", layout[0], base);
  return 16;
}

}  // namespace tilework::detail::engine
