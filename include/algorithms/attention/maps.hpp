// An array of heads as TMA sees it.
#pragma once

#include "../parts/clipped_rows.hpp"
#include "arguments.hpp"

namespace tilework::detail::attention {

/// Loads tiles laid out as `Shared` from an array of so many (positions, heads, batches). An array without positions is
/// never read, and may be null, so its map has the address `spare`.
template <LayoutLike Shared, class Element>
auto load_of_positions(HeadArray<Element const> array, int positions, int heads, int batches, void const* spare,
                       L2Promotion promotion = L2Promotion::bytes128) {
  if (positions == 0) array = {static_cast<Element const*>(spare)};
  // A stride along an extent of 1 may be anything.
  auto const used = [](int64_t stride, int extent) { return extent > 1 ? stride : 0; };
  return make_clipped_rows(SM90_TMA_LOAD{},
                           make_tensor(array.data, make_shape(positions, size<1>(Shared{}), heads, batches),
                                       make_stride(used(array.position_stride, positions), _1{},
                                                   used(array.head_stride, heads), used(array.batch_stride, batches))),
                           Shared{}, promotion);
}

template <LayoutLike Shared, class Element>
using PositionLoad = decltype(load_of_positions<Shared, Element>({}, 0, 0, 0, nullptr));

}  // namespace tilework::detail::attention
