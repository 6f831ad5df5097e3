// Approximations that take one instruction, and that CUDA has no intrinsic for.
#pragma once

#include "../layout/config.hpp"

namespace tilework {

/// 2 to the power `x`, to about 22 bits, and 0 where that is subnormal. `exp2f` takes four instructions to keep those.
TILEWORK_HOST_DEVICE float fast_exp2(float x) {
#if defined(__CUDA_ARCH__)
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return x < -126 ? 0 : __builtin_exp2f(x);
#endif
}

}  // namespace tilework
