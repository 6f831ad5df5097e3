// A stage ring of two `SizedSource`s, whose stages, their size and its cluster are chosen at run time.
#pragma once

#include "../../atom/numbers.hpp"
#include "../../atom/overlap.hpp"
#include "cluster_work_list.hpp"
#include "sized_source.hpp"

namespace tilework::detail {

struct alignas(1024) FittedSharedUnit {};

/// The block's dynamic shared memory, aligned for a ring.
TILEWORK_DEVICE char* sized_shared_memory() {
  return reinterpret_cast<char*>(dynamic_shared_memory<FittedSharedUnit>());
}

/// A place in a `SizedRing`.
struct SizedStage {
  int index = 0;
  int phase = 0;
};

/// The first source follows an item's row, and so is shared by the cluster's blocks beside one another. The second
/// follows its column. Blocks that share a tile take turns, step by step, to load it for all of them.
class SizedRing {
 public:
  /// One for each source. A step of a narrow tile is over sooner than one thread could start both loads.
  static constexpr int producers = 2;

  /// `memory` is aligned to 1024, and `barriers` has 16 bytes for each stage. With `has_copies`, threads write a part
  /// of the tiles.
  TILEWORK_DEVICE SizedRing(char* memory, void* barriers, int stages, int stage_bytes, ClusterShape cluster,
                            ClusterShape member, bool has_copies = false)
      : memory_(memory),
        barriers_(static_cast<std::uint64_t*>(barriers)),
        stages_(stages),
        stage_bytes_(stage_bytes),
        cluster_(cluster),
        member_(member),
        has_copies_(has_copies) {}

  TILEWORK_DEVICE char* memory() const { return memory_; }
  TILEWORK_DEVICE int offset(SizedStage stage) const { return stage.index * stage_bytes_; }
  TILEWORK_DEVICE void advance(SizedStage& stage) const {
    if (++stage.index == stages_) stage = {0, stage.phase ^ 1};
  }
  TILEWORK_DEVICE void skip(SizedStage& stage, int steps) const {
    auto const index = unsigned(stage.index + steps);
    stage = {int(index % unsigned(stages_)), stage.phase ^ int(index / unsigned(stages_) % 2)};
  }

  /// By one thread each of `threads` in different warps, which are faster than the lanes of one, before a barrier of
  /// the cluster. So many `readers` are the warps of each block that read a stage, and `feeders` the threads that
  /// call `feed`. `loads` says that the readers call `release_after_loads`.
  TILEWORK_DEVICE void initialize(int thread, int threads, int readers, int feeders = 0, bool loads = false) const {
    TILEWORK_NO_UNROLL
    for (int stage = thread; stage < stages_; stage += threads) {
      initialize_barrier(full({stage}), producers + feeders);
      initialize_barrier(empty({stage}), readers * (cluster_.tiles() + (loads ? warp_size - 1 : 0)));
    }
    fence_barrier_init();
  }

  /// By all threads of the cluster, first. No load writes the rows past a matrix's edge, and the simulator reports a
  /// read of memory that nothing wrote. So there the stages start as NaNs, which would show in any result they reached.
  TILEWORK_DEVICE void spoil_in_simulator() const {
#if !defined(__CUDACC__)
    for (int i = 16 * int(threadIdx.x); i < stages_ * stage_bytes_; i += 16 * int(blockDim.x))
      *reinterpret_cast<uint128_t*>(memory_ + i) = {~0U, ~0U, ~0U, ~0U};
    tma_store_fence();
    cluster_sync();
#endif
  }

  TILEWORK_DEVICE void wait(SizedStage stage) const {
    wait_barrier(full(stage), stage.phase);
    if (has_copies_) fence_view_async_shared();
  }

  /// The rank of the block that a consumer's lane tells of its releases, or -1. That is every block with the same part
  /// of K, even one that never loads into this one: else it could run a lap ahead, and its release count for a slower
  /// one's.
  TILEWORK_DEVICE int told_by(int lane) const { return lane < cluster_.tiles() ? rank_of(0, 0) + lane : -1; }
  /// By all lanes of a warp, once its wgmmas on the stage are complete.
  TILEWORK_DEVICE void release(SizedStage stage, int told) const {
    if (told >= 0) arrive_barrier(empty(stage), told);
  }

  /// The same if the lanes have also read what was fed. Each of them tells its own block, since compute-sanitizer does
  /// not let one lane speak for the others.
  TILEWORK_DEVICE void release_after_loads(SizedStage stage, int told) const {
    arrive_barrier(empty(stage));
    if (cluster_.tiles() > 1 && told != rank_at_depth(member_.depth)) release(stage, told);
  }

  /// What this block loads of a source's tiles.
  struct Duty {
    int turns, turn;      ///< the steps that leave `turn` when divided by `turns`, which is a power of two
    std::uint16_t ranks;  ///< the blocks that get it, as a mask; 0 for this one alone
  };
  TILEWORK_DEVICE Duty duty_for(bool is_first) const {
    int const sharers = is_first ? cluster_.columns : cluster_.rows;
    int const mine = is_first ? member_.columns : member_.rows;
    unsigned ranks = 1;
    TILEWORK_NO_UNROLL
    for (int blocks = 1; blocks < sharers; blocks *= 2) ranks |= ranks << (is_first ? blocks * cluster_.rows : blocks);
    ranks <<= is_first ? rank_of(member_.rows, 0) : rank_of(0, member_.columns);
    return {sharers, mine, std::uint16_t(sharers > 1 ? ranks : 0)};
  }

  /// Asks L2 for this block's loads of an item's first steps. Unlike a load, that is right even while the previous
  /// kernel is still writing the operands. `row` is the item's corner in the source.
  template <class Source>
  TILEWORK_DEVICE static void prefetch(Source const& source, Duty duty, WorkItem const& item, int row) {
    auto const tile = source.tile_for(item, row);
    if (item.steps > 0) prefetch_tma_descriptor(tile.map);
    TILEWORK_NO_UNROLL
    for (int step = duty.turn; step < min(source.prefetched_steps, item.steps); step += duty.turns)
      source.prefetch(tile, item.first_k + step * Source::depth);
  }

  /// One producer's job for one item, in one thread. Its source's tile is `place` bytes into a stage.
  template <class Source>
  TILEWORK_DEVICE void produce(Source const& source, Duty duty, WorkItem const& item, int row, int place,
                               SizedStage& stage) const {
    auto const tile = source.tile_for(item, row);
    auto const run = [&]<bool Multicasts, bool Streams>(std::bool_constant<Multicasts>, std::bool_constant<Streams>) {
      TILEWORK_NO_UNROLL
      for (int step = 0; step < item.steps; ++step, advance(stage)) {
        wait_barrier(empty(stage), stage.phase ^ 1);
        set_barrier_transaction_bytes(full(stage), tile.rows * sized_row_bytes);
        if (Multicasts && (step & (duty.turns - 1)) != duty.turn) continue;
        source.template load<Multicasts, Streams>(tile, item.first_k + step * Source::depth,
                                                  memory_ + place + offset(stage), full(stage), duty.ranks);
      }
    };
    auto const choose = [&](auto multicasts) {
      source.streams ? run(multicasts, std::true_type{}) : run(multicasts, std::false_type{});
    };
    duty.ranks != 0 ? choose(std::true_type{}) : choose(std::false_type{});
  }

  /// A further thread's job for one item. `copy(step, stage)` starts its cp.asyncs, for what TMA cannot load.
  template <std::invocable<int, SizedStage> Copy>
  TILEWORK_DEVICE void feed(int steps, SizedStage& stage, Copy const& copy) const {
    TILEWORK_NO_UNROLL
    for (int step = 0; step < steps; ++step, advance(stage)) {
      wait_barrier(empty(stage), stage.phase ^ 1);
      copy(step, stage);
      cp_async_arrive_barrier(full(stage));
    }
  }

  /// For a producer with loads of its own: waits until the stage is free, and returns the mbarrier for their bytes.
  TILEWORK_DEVICE std::uint64_t& acquire(SizedStage stage, int bytes) const {
    wait_barrier(empty(stage), stage.phase ^ 1);
    set_barrier_transaction_bytes(full(stage), bytes);
    return full(stage);
  }

  /// After a producer's last item: waits for the other blocks' releases, which must not find this one gone.
  TILEWORK_DEVICE void await_releases(SizedStage stage) const {
    if (cluster_.tiles() == 1) return;
    TILEWORK_NO_UNROLL
    for (int i = 0; i < stages_; ++i, advance(stage)) wait_barrier(empty(stage), stage.phase ^ 1);
  }

  /// The rank of the block with this one's tile and another part of K.
  TILEWORK_DEVICE int rank_at_depth(int depth) const {
    return member_.rows + cluster_.rows * (member_.columns + cluster_.columns * depth);
  }

 private:
  TILEWORK_DEVICE std::uint64_t& full(SizedStage stage) const { return barriers_[2 * stage.index]; }
  TILEWORK_DEVICE std::uint64_t& empty(SizedStage stage) const { return barriers_[2 * stage.index + 1]; }
  TILEWORK_DEVICE int rank_of(int row, int column) const {
    return row + cluster_.rows * (column + cluster_.columns * member_.depth);
  }

  char* memory_;
  std::uint64_t* barriers_;  // each stage's full and empty one
  int stages_, stage_bytes_;
  ClusterShape cluster_, member_;
  bool has_copies_;
};

}  // namespace tilework::detail
