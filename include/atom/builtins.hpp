// CUDA's built-in variables and functions for a host compiler, so that a kernel's source compiles there too.
// The simulator sets the variables and runs the functions.
#pragma once

#include "machine.hpp"

#if !defined(__CUDACC__)

#include "builtins/memory.hpp"
#include "builtins/warp.hpp"

TILEWORK_DETAIL_BUILTIN(threadIdx) inline thread_local uint3 threadIdx;
TILEWORK_DETAIL_BUILTIN(blockIdx) inline thread_local uint3 blockIdx;
TILEWORK_DETAIL_BUILTIN(blockDim) inline thread_local dim3 blockDim;
TILEWORK_DETAIL_BUILTIN(gridDim) inline thread_local dim3 gridDim;

namespace tilework::detail {
constexpr std::size_t shared_slot_bytes = std::size_t(64) << 10;
}

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names

inline void __syncthreads() { tilework::Machine::current().synchronize_block(false); }
inline int __syncthreads_count(int vote) { return tilework::Machine::current().synchronize_block(vote != 0).yes; }
inline int __syncthreads_or(int vote) { return int(__syncthreads_count(vote) != 0); }
inline int __syncthreads_and(int vote) {
  auto const votes = tilework::Machine::current().synchronize_block(vote != 0);
  return int(votes.yes == votes.threads);
}

// All the threads of a block are fibers of one host thread, and blocks run one after another. For the checks each
// variable starts a slot that is larger than a GPU allows it to be, so an overrun lands in a gap.
#undef __shared__
#if defined(TILEWORK_SIMULATOR_CHECKS)
#define __shared__ thread_local __attribute__((aligned(::tilework::detail::shared_slot_bytes)))
#else
#define __shared__ thread_local
#endif

#undef __launch_bounds__
#define __launch_bounds__(...)

// NOLINTEND(bugprone-reserved-identifier)

#endif
