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

/// The base-2 logarithm, to about 22 bits after the point. A subnormal `x` counts as 0, which gives −∞.
TILEWORK_HOST_DEVICE float fast_log2(float x) {
#if defined(__CUDA_ARCH__)
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return __builtin_log2f(0 <= x && x < 0x1p-126F ? 0 : x);
#endif
}

/// 1 / `x` to about 23 bits, and 0 where that is subnormal.
TILEWORK_HOST_DEVICE float fast_reciprocal(float x) {
#if defined(__CUDA_ARCH__)
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 / x;
#endif
}

/// 1 / √`x` to about 22 bits, also for a subnormal `x`.
TILEWORK_HOST_DEVICE float fast_rsqrt(float x) {
#if defined(__CUDA_ARCH__)
  return rsqrtf(x);
#else
  return 1 / __builtin_sqrtf(x);
#endif
}

/// The hyperbolic tangent, to about 11 bits. Before sm_75, which has no instruction for it, it takes four.
TILEWORK_HOST_DEVICE float fast_tanh(float x) {
#if !defined(__CUDA_ARCH__)
  return __builtin_tanhf(x);
#elif __CUDA_ARCH__ >= 750
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return 1 - 2 * fast_reciprocal(1 + fast_exp2(2.88539008F * x));
#endif
}

}  // namespace tilework
