// A strip: 16 rows by 64 of K of 4-bit numbers, in the order in which a warp's tensor cores want them as operand A.
//
// Each lane loads its 16 bytes with one instruction. Each of those four words then becomes the four registers of one
// 16×16 product, with no shuffle and no permutation of bytes.
#pragma once

#include "../../atom/hopper/wgmma_layouts.hpp"
#include "../../atom/mma/operations.hpp"
#include "../../atom/widen.hpp"
#include "../../layout/algebra/composition.hpp"
#include "../../layout/modes.hpp"

namespace tilework {
namespace detail {

/// (lane, value) to row + 16 k
using Int4Atom = MMA_Traits<SM80_16x8x16_F32F16F16F32_TN>::ALayout;

/// (nibble) to the atom's value. One mask takes a nibble from each half of a word, so the two values of a register lie
/// four nibbles apart.
using ValueOfNibble = Layout<Shape<_4, _2>, Stride<_2, _1>>;

}  // namespace detail

/// What a strip has at (nibble of a word, word of a lane, lane), as row + 16 k. Nibble 0 is a word's lowest.
using Int4StripOrder =
    decltype(make_layout(composition(layout<1>(detail::Int4Atom{}), detail::ValueOfNibble{}),
                         Layout<_4, Int<cosize_v<detail::Int4Atom>>>{}, layout<0>(detail::Int4Atom{})));

/// The row of a strip for (which of a lane's two rows, the lane's quad). Scales and zero points lie in this order.
using Int4RowOrder = decltype(make_layout(layout<1, 1>(detail::Int4Atom{}), layout<0, 1>(detail::Int4Atom{})));

namespace detail {

constexpr int strip_rows = size_v<Int4RowOrder>;
constexpr int strip_depth = size_v<Int4StripOrder> / strip_rows;
constexpr int strip_bytes = size_v<Int4StripOrder> / 2;

// Each warp of a wgmma holds its 16 rows of A as mma.sync does, so one order serves both.
static_assert(composition(WarpgroupFragment<16, 2>{}, Shape<_32, _8>{}) ==
              composition(Layout<Shape<_16, _16>, Stride<_1, _64>>{}, Int4Atom{}));

}  // namespace detail

/// Turns a lane's words of a strip into `scale * (nibble - zero point)`, rounded once to `half_t` or `bfloat16_t`.
/// Needs sm_80. A bfloat16 scale must be less than 2^122, or it gives no finite number.
template <detail::AnyOf<half_t, bfloat16_t> T>
class Int4Dequantizer {
 public:
  /// The zero points of weights that have none of their own.
  static constexpr std::uint32_t centred = 0x88;

  Int4Dequantizer() = default;
  /// For the lane's two rows: the halves of `scales`, and the nibbles of the byte `zero_points`, the lower one first.
  TILEWORK_HOST_DEVICE explicit Int4Dequantizer(std::uint32_t scales, std::uint32_t zero_points = centred)
      : scales_(scales) {
    using detail::fma_pair;
    std::uint32_t const zeros = detail::mask_and_flip(zero_points * 0x10001, 0x00f0000f, is_half ? 0xd400e400 : 0);
    if constexpr (is_half) {
      offsets_ = zeros;
    } else {
      offsets_ = fma_pair<T>(zeros, (high_factor << 16 | low_factor) ^ negative_zeros, negative_zeros);
      scales_ = fma_pair<T>(scales, detail::in_both_halves(0x4280), negative_zeros);  // 64
    }
  }

  /// Gives the registers of operand A for one instruction.
  TILEWORK_HOST_DEVICE void operator()(std::uint32_t word, std::uint32_t (&pairs)[4]) const {
    unscaled(word, pairs);
    TILEWORK_UNROLL
    for (int i = 0; i < 4; ++i)
      pairs[i] = detail::fma_pair<T>(pairs[i], detail::half_twice(scales_, i % 2), negative_zeros);
  }

  /// The same in nine instructions and not thirteen, but the row's sums must then be multiplied by its `scale`.
  ///
  /// A mask takes two nibbles as the bits of two numbers, and one multiply-add makes those exactly `nibble - zero
  /// point`. For halves, the nibbles are put under the exponent of 1024 or 64, where they count in ones. A bfloat16's
  /// mantissa is too short for the upper nibble of a byte, but the 256 least bfloat16s are evenly spaced too. From
  /// there no factor reaches further than 64ths, which the scale makes up for.
  TILEWORK_HOST_DEVICE void unscaled(std::uint32_t word, std::uint32_t (&pairs)[4]) const {
    using detail::in_both_halves;
    TILEWORK_UNROLL
    for (int i = 0; i < 4; ++i) {
      int const row = i % 2;
      std::uint32_t const exponent = !is_half ? 0 : row == 0 ? 0x6400 : 0x5400;
      std::uint32_t const factor = is_half ? 0x3c00 : row == 0 ? low_factor : high_factor;
      std::uint32_t const bits =
          detail::mask_and_flip(word >> i / 2 * 8, in_both_halves(0xf << 4 * row), in_both_halves(exponent));
      pairs[i] = detail::fma_pair<T>(bits, in_both_halves(factor), detail::half_twice(offsets_, row));
    }
  }

  /// For the lane's row 0 or 1.
  TILEWORK_HOST_DEVICE float scale(int row) const {
    if constexpr (is_half) return float(__builtin_bit_cast(half_t, std::uint16_t(scales_ >> 16 * row)));
    return __builtin_bit_cast(float, row == 0 ? scales_ << 16 : scales_ & 0xffff0000);
  }

 private:
  static constexpr bool is_half = std::is_same_v<T, half_t>;
  static constexpr std::uint32_t negative_zeros = 0x80008000;
  /// 2^127 and 2^123 as bfloat16s, for the lower and the upper nibble of a byte.
  static constexpr std::uint32_t low_factor = 0x7f00, high_factor = 0x7d00;
  std::uint32_t scales_, offsets_;
};

}  // namespace tilework
