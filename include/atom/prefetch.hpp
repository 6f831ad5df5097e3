// Hints that fetch global memory into a cache. Nothing waits for them, and in the simulator they do nothing.
#pragma once

#include "../layout/config.hpp"

namespace tilework {

/// Fetches what lies at a global address into the multiprocessor's L1 cache.
TILEWORK_HOST_DEVICE void prefetch_to_l1([[maybe_unused]] void const* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
#endif
}

/// Fetches it into the L2 cache.
TILEWORK_HOST_DEVICE void prefetch_to_l2([[maybe_unused]] void const* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// Fetches a range into the L2 cache, in one instruction. Both numbers are multiples of 16. Before sm_90 it does
/// nothing.
TILEWORK_HOST_DEVICE void prefetch_to_l2([[maybe_unused]] void const* address, [[maybe_unused]] unsigned bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address), "r"(bytes));
#endif
}

}  // namespace tilework
