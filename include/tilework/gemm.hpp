// `tilework/parts.hpp` and the GEMM: `launch_gemm`, its scaled and grouped kinds, its functors and its policies.
#pragma once

#include "parts.hpp"
// The rest.
#include "../algorithms/gemm/mma_sync/standalone.hpp"
#include "../algorithms/gemm/wgmma/kernel.hpp"

#if !defined(__CUDACC_RTC__)
#include "../algorithms/gemm/fitted/launcher.hpp"
#include "../algorithms/gemm/grouped/launch.hpp"
#include "../algorithms/gemm/host/launch.hpp"
#include "../algorithms/gemm/scaled/launch.hpp"
#include "../algorithms/gemm/wgmma/launcher.hpp"
#endif
