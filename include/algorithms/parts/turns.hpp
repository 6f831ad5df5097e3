// Warpgroups that take turns at the tensor cores, so that one's products run beside the others' arithmetic.
#pragma once

#include "../../atom/hopper/barriers.hpp"

namespace tilework {

/// The block's first `Warpgroups` go round in order, each from its `take()` to its `pass()`. All must take equally many
/// turns. It uses as many named barriers from `FirstBarrier` on, and with one warpgroup it does nothing.
template <int Warpgroups, int FirstBarrier>
  requires(Warpgroups > 0 && FirstBarrier > 0 && FirstBarrier + Warpgroups <= 16)
class WarpgroupTurns {
 public:
  TILEWORK_DEVICE WarpgroupTurns() : mine_(warpgroup_number()) {
    if (mine_ == Warpgroups - 1) pass();
  }

  TILEWORK_DEVICE void take() const {
    if constexpr (Warpgroups > 1) named_barrier_sync(FirstBarrier + mine_, 2 * warpgroup_size);
  }
  TILEWORK_DEVICE void pass() const {
    if constexpr (Warpgroups > 1)
      named_barrier_arrive(FirstBarrier + (mine_ == Warpgroups - 1 ? 0 : mine_ + 1), 2 * warpgroup_size);
  }
  /// After the last turn, so that no arrival is left at a barrier.
  TILEWORK_DEVICE void finish() const {
    if (mine_ == 0) take();
  }

 private:
  int mine_;
};

}  // namespace tilework
