// An array of heads as TMA sees it.
#pragma once

#include "../parts/packed_rows.hpp"
#include "sequence.hpp"

namespace tilework::detail::attention {

/// The array as (position, feature, head, batch). One without positions may be null, so it becomes a row at `spare`,
/// which is any address on the device that is aligned to 16 bytes. A load that starts past that row reads nothing.
template <int Features, class Element>
auto tensor_of(HeadArray<Element const> array, int positions, int heads, int batches, void const* spare) {
  if (positions == 0) array = {static_cast<Element const*>(spare)};
  return make_tensor(array.data, make_shape(max(positions, 1), Int<Features>{}, heads, batches),
                     make_stride(array.position_stride, _1{}, array.head_stride, array.batch_stride));
}

/// Loads tiles of a sequence's positions that are laid out as `Shared`, with zeros past its end.
template <LayoutLike Shared, class Element>
class SequenceLoad {
  static constexpr int features = decltype(size<1>(Shared{}))::value;
  using Array = decltype(tensor_of<features, Element>({}, 0, 0, 0, nullptr));
  using Packed = decltype(make_packed_rows(SM90_TMA_LOAD{}, declval<Array>()(_, _, _, 0), Shared{}));

 public:
  SequenceLoad(HeadArray<Element const> const& array, int positions, int heads, AttentionSizes const& sizes,
               void const* spare)
      : rows_(map_of(tensor_of<features>(array, positions, heads, sizes.outer(), spare), sizes.packed())),
        packed_(sizes.packed()) {}

  TILEWORK_DEVICE auto const& tma() const { return rows_.tma; }

  /// The coordinates from position `first` of a sequence that starts at `start`.
  TILEWORK_DEVICE auto tile(int start, int length, int first, int head, int outer) const {
    if (packed_) return rows_.tile(start + first, start + length, head);
    return rows_at(rows_.tma, length > 0 ? first : 1, head, outer, 0);
  }

 private:
  /// The map of whole batches has the type of the packed one, so that one kernel serves both.
  static Packed map_of(Array const& array, bool packed) {
    if (packed) return make_packed_rows(SM90_TMA_LOAD{}, array(_, _, _, 0), Shared{});
    return {make_tma_copy(SM90_TMA_LOAD{},
                          make_tensor(array.data(), append(array.shape(), 1), append(array.stride(), int64_t(0))),
                          Shared{})};
  }

  Packed rows_;
  bool packed_;
};

}  // namespace tilework::detail::attention
