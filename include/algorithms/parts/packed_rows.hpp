// TMA on the rows of a matrix up to an end that each copy chooses, such as that of one sequence among packed ones.
//
// TMA stops only at its tensor's edge. So the map has a mode of 2^30 rows, whose last few a copy takes, and a second
// mode with the rows' stride, which moves that edge to any row. A third brings the address back by those 2^30 rows. No
// stride may be negative, so it goes forward by that much less than 2^64, where addresses wrap.
#pragma once

#include "../../atom/hopper/tma.hpp"
#include "../../layout/local.hpp"
#include "min_max.hpp"

namespace tilework {
namespace detail {

constexpr int far_row = 1 << 30;

/// The coordinates of the tile at a corner of a map's modes, of which the tile has the first two.
template <class Tma, class... Others>
TILEWORK_DEVICE auto rows_at(Tma const& tma, int row, Others... others) {
  using Tile = typename Tma::TileShape;
  auto const all = tma.get_tma_tensor(make_shape(get<0>(Tile{}), get<1>(Tile{}), (void(others), 1)...));
  return domain_offset(make_coord(row, _0{}, others...), all)(_, _, (void(others), _0{})...);
}

}  // namespace detail

/// A TMA copy of whole rows of a (row, column, matrix) tensor. It must reach the kernel in a `__grid_constant__`
/// parameter.
/// @code
/// copy(rows.tma.with(landed), rows.tile(start + 64 * step, start + length, head), shared);
/// @endcode
template <class Tma>
struct PackedRows {
  Tma tma;

  /// The coordinates to copy from or to, for the tile that starts at the row `first` of a matrix. From the row `end`
  /// on, which must not lie past the tensor's, a load gives zeros and a store writes nothing.
  TILEWORK_DEVICE auto tile(int first, int end, int matrix) const {
    int const count = detail::max(end - first, 0);
    return detail::rows_at(tma, detail::far_row - count, matrix, end, detail::far_row);
  }
};

#if !defined(__CUDACC_RTC__)
inline namespace TILEWORK_TARGET {

/// The copy between a (row, column, matrix) tensor and (row, column) tiles laid out as `shared`. The tensor has at most
/// 2^30 rows, at most 2^34 bytes apart. What TMA cannot address is refused as by `make_tma_copy`.
template <TmaOperation Op, TensorLike Global, LayoutLike Shared>
auto make_packed_rows(Op op, Global const& global, Shared const& shared) {
  static_assert(Global::rank == 3, "make_packed_rows: the tensor's modes must be (row, column, matrix)");
  constexpr int64_t around = (int64_t(8) << 34) / sizeof_bits_v<typename Global::value_type>;
  int64_t const step = size<0>(global) > 1 ? int64_t(stride<0>(global)) : 0;
  if (size<0>(global) > detail::far_row || step > around)
    throw std::invalid_argument("make_packed_rows: there may be 2^30 rows, at most 2^34 bytes apart");
  // Memory is reached only through the map, so the layout's vast offsets are never computed.
  auto const tma =
      make_tma_copy(op,
                    make_tensor(global.data(),
                                make_shape(detail::far_row, size<1>(global), int(size<2>(global)),
                                           int(size<0>(global)) + 1, detail::far_row + 1),
                                make_stride(step, stride<1>(global), int64_t(stride<2>(global)), step, around - step)),
                    shared);
  return PackedRows<detail::Bare<decltype(tma)>>{tma};
}

}  // namespace TILEWORK_TARGET
#endif

}  // namespace tilework
