// Every block's dynamic shared memory. `link-extern-shared` gives it the names of `extern __shared__` arrays too.
#pragma once

#include <memory>

#include "grid.hpp"

extern "C" {

inline __shared__ __attribute__((
    used, aligned(1024))) unsigned char tilework_dynamic_shared[tilework::simulator::detail::most_shared_bytes];

/// Stands for the initialiser that g++ calls before it uses such an array.
inline __attribute__((used)) void tilework_no_initialiser() {}
}

namespace tilework::simulator::detail {

/// With a gap after each block's memory, for an overrun to land in.
constexpr std::size_t cluster_shared_step = std::size_t(512) << 10;

/// The dynamic shared memory of a block that runs beside others in a cluster. A `__shared__` variable has one address
/// for all, so it cannot serve there.
inline char* cluster_shared(int rank) {
  struct alignas(1024) All {
    char blocks[most_cluster_blocks][cluster_shared_step];
  };
  static thread_local auto const all = std::make_unique_for_overwrite<All>();
  return all->blocks[rank];
}

constexpr char const* not_in_cluster_shared =
    "outside dynamic_shared_memory<T>(), which is the only shared memory that the simulator has in a cluster";

}  // namespace tilework::simulator::detail
