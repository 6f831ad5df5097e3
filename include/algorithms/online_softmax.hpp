// The softmax of rows whose scores come a tile at a time.
#pragma once

#if !defined(__CUDACC_RTC__)
#include <cmath>
#endif

#include "../atom/fast_math.hpp"
#include "reduce.hpp"

namespace tilework {
namespace detail {

constexpr float log2_e = 1.44269504088896341F;  // NOLINT(modernize-use-std-numbers): NVRTC has no <numbers>
constexpr float lowest_float = -3.4028234e38F;
constexpr float infinity = __builtin_bit_cast(float, 0x7f800000U);

}  // namespace detail

/// For each of a thread's `Rows`, a shift that is about its greatest exponent so far, and the sum of its weights. A
/// score `s` has the weight 2^(scale × s − shift), where `scale` is positive. A score of −∞ has none.
///
/// Any shift gives the same softmax, so it moves only when a weight would pass 2⁸. That is rare after the first tile,
/// and so most tiles need no shuffle, and leave the output as it is. All lanes of a warp make the same calls.
/// @code
/// softmax.weigh(mine, scores, scale);
/// softmax.rescale(mine, output);
/// gemm(mma, accumulator_as_A(mine, scores), values, output);
/// @endcode
template <int Rows>
class OnlineSoftmax {
 public:
  using ByRow = decltype(make_tensor<float>(Shape<Int<Rows>>{}));

  TILEWORK_DEVICE OnlineSoftmax() {
    fill(shift_, float(detail::lowest_float));
    clear(total_);
    fill(factor_, 1.F);
  }

  /// Turns the next tile's scores into weights.
  template <TiledMmaLike Mma, Integral Index, TensorLike Scores>
  TILEWORK_DEVICE void weigh(ThrMMA<Mma, Index> const& mine, Scores& scores, float scale) {
    Tensor greatest = reduce_rows_in_thread(mine, scores, [](float a, float b) { return fmaxf(a, b); });
    bool outgrown = false;
    TILEWORK_UNROLL
    for (int row = 0; row < Rows; ++row) outgrown |= greatest(row) * scale > shift_(row) + 8;
    moved_ = __any_sync(~0U, outgrown);
    if (moved_) {
      greatest = reduce_across_lanes(mine, greatest, [](float a, float b) { return fmaxf(a, b); });
      TILEWORK_UNROLL
      for (int row = 0; row < Rows; ++row) {
        float const shift = fmaxf(shift_(row), greatest(row) * scale);
        factor_(row) = fast_exp2(shift_(row) - shift);
        shift_(row) = shift;
        total_(row) *= factor_(row);
      }
    }
    Tensor weights = rows_and_columns(mine, scores);
    TILEWORK_UNROLL
    for (int column = 0; column < size<1>(weights); ++column) {
      TILEWORK_UNROLL
      for (int row = 0; row < Rows; ++row) {
        weights(row, column) = fast_exp2(fmaf(weights(row, column), scale, -shift_(row)));
        total_(row) += weights(row, column);
      }
    }
  }

  /// Brings what earlier weights have summed to the shifts of the latest `weigh`.
  template <TiledMmaLike Mma, TensorLike Output>
  TILEWORK_DEVICE void rescale(Mma const& mma, Output& output) const {
    if (moved_) scale_rows(mma, output, factor_);
  }

  /// Divides the output by the sums of the weights, and returns the base-2 logarithm of each row's sum without a shift.
  /// A row that had no weight keeps its zeros, and gives −∞.
  template <TiledMmaLike Mma, Integral Index, TensorLike Output>
  TILEWORK_DEVICE ByRow finish(ThrMMA<Mma, Index> const& mine, Output& output) const {
    ByRow sums = reduce_across_lanes(mine, total_, Plus{});
    ByRow factors;
    TILEWORK_UNROLL
    for (int row = 0; row < Rows; ++row) {
      factors(row) = sums(row) == 0 ? 0 : fast_reciprocal(sums(row));
      sums(row) = shift_(row) + fast_log2(sums(row));
    }
    scale_rows(mine, output, factors);
    return sums;
  }

 private:
  template <TiledMmaLike Mma, TensorLike Output>
  TILEWORK_DEVICE static void scale_rows(Mma const& mma, Output& output, ByRow const& factors) {
    Tensor matrix = rows_and_columns(mma, output);
    TILEWORK_UNROLL
    for (int i = 0; i < size(matrix); ++i) matrix(i) *= factors(i % Rows);
  }

  ByRow shift_, total_, factor_;
  bool moved_ = false;
};

}  // namespace tilework
