// Hides a value from the optimiser.
#pragma once

#include "../layout/config.hpp"

namespace tilework::detail {

/// The same number, but what is computed from it is computed here, and not earlier and then held in registers.
TILEWORK_DEVICE unsigned opaque(unsigned value) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+r"(value));
#endif
  return value;
}

/// Has a sum computed before any later wait or barrier. ptxas does not see an empty `asm`, and moves waits as early as
/// it can, but it keeps them behind a volatile load. This one never happens, since no addition gives that NaN.
TILEWORK_DEVICE void compute_now([[maybe_unused]] float sum) {
#if defined(__CUDA_ARCH__)
  asm volatile("{ .reg .pred p; .reg .b32 r; setp.eq.b32 p, %0, -1; @p ld.volatile.shared.b32 r, [%0+1]; }" ::"r"(
                   __float_as_int(sum))
               : "memory");
#endif
}

}  // namespace tilework::detail
