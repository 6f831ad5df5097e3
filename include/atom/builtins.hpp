// CUDA's built-in variables and functions for a host compiler, so that a kernel's source compiles there too.
// The simulator sets the variables and runs the functions.
#pragma once

#include "machine.hpp"

#if !defined(__CUDACC__)

inline thread_local uint3 threadIdx;
inline thread_local uint3 blockIdx;
inline thread_local dim3 blockDim;
inline thread_local dim3 gridDim;

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names

inline void __syncthreads() { tilework::Machine::current().synchronize_block(); }

inline void __syncwarp() {
  tilework::Machine::current().converge([](void* const*) {}, nullptr);
}

/// Threads take turns only where they wait, so a plain sum is atomic.
template <class T>
T atomicAdd(T* address, std::type_identity_t<T> value) {
  return std::exchange(*address, *address + value);
}

#undef __launch_bounds__
#define __launch_bounds__(...)

// NOLINTEND(bugprone-reserved-identifier)

#endif
