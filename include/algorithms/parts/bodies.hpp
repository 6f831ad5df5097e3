// Which passes of the compiler see a kernel's body.
#pragma once

#include "../../layout/config.hpp"

namespace tilework::detail {

/// nvcc's pass for the host would instantiate a kernel's body, only to drop it.
#if defined(__CUDACC__) && !defined(__CUDA_ARCH__)
constexpr bool compiles_bodies = false;
#else
constexpr bool compiles_bodies = true;
#endif

/// The body of a kernel on a target that lacks its instructions. No host call starts one, but whoever does must
/// not take an untouched output for a result.
TILEWORK_DEVICE void trap_for_missing_body() {
#if defined(__CUDA_ARCH__)
  __trap();
#endif
}

}  // namespace tilework::detail
