// What the model in fit_cost.hpp needs for the kernels of scaled products, besides its `FitRates`.
#pragma once

namespace tilework::detail {

/// Times are in cycles, for one step of K. They minimise the time lost to the best of about 30 timed tilings on an
/// H200, over 80 shapes drawn from the seeds 1 to 7.
struct PromotionRates {
  double step, block, column;  ///< of one warpgroup: once, for each 64 rows, and for each column of those
  double shared_bytes;         ///< of tiles, in a cycle, through shared memory
  double scales;               ///< the time that shared memory spends on scales, for each column of each warpgroup
};

/// For a plain promotion, one by rows, and one by columns.
inline constexpr PromotionRates promotion_rates[] = {
    {126, 130, 2.96, 117, 0}, {106, 88, 2.58, 117, 0}, {121, 96, 4.17, 154, 1.43}};

}  // namespace tilework::detail
