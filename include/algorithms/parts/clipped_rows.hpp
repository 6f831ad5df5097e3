// TMA on the rows of a matrix up to an end that each copy chooses: a sequence among packed ones, or the filled part of
// a page.
//
// TMA stops only at its tensor's edge. So the map has two modes with the rows' stride: the tile's rows, whose edge cuts
// the tile short, and a shift that puts this edge at any row.
#pragma once

#include "../../atom/hopper/tma.hpp"
#include "../../layout/local.hpp"
#include "min_max.hpp"

namespace tilework {

/// A TMA copy of whole rows of a (row, column, inner, outer) tensor. It must reach the kernel in a `__grid_constant__`
/// parameter.
template <class Tma>
struct ClippedRows {
  Tma tma;

  /// The coordinates to copy from or to, for the tile that starts at the row `first` of one matrix. From the row `end`
  /// on, a load gives zeros and a store writes nothing.
  TILEWORK_DEVICE auto tile(int first, int end, int inner, int outer) const {
    constexpr int rows = tuple_element_t<0, typename Tma::TileShape>::value;
    int const count = detail::max(detail::min(end - first, rows), 0);
    auto const all = tma.get_tma_tensor(append(append(append(typename Tma::TileShape{}, 1), 1), 1));
    return domain_offset(make_coord(rows - count, _0{}, first + count, inner, outer), all)(_, _, _0{}, _0{}, _0{});
  }

  /// Starts the load of that tile. One thread calls it.
  template <TensorLike Shared>
  TILEWORK_DEVICE void load(std::uint64_t& landed, Shared const& to, int first, int end, int inner, int outer) const {
    copy(tma.with(landed), tile(first, end, inner, outer), to);
  }
};

#if !defined(__CUDACC_RTC__)
inline namespace TILEWORK_TARGET {

/// The copy between a (row, column, inner, outer) tensor and (row, column) tiles laid out as `shared`, which have at
/// most 256 rows. What TMA cannot address is refused as by `make_tma_copy`.
template <TmaOperation Op, TensorLike Global, LayoutLike Shared>
auto make_clipped_rows(Op op, Global const& global, Shared const& shared,
                       L2Promotion promotion = L2Promotion::bytes128) {
  static_assert(Global::rank == 4, "make_clipped_rows: the tensor's modes must be (row, column, inner, outer)");
  constexpr int rows = decltype(size<0>(shared))::value;
  static_assert(rows <= 256, "make_clipped_rows: a tile has at most 256 rows");
  auto* const data = raw_pointer_cast(global.data());
  int64_t const step = stride<0>(global);
  // No copy reaches the rows before the tensor, at which the map starts.
  auto const before = reinterpret_cast<std::uintptr_t>(data) - (data == nullptr ? 0 : rows * step * sizeof(*data));
  auto const tma = make_tma_copy(
      op,
      make_tensor(reinterpret_cast<decltype(&*data)>(before),  // NOLINT(performance-no-int-to-ptr)
                  make_shape(rows, size<1>(global), int64_t(size<0>(global)) + 1, size<2>(global), size<3>(global)),
                  make_stride(step, stride<1>(global), step, stride<2>(global), stride<3>(global))),
      shared, promotion);
  return ClippedRows<detail::Bare<decltype(tma)>>{tma};
}

}  // namespace TILEWORK_TARGET
#endif

}  // namespace tilework
