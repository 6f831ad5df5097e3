// store_rows: an accumulator's way to global memory in vectors, with no shared memory and no barrier.
#pragma once

#include "convert.hpp"
#include "reduce.hpp"

namespace tilework {
namespace detail {

/// Four neighbouring lanes transpose their 4×4 words.
TILEWORK_DEVICE void transpose_in_quad(std::uint32_t (&words)[4], int lane) {
  TILEWORK_UNROLL
  for (int bit = 1; bit <= 2; bit *= 2) {
    bool const upper = (lane & bit) != 0;
    TILEWORK_UNROLL
    for (int i = 0; i < 4; ++i) {
      if ((i & bit) != 0) continue;
      std::uint32_t const got = __shfl_xor_sync(~0U, upper ? words[i] : words[i + bit], bit);
      words[i] = upper ? got : words[i];
      words[i + bit] = upper ? words[i + bit] : got;
    }
  }
}

}  // namespace detail

/// Converts an accumulator of floats, and stores the tile's row `r` at `address_of(r)`, unless that is null. The
/// address points to floats or to 16-bit numbers, and is a multiple of 16 bytes. Rows may thus be ragged or scattered.
///
/// It serves mma.sync from SM75 on and wgmma. All lanes of a warp call it together.
/// @code
/// store_rows(mine, sums, [&](int row) { return first + row < m ? c + (first + row) * leading : nullptr; });
/// @endcode
template <TiledMmaLike Mma, Integral Index, TensorLike Fragment, std::invocable<int> AddressOf>
TILEWORK_DEVICE void store_rows(ThrMMA<Mma, Index> const& mine, Fragment const& sums, AddressOf const& address_of) {
  using To = std::remove_pointer_t<decltype(address_of(0))>;
  auto const matrix = rows_and_columns(mine, sums);
  auto const places = rows_and_columns(mine, accumulator_coordinates(mine, sums));
  constexpr int columns = decltype(size<1>(matrix))::value;
  static_assert(std::is_same_v<typename Fragment::value_type, float> && (sizeof(To) == 2 || std::is_same_v<To, float>),
                "store_rows: the sums must be floats, and the rows floats or 16-bit numbers");
  static_assert(decltype(detail::perform<detail::op::row_lane_bits>(typename Mma::OperandC{}))::value == 3 &&
                    4 * columns == decltype(size<1>(accumulator_shape(mine, sums)))::value && columns % 8 == 0,
                "store_rows: four lanes must hold each row, of a multiple of 32 columns; arrange the warps along M");
  int const lane = int(mine.thread) % 4;
  TILEWORK_UNROLL
  for (int row = 0; row < size<0>(matrix); ++row) {
    To* const to = address_of(int(get<0>(places(row, 0))));
    auto const column_of = [&](int value) { return int(get<1>(places(row, value))); };
    if constexpr (sizeof(To) == 2) {
      TILEWORK_UNROLL
      for (int first = 0; first < columns; first += 8) {
        std::uint32_t words[4];
        TILEWORK_UNROLL
        for (int i = 0; i < 4; ++i) {
          auto const pair = detail::round_pair<To>(matrix(row, first + 2 * i), matrix(row, first + 2 * i + 1));
          detail::move_word<std::uint32_t>(&words[i], &pair);
        }
        detail::transpose_in_quad(words, lane);
        if (detail::checked && column_of(first + 7) != column_of(first) + 25)
          detail::fail("store_rows: the TiledMMA must not permute the columns");
        if (to != nullptr)
          *reinterpret_cast<uint4*>(to + column_of(first) + 6 * lane) = {words[0], words[1], words[2], words[3]};
      }
    } else if (to != nullptr) {
      TILEWORK_UNROLL
      for (int i = 0; i < columns; i += 2)
        *reinterpret_cast<float2*>(to + column_of(i)) = {matrix(row, i), matrix(row, i + 1)};
    }
  }
}

}  // namespace tilework
