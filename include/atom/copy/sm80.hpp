// cp.async: global to shared memory without passing through registers. The data is there only after a wait.
#pragma once

#include "traits.hpp"

namespace tilework {

/// `BypassL1` caches the data in the L2 alone. With `ZeroFill`, a copy whose predicate is false writes zeros.
template <class Word, bool BypassL1, bool ZeroFill>
struct SM80_CP_ASYNC {
  static_assert(sizeof(Word) == 16 || (!BypassL1 && (sizeof(Word) == 4 || sizeof(Word) == 8)),
                "cp.async moves 16 bytes; CACHEALWAYS also moves 4 or 8");
  using SRegisters = Word[1];
  using DRegisters = Word[1];
  static constexpr int architecture = 80;
  static constexpr Space source = Space::global;
  static constexpr Space destination = Space::shared;
  static constexpr char const* advice = detail::vector_advice;
  static constexpr bool fills_with_zeros = ZeroFill;

  TILEWORK_HOST_DEVICE static void copy(SRegisters const& from, DRegisters& to, bool valid = true) {
    int const valid_bytes = valid ? int(sizeof(Word)) : 0;
#if defined(__CUDA_ARCH__)
    std::uint32_t const address = detail::shared_address(to);
#define TILEWORK_CP_ASYNC(CACHE)                                                                                \
  if constexpr (ZeroFill) {                                                                                     \
    asm volatile("cp.async." CACHE ".shared.global.L2::128B [%0], [%1], %2, %3;" ::"r"(address), "l"(&from[0]), \
                 "n"(sizeof(Word)), "r"(valid_bytes)                                                            \
                 : "memory");                                                                                   \
  } else {                                                                                                      \
    asm volatile("cp.async." CACHE ".shared.global.L2::128B [%0], [%1], %2;" ::"r"(address), "l"(&from[0]),     \
                 "n"(sizeof(Word))                                                                              \
                 : "memory");                                                                                   \
  }
    if constexpr (BypassL1) {
      TILEWORK_CP_ASYNC("cg")
    } else {
      TILEWORK_CP_ASYNC("ca")
    }
#undef TILEWORK_CP_ASYNC
#else
    Machine::current().copy_async(to, from, sizeof(Word), valid_bytes);
#endif
  }
};

/// @name Forms of cp.async
/// `CACHEGLOBAL` passes the L1 cache by, and moves 16 bytes only. `ZFILL` writes zeros where a predicate is false.
/// @{
template <class Word>
using SM80_CP_ASYNC_CACHEALWAYS = SM80_CP_ASYNC<Word, false, false>;
template <class Word>
using SM80_CP_ASYNC_CACHEGLOBAL = SM80_CP_ASYNC<Word, true, false>;
template <class Word>
using SM80_CP_ASYNC_CACHEALWAYS_ZFILL = SM80_CP_ASYNC<Word, false, true>;
template <class Word>
using SM80_CP_ASYNC_CACHEGLOBAL_ZFILL = SM80_CP_ASYNC<Word, true, true>;
/// @}

template <class Word, bool BypassL1, bool ZeroFill>
struct Copy_Traits<SM80_CP_ASYNC<Word, BypassL1, ZeroFill>> : SingleThreadCopyTraits<sizeof_bits_v<Word>> {};

/// Closes a group of this thread's asynchronous copies.
TILEWORK_HOST_DEVICE void cp_async_fence() {
#if !defined(__CUDA_ARCH__)
  Machine::current().commit_copies();
#elif __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until at most the latest `GroupsLeft` groups of this thread are in flight. Other threads see the data only
/// after a barrier as well.
template <int GroupsLeft>
TILEWORK_HOST_DEVICE void cp_async_wait(Int<GroupsLeft> = {}) {
#if !defined(__CUDA_ARCH__)
  if (GroupsLeft == 0) cp_async_fence();
  Machine::current().wait_for_copies(GroupsLeft);
#elif __CUDA_ARCH__ >= 800
  if constexpr (GroupsLeft == 0) {
    asm volatile("cp.async.wait_all;" ::: "memory");
  } else {
    asm volatile("cp.async.wait_group %0;" ::"n"(GroupsLeft) : "memory");
  }
#endif
}

}  // namespace tilework
