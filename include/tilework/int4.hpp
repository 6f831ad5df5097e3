// `tilework/gemm.hpp` and int4 weights: their packing, and `launch_int4_gemm`.
#pragma once

#include "gemm.hpp"
// The rest.
#include "../algorithms/parts/int4_strip.hpp"
#include "../atom/hopper/bulk_hints.hpp"

#if !defined(__CUDACC_RTC__)
#include "../algorithms/gemm/int4/launch.hpp"
#endif
