// `__shared__` for a host compiler.
#pragma once

#include "../atom/builtins.hpp"
#include "../atom/numbers.hpp"

// All the threads of a block are fibers of one host thread, and blocks run one after another. For the checks each
// variable starts a slot that is larger than a GPU allows it to be, so an overrun lands in a gap.
#undef __shared__
#if defined(TILEWORK_SIMULATOR_CHECKS)
#define __shared__ /* NOLINT(bugprone-reserved-identifier) */ \
  thread_local __attribute__((aligned(::tilework::simulator::detail::shared_slot_bytes)))
#else
#define __shared__ thread_local  // NOLINT(bugprone-reserved-identifier)
#endif

#if !defined(__grid_constant__)
#define __grid_constant__  // NOLINT(bugprone-reserved-identifier)
#endif

namespace tilework::simulator::detail {

constexpr std::size_t shared_slot_bytes = std::size_t(64) << 10;

template <std::size_t Bytes>
constexpr std::size_t alignment() {
  return Bytes;
}
template <class T>
constexpr std::size_t alignment() {
  return alignof(T);
}

}  // namespace tilework::simulator::detail

// Kernels write `__shared__ alignas(16) T x`, and C++ allows no `alignas` after `thread_local`. The attribute may stand
// there.
#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wkeyword-macro"
#endif
#define alignas(...) __attribute__((aligned(::tilework::simulator::detail::alignment<__VA_ARGS__>())))
#if defined(__clang__)
#pragma clang diagnostic pop
#endif
