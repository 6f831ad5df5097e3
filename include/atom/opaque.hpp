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

}  // namespace tilework::detail
