// What a kernel's declarations need of a host compiler, besides the keywords in `builtins.hpp`.
#pragma once

#include "../atom/builtins.hpp"
#include "../atom/numbers.hpp"

#if !defined(__grid_constant__)
#define __grid_constant__  // NOLINT(bugprone-reserved-identifier)
#endif

namespace tilework::simulator::detail {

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
