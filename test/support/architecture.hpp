// What a test is compiled for, and whether that can run here.
#pragma once

#if defined(__CUDACC__)
#include <cuda_runtime.h>

#define FIRST_OF(FIRST, ...) FIRST
#define LOWEST_OF(...) FIRST_OF(__VA_ARGS__)
/// The lowest architecture that this file is compiled for, as 80 for sm_80. Tests of later atoms are left out.
#define TARGET_ARCHITECTURE (LOWEST_OF(__CUDA_ARCH_LIST__, 0) / 10)

inline bool has_gpu_for(int architecture) {
  cudaDeviceProp gpu{};
  return cudaGetDeviceProperties(&gpu, 0) == cudaSuccess && 10 * gpu.major + gpu.minor >= architecture;
}
#else
#define TARGET_ARCHITECTURE 10000
#endif
