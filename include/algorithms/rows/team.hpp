// The threads that share a row: some lanes of a warp, a block, or a cluster.
#pragma once

#include "../../atom/hopper/barriers.hpp"
#include "../../atom/overlap.hpp"
#include "../reduce_across.hpp"
#include "plan.hpp"

namespace tilework::detail::rows {

/// Unlike `reduce_across_cluster`, it takes its size at run time, so one kernel serves every length.
class RowTeam {
 public:
  /// All its threads construct one together, and call `finish` at the end.
  TILEWORK_DEVICE RowTeam(RowPlan const& plan, uint128_t* shared) : plan_(plan), shared_(shared) {
    if (!clustered()) return;
    if (threadIdx.x == 0) {
      initialize_barrier(barrier(0));
      initialize_barrier(barrier(1));
      fence_barrier_init();
    }
    cluster_arrive_relaxed();
  }

  TILEWORK_DEVICE int size() const { return plan_.team; }
  TILEWORK_DEVICE int index() const { return in_cluster() % plan_.team; }
  TILEWORK_DEVICE int row() const {
    return int(blockIdx.x >> plan_.cluster_bits) * plan_.teams + in_cluster() / plan_.team;
  }
  /// The block's place in the team.
  TILEWORK_DEVICE int rank() const { return int(blockIdx.x) & (plan_.cluster() - 1); }

  /// Every thread gets the same bits.
  template <class T, class Combine>
  TILEWORK_DEVICE T reduce(T value, T identity, Combine const& combine) {
    int const lane = int(threadIdx.x % warp_size);
    if (size() < warp_size) return across_lanes(value, size(), ((1U << size()) - 1) << (lane & -size()), combine);
    value = across_lanes(value, warp_size, ~0U, combine);
    if (size() == warp_size) return value;

    // Two sets take turns. Nobody writes a set again before all have joined the next reduction, and so have read it.
    int const turn = reductions_++;
    int const warps = plan_.partials();
    uint128_t* const partials = shared_ + 1 + turn % 2 * warps;
    uint128_t* const mine = partials + unsigned(in_cluster()) / warp_size;
    uint128_t word{};
    memcpy(&word, &value, sizeof(T));
    if (clustered()) {
      if (turn == 0) cluster_wait();
      if (threadIdx.x == 0) set_barrier_transaction_bytes(barrier(turn % 2), 16 * warps);
      if (lane < plan_.cluster()) store_to_block(word, mine, barrier(turn % 2), lane);
      wait_barrier(barrier(turn % 2), turn / 2 % 2);
    } else {
      if (lane == 0) *mine = word;
      __syncthreads();
    }
    auto const partial = [partials](int i) { return reinterpret_cast<InWords<T> const*>(partials + i)->value(); };
    static_assert(most_threads * most_cluster <= 2 * warp_size * warp_size, "a lane reads at most two partials");
    value = lane < warps ? partial(lane) : identity;
    if (lane + warp_size < warps) value = combine(value, partial(lane + warp_size));
    return across_lanes(value, warp_size, ~0U, combine);
  }

  TILEWORK_DEVICE void finish() const {
    if (clustered() && reductions_ == 0) cluster_wait();
  }

 private:
  template <class T, class Combine>
  TILEWORK_DEVICE static T across_lanes(T value, int lanes, unsigned mask, Combine const& combine) {
#if !defined(__clang__)  // which cannot unroll it, and warns
    TILEWORK_UNROLL
#endif
    for (int bit = 1; bit < warp_size; bit *= 2) {
      if (bit >= lanes) break;
      value = combine(value, value_of_lane<warp_size, true>(value, bit, mask));
    }
    return value;
  }

  TILEWORK_DEVICE int in_cluster() const { return int(rank() * blockDim.x + threadIdx.x); }
  TILEWORK_DEVICE bool clustered() const { return compiled_for<90> && plan_.cluster_bits > 0; }
  TILEWORK_DEVICE std::uint64_t& barrier(int which) const { return reinterpret_cast<std::uint64_t*>(shared_)[which]; }

  RowPlan plan_;
  uint128_t* shared_;
  int reductions_ = 0;
};

}  // namespace tilework::detail::rows
