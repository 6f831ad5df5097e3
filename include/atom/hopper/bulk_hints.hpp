// A bulk load that says how the L2 cache is to treat its bytes.
#pragma once

#include "bulk_copy.hpp"

namespace tilework {

/// `SM90_BULK_COPY_G2S::copy` for bytes that are read only once, and so are the first to leave L2.
TILEWORK_DEVICE void bulk_load_once(void const* global, std::uint64_t& barrier, void* shared, int bytes) {
#if defined(__CUDA_ARCH__)
  detail::require_bulk_operands(global, shared, bytes);
  asm volatile("cp.async.bulk" TILEWORK_DETAIL_OWN_SHARED
               ".global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], %4;" ::"r"(
                   detail::shared_address(shared)),
               "l"(__cvta_generic_to_global(global)), "r"(bytes), "r"(detail::shared_address(&barrier)),
               "l"(std::uint64_t(TMA::CacheHintSm90::EVICT_FIRST))
               : "memory");
#else
  SM90_BULK_COPY_G2S::copy(global, &barrier, shared, bytes);
#endif
}

}  // namespace tilework
