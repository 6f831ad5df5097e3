// CUDA's atomics, fences, and loads and stores with cache hints, for a host compiler.
#pragma once

#include "../machine.hpp"

namespace tilework::detail {

/// Replaces the word with `change(word)`, and returns what it was.
template <class T, std::invocable<T> Change>
T update_atomically(T* address, Change change) {
  T old{};
  auto step = [&] {
    old = *address;
    *address = change(old);
  };
  Machine::current().atomically(
      address, sizeof(T), [](void* context) { (*static_cast<decltype(step)*>(context))(); }, &step);
  return old;
}

/// Integers wrap, and vectors are added by element.
template <class T>
T atomic_sum(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return T(std::uint64_t(a) + std::uint64_t(b));
  } else if constexpr (std::is_same_v<T, float2>) {
    return {a.x + b.x, a.y + b.y};
  } else if constexpr (std::is_same_v<T, float4>) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
  } else {
    return a + b;
  }
}

}  // namespace tilework::detail

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): these are CUDA's names

#define TILEWORK_ATOMIC(name, Kind, result)                                                                 \
  template <Kind T>                                                                                         \
  T name(T* address, std::type_identity_t<T> value) {                                                       \
    return tilework::detail::update_atomically(address, [&]([[maybe_unused]] T old) { return T(result); }); \
  }
#define TILEWORK_ATOMICS(SCOPE)                                                                                \
  TILEWORK_ATOMIC(atomicAdd##SCOPE, std::copyable, tilework::detail::atomic_sum(old, value))                   \
  TILEWORK_ATOMIC(atomicSub##SCOPE, std::integral, std::uint64_t(old) - std::uint64_t(value))                  \
  TILEWORK_ATOMIC(atomicExch##SCOPE, std::copyable, value)                                                     \
  TILEWORK_ATOMIC(atomicMin##SCOPE, std::integral, value < old ? value : old)                                  \
  TILEWORK_ATOMIC(atomicMax##SCOPE, std::integral, value > old ? value : old)                                  \
  TILEWORK_ATOMIC(atomicInc##SCOPE, std::unsigned_integral, old >= value ? 0 : old + 1)                        \
  TILEWORK_ATOMIC(atomicDec##SCOPE, std::unsigned_integral, old == 0 || old > value ? value : old - 1)         \
  TILEWORK_ATOMIC(atomicAnd##SCOPE, std::integral, (old & value))                                              \
  TILEWORK_ATOMIC(atomicOr##SCOPE, std::integral, old | value)                                                 \
  TILEWORK_ATOMIC(atomicXor##SCOPE, std::integral, old ^ value)                                                \
  template <std::integral T>                                                                                   \
  T atomicCAS##SCOPE(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {            \
    return tilework::detail::update_atomically(address, [&](T old) { return old == expected ? value : old; }); \
  }                                                                                                            \
  inline void __threadfence##SCOPE() { tilework::Machine::current().fence(); }
TILEWORK_ATOMICS()
TILEWORK_ATOMICS(_block)
TILEWORK_ATOMICS(_system)
#undef TILEWORK_ATOMICS
#undef TILEWORK_ATOMIC

inline void __nanosleep(unsigned /*nanoseconds*/) { tilework::Machine::current().poll(nullptr); }

// A load that passes the L1 by can see another block's stores, so kernels spin on it.
#define TILEWORK_LOAD(name, passes_l1)                         \
  template <std::copyable T>                                   \
  T name(T const* address) {                                   \
    if (passes_l1) tilework::Machine::current().poll(address); \
    T const value = *address;                                  \
    return value;                                              \
  }
TILEWORK_LOAD(__ldg, false)
TILEWORK_LOAD(__ldca, false)
TILEWORK_LOAD(__ldcs, false)
TILEWORK_LOAD(__ldlu, false)
TILEWORK_LOAD(__ldcg, true)
TILEWORK_LOAD(__ldcv, true)
#undef TILEWORK_LOAD

#define TILEWORK_STORE(name)                             \
  template <std::copyable T>                             \
  void name(T* address, std::type_identity_t<T> value) { \
    *address = value;                                    \
  }
TILEWORK_STORE(__stwb)
TILEWORK_STORE(__stcg)
TILEWORK_STORE(__stcs)
TILEWORK_STORE(__stwt)
#undef TILEWORK_STORE

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
